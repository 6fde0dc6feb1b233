"""What a fit produces: a function from a sample's columns to a point on the screen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oculet.calibration.cues import CUES, ON_ARRAYS, RAD_PER_DEG, Maths, Values, sight_deg
from oculet.errors import OculetError
from oculet.geometry.directions import Floats
from oculet.geometry.screen import CameraPose, camera_rotation
from oculet.recording import Recording

RAY_COLUMNS = ("yaw_deg", "pitch_deg", "eye_x_mm", "eye_y_mm", "eye_z_mm")
CUE_COLUMNS = tuple({column: None for cue in CUES.values() for column in cue.columns})


def gaze_columns(recording: Recording, extra: tuple[str, ...] = ()) -> dict[str, Floats]:
    """The columns that calibration reads, NaN in every row that is not `ok`."""
    if not isinstance(recording, Recording) or recording.kind != "gaze":
        raise OculetError("calibration needs a gaze recording, as `oculet gaze` or oculet.track_gaze makes")
    ok = recording["status"] == "ok"
    columns = {}
    for name in (*RAY_COLUMNS, *(name for name in CUE_COLUMNS + extra if name in recording)):
        try:
            column = np.asarray(recording[name], np.float64)
        except (TypeError, ValueError) as error:
            raise OculetError(f"the recording's {name} holds something that is not a number") from error
        columns[name] = np.where(ok & np.isfinite(column), column, np.nan)
    return columns


@dataclass(frozen=True)
class Term:
    """Adds `weights` times a cue's distance from `centre` to a mapping's offset."""

    cue: str
    centre: float
    weights: tuple[float, float]


@dataclass(frozen=True)
class RayMapping:
    """Corrects yaw and pitch by `offset` and `terms`, in degrees, and intersects the ray with the screen's plane."""

    camera: CameraPose
    offset: tuple[float, float] = (0.0, 0.0)
    terms: tuple[Term, ...] = ()

    @cached_property
    def _plain_terms(self) -> list[tuple[Callable[..., Any], float, float, float]]:
        return [(CUES[term.cue].formula, term.centre, *term.weights) for term in self.terms]

    @cached_property
    def _plain_pose(self) -> list[float]:
        return [*self.camera.rotation.ravel().tolist(), *self.camera.position_mm.tolist()]

    def point_mm(self, values: Values, maths: Maths) -> tuple[Any, Any]:
        """NaN where the ray points away from the screen's plane."""
        sin, cos, _, _, known_or_zero, positive_or_nan = maths
        x, y, z = values("eye_x_mm"), values("eye_y_mm"), values("eye_z_mm")
        yaw, pitch = values("yaw_deg") + self.offset[0], values("pitch_deg") + self.offset[1]
        sight = sight_deg(values, maths)
        for formula, centre, to_yaw, to_pitch in self._plain_terms:
            value = known_or_zero(formula(values, sight) - centre)
            yaw += to_yaw * value
            pitch += to_pitch * value
        yaw *= RAD_PER_DEG
        pitch *= RAD_PER_DEG
        level = -cos(pitch)
        dx, dy, dz = level * sin(yaw), -sin(pitch), level * cos(yaw)
        xx, xy, xz, yx, yy, yz, zx, zy, zz, camera_x, camera_y, camera_z = self._plain_pose
        reach = -(zx * x + zy * y + zz * z + camera_z) / positive_or_nan(zx * dx + zy * dy + zz * dz)
        x, y, z = x + reach * dx, y + reach * dy, z + reach * dz
        return xx * x + xy * y + xz * z + camera_x, yx * x + yy * y + yz * z + camera_y

    def distances_mm(self, eyes_mm: Floats) -> Floats:
        return -self.camera.to_screen_axes(eyes_mm)[:, 2]


@dataclass(frozen=True)
class LinearMapping:
    """The point is `offset` plus `terms`, in mm from the screen's top centre. Its cues are plain columns."""

    offset: tuple[float, float]
    terms: tuple[Term, ...]

    def point_mm(self, values: Values, maths: Maths) -> tuple[Any, Any]:
        x_mm, y_mm = self.offset
        for term in self.terms:
            value = values(term.cue) - term.centre
            x_mm, y_mm = x_mm + term.weights[0] * value, y_mm + term.weights[1] * value
        return x_mm, y_mm

    def distances_mm(self, eyes_mm: Floats) -> Floats:
        """A regression does not know where the screen is, so the camera stands in for it."""
        return eyes_mm[:, 2]


ScreenMapping = RayMapping | LinearMapping


def eyes_mm(columns: dict[str, Floats]) -> Floats:
    return np.stack([columns[name] for name in RAY_COLUMNS[2:]], axis=1)


def points_mm(mapping: ScreenMapping, columns: dict[str, Floats], rows: Any = slice(None)) -> Floats:
    """The point (n, 2) of each of the chosen rows."""
    try:
        return np.stack(mapping.point_mm(lambda name: columns[name][rows], ON_ARRAYS), axis=1)
    except KeyError as error:
        raise OculetError(f"the calibration uses {error.args[0]}, and the recording has no such column") from error


def trial_points_mm(poses: Floats, eyes: Floats, directions: Floats) -> Floats:
    """Where n rays land (..., n, 2) for many poses (..., 6) at once, each holding `CameraPose`'s fields.

    A ray that misses the plane lands far out, so that a search sees a large error and not NaN.
    """
    turns = camera_rotation(*np.moveaxis(np.radians(poses[..., 3:]), -1, 0)).swapaxes(-1, -2)
    origins, rays = eyes @ turns + poses[..., None, :3], directions @ turns
    return np.asarray(origins[..., :2] - rays[..., :2] * origins[..., 2:] / np.maximum(rays[..., 2:], 0.1))


def viewing_distance_mm(mapping: ScreenMapping, columns: dict[str, Floats]) -> float:
    """The median distance from the eyes to the screen's plane; NaN with no gaze."""
    distances_mm = mapping.distances_mm(eyes_mm(columns))
    known_mm = distances_mm[np.isfinite(distances_mm)]
    return float(np.median(known_mm)) if len(known_mm) else math.nan
