"""The thread that takes a feed's frames through a tracker."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from threading import Event, Lock, Thread
from typing import Any

from oculet.errors import OculetError
from oculet.live.feeds import Feed
from oculet.samples.frame import Frame
from oculet.streams.events import Reading, Sample

log = logging.getLogger("oculet")


class Pump:
    """Runs one feed to its end. Its frames are moved onto the clock that starts at `clock_start_s`.

    `deliver` gets each frame with its reading, and `on_end` the error that ended the feed, if any.
    Hold `lock` to change `tracker`, a GazeTracker or PupilTracker, or anything in it.
    """

    def __init__(
        self,
        tracker: Any,
        deliver: Callable[[Frame, Reading], None],
        on_end: Callable[[OculetError | None], None],
    ) -> None:
        self.tracker = tracker
        self.lock = Lock()
        self.calibrated = False
        self._deliver = deliver
        self._on_end = on_end
        self._stop = Event()
        self._thread: Thread | None = None
        self._next_index = 0
        self._waiting: deque[Frame] = deque()

    def start(self, feed: Feed, clock_start_s: float) -> None:
        self._stop.clear()
        self._thread = Thread(target=self._run, args=(feed, clock_start_s), name="oculet tracker", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, feed: Feed, clock_start_s: float) -> None:
        shift_s, first_index = feed.zero_s - clock_start_s, self._next_index
        failure = None
        tracker = self.tracker
        try:
            with closing(feed.frames(self._stop)) as frames:
                for given in frames:
                    frame = Frame(given.image, given.time_s + shift_s, given.index + first_index)
                    self._next_index = frame.index + 1
                    self._waiting.append(frame)
                    with self.lock:
                        samples = _flush(tracker) if tracker is not self.tracker else []
                        tracker, calibrated = self.tracker, self.calibrated
                        result = tracker.update(frame)
                    samples += result if isinstance(result, list) else [result]
                    self._hand_over(samples, calibrated)
                    if hasattr(tracker, "catch_up"):
                        with self.lock:
                            tracker.catch_up()
        except OculetError as error:
            failure = error
        except Exception as error:
            log.exception("tracking stopped")
            failure = OculetError(f"tracking stopped: {error!r}")
        try:
            self._hand_over(_flush(tracker), False)
        finally:
            self._waiting.clear()
            self._on_end(failure)

    def _hand_over(self, samples: Sequence[Sample], calibrated: bool) -> None:
        for _, of_frame in groupby(samples, attrgetter("frame")):
            self._deliver(self._waiting.popleft(), Reading(tuple(of_frame), calibrated))


def _flush(tracker: Any) -> list[Sample]:
    """The pupil tracker holds a few frames back; the gaze tracker none."""
    return list(tracker.flush()) if hasattr(tracker, "flush") else []
