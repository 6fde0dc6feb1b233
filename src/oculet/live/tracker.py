"""The live tracker, calibrated from targets that its caller draws."""

from math import hypot, isfinite, nan
from typing import Any

from oculet.calibration import Calibration, Quality
from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.geometry.screen import Screen
from oculet.live.background import BackgroundTracker, Source
from oculet.live.simulated import SimulatedFace
from oculet.live.targets import TargetRun
from oculet.recording import Recording
from oculet.streams.events import Reading, Target

ASSUMED_DIAGONAL_MM = 396.0


class LiveTracker(BackgroundTracker):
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
        super().__init__(source, "pupil" if pupil else "gaze", screen, fps, loop, options)
        self.screen_assumed = False
        self._calibration: Calibration | None = None
        self._target_screen: Screen | None = None
        self._run = TargetRun()
        self.subscribe(lambda event: self._run.add_samples(event.samples) if isinstance(event, Reading) else None)
        if calibration is not None:
            calibration = calibration if isinstance(calibration, Calibration) else Calibration.load(calibration)
            self.calibration = calibration
            calibration.check(self._pump.tracker.describe(), screen=screen)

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

    def _forget_source(self) -> None:
        if self.calibration:
            self.calibration = None

    def _metadata(self) -> dict[str, Any]:
        metadata = super()._metadata()
        if self._calibration and self.screen_assumed:
            # Its millimetres would turn into wrong degrees.
            pixels = f"{self._calibration.screen.width_px}x{self._calibration.screen.height_px}"
            metadata["notes"] = [f"the screen's size was not given; screen points are on a grid of {pixels}"]
        elif self._calibration:
            metadata |= self._calibration.metadata()
        return metadata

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

    def _refuse_for_pupils(self) -> None:
        if self.kind != "gaze":
            raise OculetError("only gaze can be calibrated, and this tracker measures pupils")
