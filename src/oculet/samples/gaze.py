"""What the gaze tracker reports for one frame."""

from math import nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from oculet.geometry.camera import Camera


class GazeDetail(NamedTuple):
    """What drawing needs, in pixels of the frame as it was given."""

    landmarks_px: NDArray[np.float64]
    """The face mesh's 468 points, as x and y."""
    camera: "Camera"
    mirrored: bool


class GazeSample(NamedTuple):
    """A gaze ray in camera axes, from the point between the eyes. Left and right are the subject's.

    `status` is `ok`, `closed` (a blink), `eyes_hidden` (covered, out of frame or turned away) or `no_face`.
    Head and eye positions are given whenever there is a face; gaze only when the status is `ok`.
    """

    frame: int
    time_s: float
    status: str
    confidence: float = 0.0
    pitch_deg: float = nan
    yaw_deg: float = nan
    eye_x_mm: float = nan
    eye_y_mm: float = nan
    eye_z_mm: float = nan
    head_pitch_deg: float = nan
    head_yaw_deg: float = nan
    head_roll_deg: float = nan
    left_openness: float = nan
    right_openness: float = nan
    faces: int = 0
    person: int = 0
    eyes_used: int = 0
    pitch_sd_deg: float = nan
    yaw_sd_deg: float = nan
    left_pitch_deg: float = nan
    left_yaw_deg: float = nan
    right_pitch_deg: float = nan
    right_yaw_deg: float = nan
    smooth_pitch_deg: float = nan
    smooth_yaw_deg: float = nan
    screen_x_px: float | None = None
    screen_y_px: float | None = None
    smooth_x_px: float | None = None
    smooth_y_px: float | None = None
    file: str | None = None
    detail: GazeDetail | None = None
