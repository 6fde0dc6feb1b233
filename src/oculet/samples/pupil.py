"""What the pupil tracker says about one eye in one frame."""

from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class PupilMask(NamedTuple):
    """The visible pupil: where `field` is positive, once it is stretched over this box of the frame."""

    field: NDArray[np.float32]
    left_px: int
    top_px: int
    width_px: int
    height_px: int


class PupilSample(NamedTuple):
    """`status` is "ok", "closed" (lids hide the pupil) or "no_pupil"; unless it is "ok", every measure is NaN.

    The ellipse is the whole pupil's, with full axes, and `area_px2` is the part that can be seen.
    `confidence` is the expected overlap (IoU) of the ellipse with the true one, and 0 without a pupil.
    """

    frame: int
    time_s: float
    status: str
    confidence: float
    x_px: float = nan
    y_px: float = nan
    major_px: float = nan
    minor_px: float = nan
    angle_deg: float = nan
    area_px2: float = nan
    visible_share: float = nan
    diameter_mm: float | None = None
    eye: int | None = None
    file: str | None = None
    detail: PupilMask | None = None
