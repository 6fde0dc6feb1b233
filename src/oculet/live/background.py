"""A tracker in a thread of its own: its source, samples, recording and markers, on one clock."""

import atexit
import os
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import inf, nan
from pathlib import Path
from threading import Condition, RLock
from typing import Any, Self, cast

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.geometry.screen import Screen
from oculet.live.feeds import CameraFeed, Feed, OwnFeed, ReplayFeed
from oculet.live.pump import Pump, log
from oculet.live.recorder import Recorder
from oculet.live.simulated import DEFAULT_SCREEN, SimulatedEye, SimulatedFace
from oculet.samples.frame import Frame
from oculet.samples.gaze import GazeSample
from oculet.sources import camera_number, read_frames
from oculet.sources.camera import CameraSource
from oculet.streams.events import Event, Listener, Marker, Reading, Sample
from oculet.tracking.kinds import make_tracker

Source = PathLike | int | Iterable[Any]

SIMULATED = "simulated"
MAX_LABEL_CHARACTERS = 1000
MAX_WAITING_SAMPLES = 4096
MAX_TIME_OFFSET_S = 3600.0


class BackgroundTracker:
    def __init__(
        self, source: Source, kind: str, screen: Screen | None, fps: float | None, loop: bool, options: dict[str, Any]
    ) -> None:
        self.kind = kind
        self.source = source
        self.feed: Feed | None = None
        self.running = False
        self.error: OculetError | None = None
        self.newest: tuple[Frame, Reading] | None = None
        self.recorder: Recorder | None = None
        self.clock_start_s = time.perf_counter()
        self._screen = screen
        self._fps, self._loop, self._options = fps, loop, options
        self._listeners: dict[object, Listener] = {}
        self._changed = Condition()
        self._switching = RLock()
        self._pump = Pump(make_tracker(self.kind, options), self._deliver, self._end)

    def __enter__(self) -> Self:
        return self if self.running else self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, source: Source | None = None, *, record: PathLike | None = None, video: bool = False) -> Self:
        """Open the source, or change to another, and return once its first sample is ready.

        `record` names a recording that starts with the first frame. Another source drops the calibration.
        """
        with self._switching:
            self._refuse_while_recording("changing the source")
            self._pump.stop()
            self._pump.tracker.reset()
            previous, self.source = self.source, self.source if source is None else source
            self.newest = self.error = None
            try:
                feed = self._open_feed()
            except OculetError as error:
                self.source, self.error = previous, error
                raise
            if self.source != previous:
                self._forget_source()
            if self.feed is None:
                self.clock_start_s = feed.zero_s
            self.feed = feed
            if record:
                self._record(record, -inf, video=video, overwrite=False)
            self.running = True
            atexit.unregister(self.close)
            atexit.register(self.close)
            self._pump.start(feed, self.clock_start_s)
            with self._changed:
                self._changed.wait_for(lambda: self.newest or not self.running)
            if self.error and not self.newest:
                raise self.error
        return self

    def close(self) -> None:
        """Finish any recording and release the camera."""
        atexit.unregister(self.close)
        self._pump.stop()
        if self.recorder:
            self.stop_recording()

    def now_s(self) -> float:
        """The time now: `time.perf_counter()` minus `clock_start_s`."""
        return time.perf_counter() - self.clock_start_s

    @property
    def frame_size_px(self) -> tuple[int, int]:
        newest = self.newest
        return (newest[0].image.shape[1], newest[0].image.shape[0]) if newest else (0, 0)

    @property
    def regions(self) -> list[Sequence[int]]:
        """The pupil tracker's regions, as (x, y, width, height); it searches the whole picture if there are none."""
        return (self._description()["settings"]["roi"] or []) if self.kind == "pupil" else []

    @regions.setter
    def regions(self, regions: Sequence[Sequence[int]]) -> None:
        self._refuse_while_recording("changing the region")
        if self.kind != "pupil" or len(regions) not in (0, self.eyes):
            raise OculetError(f"give no region, or one for each pupil: {self.eyes if self.kind == 'pupil' else 0}")
        width_px, height_px = self.frame_size_px
        if self.newest and not all(0 <= x <= width_px - w and 0 <= y <= height_px - h for x, y, w, h in regions):
            raise OculetError(f"a region must lie within the picture, which is {width_px}x{height_px} px")
        options = {**self._options, "roi": list(regions) or None, "eyes": self.eyes}
        self._pump.tracker, self._options = make_tracker(self.kind, options), options

    @property
    def eyes(self) -> int:
        """How many samples each frame gives."""
        return int(self._description()["settings"]["eyes"]) if self.kind == "pupil" else 1

    # Samples

    def latest(self, *, max_age_s: float = 0.25, eye: int = 0) -> Sample | None:
        """The newest sample, or None if its frame is older than `max_age_s`. Raises if the camera has failed."""
        if self.error:
            raise self.error
        newest = self.newest
        return newest[1].samples[eye] if newest and self.now_s() - newest[0].time_s <= max_age_s else None

    def samples(self) -> Iterator[Sample]:
        """Each sample from now until the source ends. A caller that falls far behind loses the oldest."""
        waiting: deque[Sample] = deque(maxlen=MAX_WAITING_SAMPLES)
        unsubscribe = self.subscribe(lambda event: waiting.extend(event.samples if isinstance(event, Reading) else ()))

        def drain() -> Iterator[Sample]:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: waiting or not self.running)
                if not waiting:
                    break
                yield waiting.popleft()
            if self.error:
                raise self.error

        iterator = drain()
        weakref.finalize(iterator, unsubscribe)
        return iterator

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Call `listener` with each event, in the tracking thread, so it must not block. Returns its undoing."""
        key = object()
        self._listeners[key] = listener
        return lambda: self._unsubscribe(key)

    # Recording

    def start_recording(self, path: PathLike, *, video: bool = False, overwrite: bool = False) -> None:
        """Write samples and markers to the CSV file `path` as they come, and with `video` the pictures beside it."""
        with self._changed:
            if not self.running:
                raise self.error or OculetError("there is nothing to record: the source is not running")
            self._record(path, self.now_s(), video=video, overwrite=overwrite)

    def stop_recording(self) -> Path:
        """Returns the recording's path, also when it has already ended with its source."""
        with self._changed:
            recorder, self.recorder = self.recorder, None
        if recorder is None:
            raise OculetError("nothing is being recorded")
        recorder.finish()
        return recorder.path

    @property
    def recording(self) -> bool:
        recorder = self.recorder
        return bool(recorder and not recorder.ended)

    def mark(self, label: str, time_s: float | None = None) -> Marker:
        """Put a marker, by default at this moment, in the recording and the streams."""
        marker = Marker(self._time_s(time_s), str(label).encode(errors="backslashreplace").decode())
        if not 0 < len(marker.label) <= MAX_LABEL_CHARACTERS:
            raise OculetError(f"a marker has 1 to {MAX_LABEL_CHARACTERS} characters")
        with self._changed:
            if self.recorder and self.recording:
                self.recorder.mark(marker)
            self._publish(marker)
        return marker

    # Inner workings

    def _open_feed(self) -> Feed:
        source = self.source
        if not isinstance(source, str | os.PathLike | int):
            return OwnFeed(source)
        if source == SIMULATED:
            if self.kind == "pupil":
                return SimulatedEye(self._fps)
            self._screen = self._screen or DEFAULT_SCREEN
            return SimulatedFace(self._screen, self._fps)
        open_source = partial(read_frames, source, fps=self._fps, grey=self.kind == "pupil")
        if camera_number(source) is None:
            return ReplayFeed(open_source, loop=self._loop)
        return CameraFeed(cast(CameraSource, open_source()))

    def _deliver(self, frame: Frame, reading: Reading) -> None:
        sample = reading.samples[0]
        # The same fields before and after calibrating, so that one recording can span both.
        if isinstance(sample, GazeSample) and sample.screen_x_px is None:
            sample = sample._replace(screen_x_px=nan, screen_y_px=nan, smooth_x_px=nan, smooth_y_px=nan)
            reading = reading._replace(samples=(sample,))
        with self._changed:
            first, self.newest = self.newest is None, (frame, reading)
            self._publish(reading)
            if self.recorder:
                if first:
                    self.recorder.describe(self._metadata())
                self.recorder.add(frame, reading.samples)
            self._changed.notify_all()

    def _end(self, error: OculetError | None) -> None:
        if recorder := self.recorder:
            if error:
                recorder.describe({"notes": [*self._metadata()["notes"], str(error)]})
            # `stop_recording` and `close` raise it again.
            with suppress(OculetError):
                recorder.finish()
        with self._changed:
            self.running, self.error = False, error
            self._changed.notify_all()

    def _publish(self, event: Event) -> None:
        for key, listener in self._listeners.copy().items():
            try:
                listener(event)
            except Exception:
                log.exception("a listener failed, and was removed")
                self._unsubscribe(key)

    def _unsubscribe(self, key: object) -> None:
        self._listeners.pop(key, None)

    def _record(self, path: PathLike, start_s: float, *, video: bool, overwrite: bool) -> None:
        self._refuse_while_recording("starting another")
        self.recorder = Recorder(path, self.kind, self._metadata(), start_s, video=video, overwrite=overwrite)

    def _metadata(self) -> dict[str, Any]:
        width_px, height_px = self.frame_size_px
        feed = cast(Feed, self.feed)
        source = {"kind": feed.kind, "path": feed.name, "width_px": width_px, "height_px": height_px}
        return {**self._description(), "source": source, "notes": []}

    def _forget_source(self) -> None:
        """Drop what held only for the previous camera."""

    def _description(self) -> dict[str, Any]:
        """Of the models, settings and camera alone, as the next calibration may be for another screen."""
        description = self._pump.tracker.describe()
        return {name: value for name, value in description.items() if name not in ("screen", "calibration")}

    def _time_s(self, time_s: float | None) -> float:
        now_s = self.now_s()
        if time_s is not None and not abs(time_s - now_s) < MAX_TIME_OFFSET_S:
            raise OculetError(f"the time {time_s} is not on the tracker's clock, which reads {now_s:.3f}")
        return now_s if time_s is None else float(time_s)

    def _refuse_while_recording(self, action: str) -> None:
        if self.recording:
            raise OculetError(f"stop the recording before {action}")
