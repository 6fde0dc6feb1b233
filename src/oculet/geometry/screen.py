"""A screen's size, and where the camera is beside it.

Screen axes are in mm from the screen's top centre: x to the viewer's right, y down, z away from the viewer.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from oculet.errors import OculetError
from oculet.geometry.directions import Floats

MAX_SIZE_PX = 100_000
SIZE_RANGE_MM = (30, 20_000)
# A 4:3 picture stretched over a 21:9 panel has pixels 1.75 times as wide as they are tall.
MAX_PIXEL_ASPECT = 1.8


@dataclass(frozen=True)
class Screen:
    """The visible area of a display, in the pixels that targets are given in and in millimetres."""

    width_px: int
    height_px: int
    width_mm: float
    height_mm: float

    def __post_init__(self) -> None:
        for name in ("width_px", "height_px", "width_mm", "height_mm"):
            value: object = getattr(self, name)
            low, high = (1, MAX_SIZE_PX) if name.endswith("px") else SIZE_RANGE_MM
            if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
                raise OculetError(f"the screen's {name} must be a number from {low} to {high}, not {value!r:.40}")
            object.__setattr__(self, name, round(float(value)) if name.endswith("px") else float(value))
        across, down = self.mm_per_px
        if not 1 / MAX_PIXEL_ASPECT < across / down < MAX_PIXEL_ASPECT:
            raise OculetError(f"a screen cannot be {self}: the shapes differ; are width and height swapped?")

    def __str__(self) -> str:
        return f"{self.width_px}x{self.height_px} px, {self.width_mm:g}x{self.height_mm:g} mm"

    @property
    def mm_per_px(self) -> tuple[float, float]:
        return self.width_mm / self.width_px, self.height_mm / self.height_px

    @property
    def centre_px(self) -> tuple[float, float]:
        return self.width_px / 2, self.height_px / 2

    @property
    def diagonal_px(self) -> float:
        return math.hypot(self.width_px, self.height_px)

    def to_mm(self, points_px: ArrayLike) -> Floats:
        """Points (..., 2) in pixels from the top left, as mm from the top centre."""
        return np.asarray((np.asarray(points_px, np.float64) - (self.width_px / 2, 0)) * self.mm_per_px)

    def to_px(self, points_mm: ArrayLike) -> Floats:
        return np.asarray(np.asarray(points_mm, np.float64) / self.mm_per_px + (self.width_px / 2, 0))

    def to_deg(self, points_px: ArrayLike, distance_mm: ArrayLike) -> Floats:
        """Fick azimuth and elevation (..., 2), right and down, for an eye in front of the screen's centre."""
        centred_mm = (np.asarray(points_px, np.float64) - self.centre_px) * self.mm_per_px
        x, y = centred_mm[..., 0], centred_mm[..., 1]
        angles_rad = [np.arctan2(x, distance_mm), np.arctan2(y, np.hypot(distance_mm, x))]
        return np.asarray(np.degrees(np.stack(angles_rad, axis=-1)))


@dataclass(frozen=True)
class CameraPose:
    """The camera's place in screen axes, and how it is turned from looking straight out of the screen.

    Pitch tips it up, yaw turns it to the viewer's right, and roll turns it clockwise as the viewer sees it.
    """

    x_mm: float = 0.0
    y_mm: float = 0.0
    z_mm: float = 0.0
    pitch_deg: float = 0.0
    yaw_deg: float = 0.0
    roll_deg: float = 0.0

    @property
    def position_mm(self) -> Floats:
        return np.array([self.x_mm, self.y_mm, self.z_mm], np.float64)

    @property
    def rotation(self) -> Floats:
        """Turns camera axes into screen axes."""
        return camera_rotation(*np.radians([self.pitch_deg, self.yaw_deg, self.roll_deg]))

    def to_screen_axes(self, points_mm: ArrayLike) -> Floats:
        return np.asarray(points_mm, np.float64) @ self.rotation.T + self.position_mm

    def to_camera_axes(self, points_mm: ArrayLike) -> Floats:
        return (np.asarray(points_mm, np.float64) - self.position_mm) @ self.rotation


def camera_rotation(pitch_rad: ArrayLike, yaw_rad: ArrayLike, roll_rad: ArrayLike) -> Floats:
    """The rotations (..., 3, 3) of `CameraPose`, for arrays of angles."""
    angles = np.array(np.broadcast_arrays(pitch_rad, yaw_rad, roll_rad), np.float64)
    (cp, cy, cr), (sp, sy, sr) = np.cos(angles), np.sin(angles)
    rows = [
        [-cy * cr - sy * sp * sr, -cy * sr + sy * sp * cr, sy * cp],
        [-cp * sr, cp * cr, -sp],
        [-sy * cr + cy * sp * sr, -sy * sr - cy * sp * cr, -cy * cp],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def on_plane(points_mm: ArrayLike) -> Floats:
    """Points (..., 2) of the screen as vectors in screen axes."""
    points = np.asarray(points_mm, np.float64)
    return np.concatenate([points, np.zeros_like(points[..., :1])], axis=-1)
