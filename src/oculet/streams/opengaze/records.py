"""A frame's samples as the groups of fields that a client can switch on."""

import sys
from math import hypot, isfinite, nan

from oculet.samples.gaze import GazeSample
from oculet.samples.pupil import PupilSample
from oculet.streams.events import Reading
from oculet.streams.opengaze.wire import Values

# PsychoPy compares ticks with QueryPerformanceCounter on Windows, the counter behind `time.perf_counter`.
TICKS_PER_S = 10_000_000 if sys.platform == "win32" else 1_000_000_000
# Clients use the point without reading its valid flag: zero would be a look at the top left corner.
OFF_SCREEN = -1.0
FIXATION_RADIUS = 0.05
MIN_FIXATION_S = 0.1

Size = tuple[int, int]


class Fixations:
    """Groups points while they stay within FIXATION_RADIUS screen widths of their mean."""

    def __init__(self) -> None:
        self._number = 0
        self._count = 0
        self._counted = False
        self._x_px = self._y_px = self._start_s = 0.0

    def update(self, time_s: float, x_px: float, y_px: float, screen_px: Size) -> Values:
        if not hypot(x_px - self._x_px, y_px - self._y_px) <= FIXATION_RADIUS * screen_px[0] or not self._count:
            self._count, self._counted = 0, False
            self._x_px, self._y_px, self._start_s = x_px, y_px, time_s
        self._count += 1
        self._x_px += (x_px - self._x_px) / self._count
        self._y_px += (y_px - self._y_px) / self._count
        duration_s = time_s - self._start_s
        if duration_s >= MIN_FIXATION_S and not self._counted:
            self._number, self._counted = self._number + 1, True
        times = {"FPOGS": self._start_s, "FPOGD": duration_s, "FPOGID": self._number, "FPOGV": self._counted}
        return {**point_fields("FPOG", self._x_px, self._y_px, screen_px), **times}


def point_fields(prefix: str, x_px: float, y_px: float, screen_px: Size) -> Values:
    valid = isfinite(x_px) and isfinite(y_px)
    x, y = (x_px / screen_px[0], y_px / screen_px[1]) if valid else (OFF_SCREEN, OFF_SCREEN)
    return {f"{prefix}X": float(x), f"{prefix}Y": float(y), f"{prefix}V": valid}


def record_groups(
    reading: Reading, fixations: Fixations, clock_start_s: float, screen_px: Size, camera_px: Size
) -> dict[str, Values]:
    """Keyed by what follows ENABLE_SEND_."""
    first = reading.samples[0]
    raw_px = smooth_px = (nan, nan)
    if isinstance(first, GazeSample) and first.screen_x_px is not None and first.screen_y_px is not None:
        raw_px = smooth_px = (first.screen_x_px, first.screen_y_px)
        if first.smooth_x_px is not None and first.smooth_y_px is not None:
            smooth_px = (first.smooth_x_px, first.smooth_y_px)
    groups: dict[str, Values] = {
        "COUNTER": {"CNT": first.frame},
        "TIME": {"TIME": float(first.time_s)},
        "TIME_TICK": {"TIME_TICK": round((clock_start_s + first.time_s) * TICKS_PER_S)},
        "POG_FIX": fixations.update(first.time_s, *smooth_px, screen_px),
        "POG_LEFT": point_fields("LPOG", *raw_px, screen_px),
        "POG_RIGHT": point_fields("RPOG", *raw_px, screen_px),
        "POG_BEST": point_fields("BPOG", *raw_px, screen_px),
    }
    pupils = [sample if isinstance(sample, PupilSample) else None for sample in reading.samples]
    for side, pupil in zip(("LEFT", "RIGHT"), [*pupils, None], strict=False):
        groups[f"PUPIL_{side}"], groups[f"EYE_{side}"] = _pupil_fields(side[0], pupil, camera_px)
    return groups


def _pupil_fields(side: str, pupil: PupilSample | None, camera_px: Size) -> tuple[Values, Values]:
    in_image: Values = {"PCX": 0.0, "PCY": 0.0, "PD": 0.0, "PS": 1.0, "PV": 0}
    in_metres: Values = {"PUPILD": 0.0, "PUPILV": 0}
    if pupil is not None and pupil.status == "ok":
        x, y = (pupil.x_px + 0.5) / camera_px[0], (pupil.y_px + 0.5) / camera_px[1]
        in_image = {"PCX": x, "PCY": y, "PD": pupil.major_px, "PS": 1.0, "PV": 1}
        if pupil.diameter_mm is not None and isfinite(pupil.diameter_mm):
            in_metres = {"PUPILD": f"{pupil.diameter_mm / 1000:.7f}", "PUPILV": 1}
    return (
        {side + name: value for name, value in in_image.items()},
        {side + name: value for name, value in in_metres.items()},
    )
