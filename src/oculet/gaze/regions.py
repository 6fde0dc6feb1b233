"""Square, tilted regions of an image: where the face mesh looks."""

import math
from typing import NamedTuple, Self

import numpy as np

from oculet.gaze.landmarks import EYE_CORNERS
from oculet.geometry.directions import Floats

# The mesh was trained on crops this much larger than the face, with the eye line level.
MARGIN = 1.5


class Region(NamedTuple):
    x_px: float
    y_px: float
    side_px: float
    roll_rad: float = 0.0

    @classmethod
    def around_box(cls, x_px: float, y_px: float, width_px: float, height_px: float) -> Self:
        return cls(x_px + width_px / 2, y_px + height_px / 2, MARGIN * max(width_px, height_px))

    @classmethod
    def around_landmarks(cls, landmarks_px: Floats) -> Self:
        across_x, across_y = (landmarks_px[EYE_CORNERS[1, 0], :2] - landmarks_px[EYE_CORNERS[0, 0], :2]).tolist()
        roll_rad = math.atan2(across_y, across_x)
        cos, sin = math.cos(roll_rad), math.sin(roll_rad)
        level = np.array([[cos, sin, 0], [-sin, cos, 0]]) @ landmarks_px.T
        (left, top), (right, bottom) = level.min(axis=1).tolist(), level.max(axis=1).tolist()
        x, y = (left + right) / 2, (top + bottom) / 2
        return cls(cos * x - sin * y, sin * x + cos * y, MARGIN * max(right - left, bottom - top), roll_rad)

    def from_crop(self, crop_px: int) -> Floats:
        """The affine map from the pixels of a square crop of this region to the image's."""
        step = self.side_px / crop_px
        cos, sin, middle = step * math.cos(self.roll_rad), step * math.sin(self.roll_rad), (crop_px - 1) / 2
        return np.array([[cos, -sin, self.x_px - middle * (cos - sin)], [sin, cos, self.y_px - middle * (sin + cos)]])

    def offset(self, other: "Region") -> float:
        """How far apart two regions' centres are, in sides of the larger."""
        return math.hypot(self.x_px - other.x_px, self.y_px - other.y_px) / max(self.side_px, other.side_px)

    def holds_same_face(self, other: "Region") -> bool:
        # A face is about half as wide as its region, so two faces cheek to cheek are 0.5 apart.
        return self.offset(other) < 0.3
