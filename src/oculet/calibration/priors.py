"""What the hybrid calibration expects of people and desks before it sees a target. Pairs are (yaw, pitch)."""

from typing import NamedTuple

import numpy as np

from oculet.calibration.desk import BEZEL_MM, Desk
from oculet.geometry.directions import Floats, angles_from_direction
from oculet.geometry.screen import camera_rotation


class TermPrior(NamedTuple):
    """Degrees of correction for each unit of a column."""

    sd: tuple[float, float]
    mean: tuple[float, float] = (0.0, 0.0)


class Mountings(NamedTuple):
    """A row for each way to mount the camera. Columns are `CameraPose`'s fields."""

    chances: Floats
    means: Floats
    sds: Floats


# The error of a target's mean gaze, and how many targets that expectation is worth.
NOISE_DEG = (1.5, 2.0)
NOISE_WEIGHT = 4.0

OFFSET_SD_DEG = (4.0, 7.0)
TERM_PRIORS = {
    "yaw_deg": TermPrior(sd=(0.3, 0.08)),
    "pitch_deg": TermPrior(sd=(0.08, 0.3)),
    "head_yaw_deg": TermPrior(sd=(0.15, 0.05)),
    "head_pitch_deg": TermPrior(sd=(0.05, 0.15)),
}

_BUILT_IN_SDS = (10, 10, 10, 3, 1, 0.5)
_CLIPPED_ON_SDS = (40, 30, 40, 10, 8, 2)
_ANYWHERE_SDS = (250, 200, 150, 15, 15, 5)


def likely_mountings(desk: Desk, eye_mm: Floats) -> Mountings:
    """A camera that is not built in is taken to be turned so that the viewer sits in front of the screen."""
    screen = desk.screen
    rows = [(0.6, desk.likely_camera_mm, _BUILT_IN_SDS), (0.25, desk.likely_camera_mm, _CLIPPED_ON_SDS)]
    if desk.camera_at_mm is None:
        side_mm, middle_mm = screen.width_mm / 2 + 4 * BEZEL_MM, screen.height_mm / 2
        rows += [
            (0.08, (0, screen.height_mm + 2 * BEZEL_MM), _CLIPPED_ON_SDS),
            (0.02, (-side_mm, middle_mm), _CLIPPED_ON_SDS),
            (0.02, (side_mm, middle_mm), _CLIPPED_ON_SDS),
            (0.03, (0, middle_mm), _ANYWHERE_SDS),
        ]
    else:
        rows += [(0.01, desk.likely_camera_mm, _ANYWHERE_SDS)]
    chances, places_mm, sds = (np.array(column, np.float64) for column in zip(*rows, strict=True))
    means = np.zeros_like(sds)
    means[:, :2] = places_mm
    means[1:, 3:5] = _aim_deg(places_mm[1:], (0, screen.height_mm / 4), eye_mm)
    return Mountings(chances, means, sds)


def _aim_deg(places_mm: Floats, ahead_mm: tuple[float, float], eye_mm: Floats) -> Floats:
    """The pitch and yaw of cameras at `places_mm` that put eyes seen at `eye_mm` in front of the point `ahead_mm`."""
    across_mm = ahead_mm - places_mm
    range_mm = np.linalg.norm(eye_mm)
    depth_mm = np.sqrt(np.maximum(range_mm**2 - np.sum(across_mm**2, axis=1), range_mm**2 / 4))
    towards = angles_from_direction(np.column_stack([across_mm, -depth_mm]))
    seen = angles_from_direction(camera_rotation(0, 0, 0) @ eye_mm)
    return np.degrees(np.column_stack([towards[0] - seen[0], seen[1] - towards[1]]))
