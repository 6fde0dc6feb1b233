"""Calibrating on points drawn evenly over the screen, and measuring on the other points."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oculet.calibration import Calibration
from oculet.errors import OculetError
from oculet.geometry.directions import Floats
from oculet.geometry.screen import Screen
from oculet.recording import Recording

FEWEST_TEST_POINTS = 4


@dataclass(frozen=True)
class Trial:
    """Gaze rays, all `ok`, and the target of each.

    The geometric method is fitted to `static`, the same person with a still head whose eyes are at `rest_mm` in
    screen axes, and cannot be used without one.
    """

    recording: Recording
    targets_px: Floats
    screen: Screen
    camera_at_mm: tuple[float, float] | None = None
    rest_mm: tuple[float, float, float] | None = None
    static: "Trial | None" = None

    @property
    def most_points(self) -> int:
        return min(len(self.targets_px), len((self.static or self).targets_px)) - FEWEST_TEST_POINTS


def rays(angles_deg: Floats, eyes_mm: Floats) -> Recording:
    """A recording of known pitch and yaw, from known eye positions."""
    frames = np.arange(len(angles_deg))
    columns = dict(zip(("pitch_deg", "yaw_deg"), angles_deg.T, strict=True))
    columns |= dict(zip(("eye_x_mm", "eye_y_mm", "eye_z_mm"), eyes_mm.T, strict=True))
    common = {"frame": frames, "time_s": frames * np.nan, "confidence": np.ones(len(frames))}
    return Recording("gaze", {**common, "status": np.full(len(frames), "ok", object), **columns})


def draw_evenly(points_px: Floats, count: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Rows from a square grid over the points' extent: one from each cell, in random order, before any second."""
    side = math.ceil(math.sqrt(count))
    shares = (points_px - points_px.min(axis=0)) / (np.ptp(points_px, axis=0) + 1e-6)
    order = random.permutation(len(points_px))
    cells = random.permutation(side * side)[(shares[order] * side).astype(int) @ (1, side)]
    by_cell = np.argsort(cells, kind="stable")
    turns = np.arange(len(cells)) - np.searchsorted(cells[by_cell], cells[by_cell])
    return np.asarray(order[by_cell[np.argsort(turns, kind="stable")[:count]]])


def error_mm(trial: Trial, method: str, count: int, random: np.random.Generator) -> float:
    """The mean on the points not used. NaN where the method cannot be fitted, as to too few points."""
    fitted = (trial if trial.rest_mm else trial.static) if method == "geometric" else trial
    if fitted is None or count > trial.most_points:
        return math.nan
    rows = draw_evenly(fitted.targets_px, count, random)
    points_px, distance_mm = fitted.targets_px[rows], None
    perpendicular = np.zeros(count, int)
    if method == "geometric" and fitted.rest_mm:
        # The look straight ahead takes the place of one point; only the eyes' position is read from its frame.
        points_px[0], perpendicular[0], distance_mm = fitted.screen.to_px(fitted.rest_mm[:2]), 1, -fitted.rest_mm[2]
    targets = {"frame": fitted.recording["frame"][rows], "x_px": points_px[:, 0], "y_px": points_px[:, 1]}
    try:
        calibration = Calibration.fit(
            fitted.recording,
            {**targets, "perpendicular": perpendicular},
            fitted.screen,
            method,
            distance_mm=distance_mm,
            camera_at_mm=fitted.camera_at_mm,
            report=False,
        )
    except OculetError:
        return math.nan
    placed = calibration.apply(trial.recording)
    found_px = np.column_stack([placed["screen_x_px"], placed["screen_y_px"]])
    found_px = np.where(np.isnan(found_px), trial.screen.centre_px, found_px)
    misses_mm = np.hypot(*((found_px - trial.targets_px) * trial.screen.mm_per_px).T)
    return float(np.delete(misses_mm, rows if fitted is trial else []).mean())
