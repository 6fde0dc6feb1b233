"""The quantities that corrections to gaze are linear in.

Each formula is written once and runs on whole columns or, without NumPy's cost per call, on one sample's floats.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

RAD_PER_DEG = math.pi / 180

Values = Callable[[str], Any]
"""Gives a column, or one sample's value, by name."""


class Maths(NamedTuple):
    sin: Callable[..., Any]
    cos: Callable[..., Any]
    atan2: Callable[..., Any]
    hypot: Callable[..., Any]
    known_or_zero: Callable[..., Any]
    positive_or_nan: Callable[..., Any]


ON_FLOATS = Maths(
    math.sin, math.cos, math.atan2, math.hypot, lambda x: x if x == x else 0.0, lambda x: x if x > 0 else math.nan
)
ON_ARRAYS = Maths(
    np.sin, np.cos, np.arctan2, np.hypot, lambda x: np.where(x == x, x, 0.0), lambda x: np.where(x > 0, x, np.nan)
)


def sight_deg(values: Values, maths: Maths = ON_ARRAYS) -> tuple[Any, Any]:
    """Yaw and pitch of the line from the eyes to the camera. The eye network sees, and errs, along that line."""
    x, y, z = values("eye_x_mm"), values("eye_y_mm"), values("eye_z_mm")
    return maths.atan2(x, z) / RAD_PER_DEG, maths.atan2(y, maths.hypot(x, z)) / RAD_PER_DEG


class Cue(NamedTuple):
    """`formula` takes the values and `sight_deg`, and reads `columns`."""

    columns: tuple[str, ...]
    formula: Callable[[Values, tuple[Any, Any]], Any]


def _from_sight(column: str, axis: int) -> Cue:
    return Cue((column,), lambda values, sight: values(column) - sight[axis])


def _of_both_eyes(column: str, formula: Callable[[Any, Any], Any]) -> Cue:
    left, right = f"left_{column}", f"right_{column}"
    return Cue((left, right), lambda values, _: formula(values(left), values(right)))


def _plain(column: str) -> Cue:
    return Cue((column,), lambda values, _: values(column))


# Saved calibrations name these, so each formula is part of the file format.
CUES = {
    "yaw_deg": _from_sight("yaw_deg", 0),
    "pitch_deg": _from_sight("pitch_deg", 1),
    "head_yaw_deg": _from_sight("head_yaw_deg", 0),
    "head_pitch_deg": _from_sight("head_pitch_deg", 1),
    "head_roll_deg": _plain("head_roll_deg"),
    "yaw_gap_deg": _of_both_eyes("yaw_deg", lambda left, right: left - right),
    "pitch_gap_deg": _of_both_eyes("pitch_deg", lambda left, right: left - right),
    "lone_eye": _of_both_eyes("yaw_deg", lambda left, right: 1.0 * (left == left) - (right == right)),
}
