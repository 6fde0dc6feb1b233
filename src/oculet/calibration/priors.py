"""What the hybrid calibration expects of people and desks before it sees a target. Pairs are (yaw, pitch)."""

from typing import NamedTuple

import numpy as np

from oculet.calibration.cues import RAD_PER_DEG
from oculet.calibration.desk import BEZEL_MM, Desk
from oculet.geometry.directions import Floats, angles_from_direction
from oculet.geometry.screen import camera_rotation


class Person(NamedTuple):
    """Corrections have a row for the offset and for each cue: `usual` (rows, 2), give or take each of `modes`."""

    usual: Floats
    modes: Floats

    def weights(self, amounts: Floats) -> Floats:
        return self.usual + np.tensordot(amounts, self.modes, axes=1)


class Mountings(NamedTuple):
    """A row for each way to mount the camera. Columns are `CameraPose`'s fields."""

    chances: Floats
    means: Floats
    sds: Floats


# The error of a target's mean gaze, and how many targets that expectation is worth.
NOISE_DEG = (1.5, 2.0)
NOISE_WEIGHT = 4.0

# The ways in which people differ. Each is one standard deviation, in degrees of correction for each unit of a cue.
MODES: dict[str, dict[str, tuple[float, float]]] = {
    # An offset is fixed in the head, so it rolls with it.
    "yaw offset": {"offset": (4, 0), "head_roll_deg": (0, -4 * RAD_PER_DEG)},
    "pitch offset": {"offset": (0, 7), "head_roll_deg": (7 * RAD_PER_DEG, 0)},
    # A wrong focal length, face size or screen size scales both axes alike.
    "scale": {"yaw_deg": (0.2, 0), "pitch_deg": (0, 0.2)},
    "yaw gain": {"yaw_deg": (0.08, 0)},
    "pitch gain": {"pitch_deg": (0, 0.15)},
    "yaw from pitch": {"pitch_deg": (0.06, 0)},
    "pitch from yaw": {"yaw_deg": (0, 0.04)},
    "yaw from head": {"head_yaw_deg": (0.15, 0)},
    "pitch from head": {"head_pitch_deg": (0, 0.15)},
    # The network often reads one of a person's eyes better than the other.
    "better eye for yaw": {"yaw_gap_deg": (0.12, 0)},
    "better eye for pitch": {"pitch_gap_deg": (0, 0.12)},
}

# Standard deviations of x, y and z in mm, and of pitch, yaw and roll in degrees.
_BUILT_IN_SDS = (10, 10, 10, 3, 1, 0.5)
_CLIPPED_ON_SDS = (40, 30, 40, 10, 8, 2)
_ANYWHERE_SDS = (250, 200, 150, 15, 15, 5)


def likely_person(centres: dict[str, float]) -> Person:
    """The prior for the cues that a recording has, given their means."""
    rows = ["offset", *centres]
    modes = np.array([[mode.get(row, (0, 0)) for row in rows] for mode in MODES.values()], np.float64)
    # Each eye has its own offset, so gaze would jump by half their difference whenever one is hidden.
    usual = {"lone_eye": (-centres.get("yaw_gap_deg", 0) / 2, -centres.get("pitch_gap_deg", 0) / 2)}
    return Person(np.array([usual.get(row, (0, 0)) for row in rows], np.float64), modes)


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
