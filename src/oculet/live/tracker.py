"""A tracker that runs in the background, on one clock with its markers and targets."""

import atexit
import os
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import hypot, inf, isfinite, nan
from pathlib import Path
from threading import Condition, RLock
from typing import Any, Self, cast

from oculet.calibration import Calibration, Quality
from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.geometry.screen import Screen
from oculet.live.feeds import CameraFeed, Feed, OwnFeed, ReplayFeed
from oculet.live.pump import Pump, log
from oculet.live.recorder import Recorder
from oculet.live.simulated import DEFAULT_SCREEN, SimulatedEye, SimulatedFace
from oculet.live.targets import TargetRun
from oculet.recording import Recording
from oculet.samples.frame import Frame
from oculet.samples.gaze import GazeSample
from oculet.sources import camera_number, read_frames
from oculet.sources.camera import CameraSource
from oculet.streams.events import Event, Listener, Marker, Reading, Sample, Target
from oculet.tracking.kinds import make_tracker

Source = PathLike | int | Iterable[Any]

SIMULATED = "simulated"
MAX_LABEL_CHARACTERS = 1000
MAX_WAITING_SAMPLES = 4096
MAX_TIME_OFFSET_S = 3600.0
ASSUMED_DIAGONAL_MM = 396.0


class LiveTracker:
    """Tracks gaze, or with `pupil=True` pupils, in a thread of its own. Use it in a `with` block, or `start` it.

    `source` is a camera number, a file to replay at its own pace, "simulated", or an iterable of arrays from your
    own camera code. `options` go to GazeTracker or PupilTracker. Every time is in seconds on the clock of `now_s`.
    """

    def __init__(
        self,
        source: Source = 0,
        *,
        pupil: bool = False,
        screen: Screen | None = None,
        calibration: Calibration | PathLike | None = None,
        fps: float | None = None,
        loop: bool = False,
        **options: Any,
    ) -> None:
        self.kind = "pupil" if pupil else "gaze"
        self.source = source
        self.feed: Feed | None = None
        self.running = False
        self.error: OculetError | None = None
        self.newest: tuple[Frame, Reading] | None = None
        self.recorder: Recorder | None = None
        self.clock_start_s = time.perf_counter()
        self.screen_assumed = False
        self._screen = screen
        self._calibration: Calibration | None = None
        self._target_screen: Screen | None = None
        self._fps, self._loop, self._options = fps, loop, options
        self._listeners: dict[object, Listener] = {}
        self._run = TargetRun()
        self._changed = Condition()
        self._switching = RLock()
        self._pump = Pump(make_tracker(self.kind, options), self._deliver, self._end)
        if calibration is not None:
            calibration = calibration if isinstance(calibration, Calibration) else Calibration.load(calibration)
            self.calibration = calibration
            calibration.check(self._pump.tracker.describe(), screen=screen)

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
            if self.source != previous and self.calibration:
                self.calibration = None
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

    # Calibration

    @property
    def screen(self) -> Screen | None:
        """The screen that screen points are on."""
        return self._screen

    def assume_screen(self, width_px: int, height_px: int) -> None:
        """For callers that know only pixels: take the screen for a laptop's, unless its size is known."""
        if (self._screen is None or self.screen_assumed) and self.calibration is None:
            mm_per_px = ASSUMED_DIAGONAL_MM / hypot(width_px, height_px)
            self._screen = Screen(width_px, height_px, width_px * mm_per_px, height_px * mm_per_px)
            self.screen_assumed = True

    @property
    def calibration(self) -> Calibration | None:
        return self._calibration

    @calibration.setter
    def calibration(self, calibration: Calibration | None) -> None:
        """A calibration that does not suit the camera is refused, and the old one stays."""
        self._refuse_for_pupils()
        if calibration and self._calibration and calibration.screen != self._calibration.screen:
            self._refuse_while_recording("changing to another screen")
        with self._pump.lock:
            self._pump.tracker.calibration = self._calibration = calibration
            self._pump.calibrated = bool(calibration and calibration.calibrated)
        if calibration and calibration.screen != self._screen:
            self._screen, self.screen_assumed = calibration.screen, False
            self._seat(calibration.screen)
        if self.recorder and self.recording:
            self.recorder.describe(self._metadata())
            self.mark("calibration changed")

    def clear_targets(self, screen: Screen | None = None) -> None:
        """Forget the targets shown so far. The next ones are on `screen`, if that is not the tracker's."""
        self._take_targets()
        self._target_screen = screen
        self._seat(screen or self._screen)

    def show_target(
        self, x_px: float, y_px: float, time_s: float | None = None, *, perpendicular: bool = False
    ) -> None:
        """Say that a target has just appeared, or moved, in pixels from the screen's top left."""
        self._refuse_for_pupils()
        if not (isfinite(x_px) and isfinite(y_px)):
            raise OculetError(f"a target cannot be at ({x_px}, {y_px})")
        self._add_target(Target(self._time_s(time_s), float(x_px), float(y_px), perpendicular))

    def hide_target(self, time_s: float | None = None) -> None:
        """Say that no target is on the screen, as during a pause."""
        self._add_target(Target(self._time_s(time_s), nan, nan))

    def calibrate(self, method: str = "hybrid", *, use: bool = True, **options: Any) -> Calibration:
        """Fit to the targets shown since they were last used, and with `use` track with the result.

        `options` go to `Calibration.fit`. After a refusal the old calibration stays.
        """
        recording, targets = self._shown()
        if (screen := self._target_screen or self._screen) is None:
            raise OculetError("calibrating needs the screen's size; give LiveTracker a screen")
        calibration = Calibration.fit(recording, targets, screen, method=method, **options)
        if use:
            self.calibration = calibration
        return calibration

    def validate(self, calibration: Calibration | None = None) -> Quality:
        """How well the calibration does on the targets just shown."""
        shown = self._shown()
        return (calibration or self._needed_calibration()).validate(*shown)

    def recentre(self) -> Calibration:
        """Correct the calibration's drift from the target just shown."""
        shown = self._shown()
        self.calibration = calibration = self._needed_calibration().recentre(*shown)
        return calibration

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
            self._run.add_samples(reading.samples)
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
        metadata = {**self._description(), "source": source, "notes": []}
        if self._calibration and self.screen_assumed:
            # Its millimetres would turn into wrong degrees.
            pixels = f"{self._calibration.screen.width_px}x{self._calibration.screen.height_px}"
            metadata["notes"] = [f"the screen's size was not given; screen points are on a grid of {pixels}"]
        elif self._calibration:
            metadata |= self._calibration.metadata()
        return metadata

    def _description(self) -> dict[str, Any]:
        """Of the models, settings and camera alone, as the next calibration may be for another screen."""
        description = self._pump.tracker.describe()
        return {name: value for name, value in description.items() if name not in ("screen", "calibration")}

    def _add_target(self, target: Target) -> None:
        with self._changed:
            self._run.add_target(target)
            self._announce(target)

    def _announce(self, target: Target) -> None:
        self._publish(target)
        if isinstance(self.feed, SimulatedFace):
            self.feed.look_at(target.x_px, target.y_px)

    def _seat(self, screen: Screen | None) -> None:
        if screen and isinstance(self.feed, SimulatedFace):
            self.feed.sit_at(screen)

    def _take_targets(self) -> TargetRun:
        with self._changed:
            run, self._run = self._run, TargetRun()
            if run.targets:
                self._announce(Target(self.now_s(), nan, nan))
        return run

    def _shown(self) -> tuple[Recording, dict[str, list[float]]]:
        end_s, run = self.now_s(), self._take_targets()
        if self.error:
            raise self.error
        targets = run.table(end_s)
        return Recording.from_samples(self.kind, run.samples, self._description()), targets

    def _needed_calibration(self) -> Calibration:
        if self._calibration is None:
            raise OculetError("there is no calibration yet")
        return self._calibration

    def _time_s(self, time_s: float | None) -> float:
        now_s = self.now_s()
        if time_s is not None and not abs(time_s - now_s) < MAX_TIME_OFFSET_S:
            raise OculetError(f"the time {time_s} is not on the tracker's clock, which reads {now_s:.3f}")
        return now_s if time_s is None else float(time_s)

    def _refuse_while_recording(self, action: str) -> None:
        if self.recording:
            raise OculetError(f"stop the recording before {action}")

    def _refuse_for_pupils(self) -> None:
        if self.kind != "gaze":
            raise OculetError("only gaze can be calibrated, and this tracker measures pupils")
