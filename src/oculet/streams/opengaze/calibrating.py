"""The calibration that a client sets up and starts, and that the server times."""

import asyncio
import logging
from collections.abc import Callable
from math import dist, isfinite, nan
from typing import Protocol

from oculet.calibration import Calibration
from oculet.errors import OculetError
from oculet.geometry.screen import Screen
from oculet.streams.opengaze.records import OFF_SCREEN, Size, point_fields
from oculet.streams.opengaze.wire import Values

DEFAULT_POINTS = ((0.5, 0.5), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85), (0.15, 0.15))
DEFAULT_SCREEN_PX = (1920, 1080)
MAX_POINTS = 100
MAX_STEP_S = 60.0

log = logging.getLogger("oculet")


class Tracker(Protocol):
    """What the server needs of a running tracker."""

    @property
    def clock_start_s(self) -> float: ...
    @property
    def frame_size_px(self) -> Size: ...
    @property
    def screen(self) -> Screen | None: ...
    def now_s(self) -> float: ...
    def mark(self, label: str) -> object: ...
    def assume_screen(self, width_px: int, height_px: int) -> None: ...
    def show_target(self, x_px: float, y_px: float) -> None: ...
    def clear_targets(self) -> None: ...
    def calibrate(self) -> Calibration: ...


def screen_px(tracker: Tracker) -> Size:
    screen = tracker.screen
    return (screen.width_px, screen.height_px) if screen else DEFAULT_SCREEN_PX


class Procedure:
    """`announce` sends a CAL message to every client."""

    def __init__(self, tracker: Tracker, announce: Callable[[Values], None]) -> None:
        self.points: list[tuple[float, float]] = list(DEFAULT_POINTS)
        self.seconds = {"CALIBRATE_DELAY": 0.5, "CALIBRATE_TIMEOUT": 1.25}
        self.summary: Values = {"AVE_ERROR": OFF_SCREEN, "VALID_POINTS": 0}
        self._tracker = tracker
        self._announce = announce
        self._task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, *, lead_in: bool) -> None:
        """With `lead_in`, the last point is also announced before the first, and nothing is measured on it."""
        # PyGaze repeats a request whose answer is late.
        if not self.running:
            self._task = asyncio.create_task(self._run(list(self.points), lead_in))

    def stop(self) -> None:
        if self._task is not None and self._task.cancel():
            self._task = None
            self._tracker.clear_targets()

    async def _run(self, points: list[tuple[float, float]], lead_in: bool) -> None:
        tracker = self._tracker
        size_px = width_px, height_px = screen_px(tracker)
        points_px = [(x * width_px, y * height_px) for x, y in points]
        delay_s, collect_s = self.seconds.values()
        # PsychoPy draws by its own timer, so lateness must not add up from point to point.
        due_s = tracker.now_s()
        calibration = None
        try:
            tracker.clear_targets()
            if tracker.screen is None:
                tracker.assume_screen(*size_px)
            steps = list(enumerate(zip(points, points_px, strict=True), start=1))
            for step, (number, ((x, y), point_px)) in enumerate(steps[-1:] * lead_in + steps):
                place: Values = {"PT": number, "CALX": x, "CALY": y}
                self._announce({"ID": "CALIB_START_PT", **place})
                if step or not lead_in:
                    tracker.show_target(*point_px)
                due_s += delay_s + collect_s
                await asyncio.sleep(due_s - tracker.now_s())
                self._announce({"ID": "CALIB_RESULT_PT", **place})
            calibration = await asyncio.to_thread(tracker.calibrate)
        except OculetError as error:
            log.warning("the Open Gaze calibration failed: %s", error)
        self._report(points, points_px, size_px, calibration)

    def _report(
        self,
        points: list[tuple[float, float]],
        points_px: list[tuple[float, float]],
        size_px: Size,
        calibration: Calibration | None,
    ) -> None:
        quality = calibration.quality if calibration else None
        seen = [
            ((target.x_px, target.y_px), (target.gaze_x_px, target.gaze_y_px))
            for target in (quality.targets if quality else ())
            if target.gaze_x_px is not None and target.gaze_y_px is not None
        ]
        # PyGaze counts the points from the number of attributes, so there are exactly eight for each.
        result: dict[str, str | int | float] = {"ID": "CALIB_RESULT"}
        errors_px = []
        for number, ((x, y), point_px) in enumerate(zip(points, points_px, strict=True), start=1):
            gaze_px = next((gaze for target, gaze in seen if dist(target, point_px) < 1), (nan, nan))
            errors_px += [dist(gaze_px, point_px)] * isfinite(gaze_px[0])
            fields = {"CALX": x, "CALY": y, **point_fields("L", *gaze_px, size_px)}
            fields |= point_fields("R", *gaze_px, size_px)
            result |= {f"{name}{number}": value for name, value in fields.items()}
        mean_px = sum(errors_px) / len(errors_px) if errors_px else OFF_SCREEN
        self.summary = {"AVE_ERROR": mean_px, "VALID_POINTS": len(errors_px)}
        self._announce(result)
