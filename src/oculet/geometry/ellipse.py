"""Ellipses in image coordinates: x right, y down, (0, 0) at the centre of the top-left pixel."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Ellipse(NamedTuple):
    """Full axes, and the major axis's angle from +x towards +y in [0, 180)."""

    x_px: float
    y_px: float
    major_px: float
    minor_px: float
    angle_deg: float

    @classmethod
    def from_moments(cls, x_px: float, y_px: float, xx: float, xy: float, yy: float) -> Self:
        """The filled ellipse with this centroid and these central second moments."""
        mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        # The second modulo catches a tiny negative angle, which the first rounds up to 180.
        angle_deg = math.degrees(math.atan2(2 * xy, xx - yy) / 2) % 180 % 180
        return cls(x_px, y_px, 4 * math.sqrt(mean + spread), 4 * math.sqrt(max(mean - spread, 0)), angle_deg)

    @classmethod
    def from_mask(cls, mask: NDArray[np.generic]) -> Self | None:
        """The ellipse with the same moments as a mask's non-zero pixels, or None if there are none."""
        y, x = np.nonzero(mask)
        if not len(x):
            return None
        (xx, xy), (_, yy) = np.cov(x, y, bias=True).tolist()
        own = 1 / 12  # a pixel is a square, with a spread of its own
        return cls.from_moments(float(x.mean()), float(y.mean()), xx + own, xy, yy + own)

    @property
    def area_px2(self) -> float:
        return math.pi / 4 * self.major_px * self.minor_px

    @property
    def moments(self) -> tuple[float, float, float]:
        """Central second moments: xx, xy, yy."""
        along, across = (self.major_px / 4) ** 2, (self.minor_px / 4) ** 2
        cos, sin = math.cos(math.radians(self.angle_deg)), math.sin(math.radians(self.angle_deg))
        return along * cos**2 + across * sin**2, (along - across) * cos * sin, along * sin**2 + across * cos**2

    def distance_px(self, x_px: NDArray[np.float32], y_px: NDArray[np.float32]) -> NDArray[np.float32]:
        """Signed distance from the outline, positive inside; exact to first order near the outline."""
        cos, sin = math.cos(math.radians(self.angle_deg)), math.sin(math.radians(self.angle_deg))
        a, b = max(self.major_px / 2, 1e-3), max(self.minor_px / 2, 1e-3)
        dx, dy = x_px - np.float32(self.x_px), y_px - np.float32(self.y_px)
        along = np.square(dx * np.float32(cos / a) + dy * np.float32(sin / a)) + np.float32(1e-9)
        across = np.square(dy * np.float32(cos / b) - dx * np.float32(sin / b))
        radius = np.sqrt(along + across)
        slope = np.sqrt(along * np.float32(a**-2) + across * np.float32(b**-2))
        return np.asarray((1 - radius) * radius / slope, np.float32)

    def coverage(self, shape: tuple[int, int]) -> NDArray[np.float32]:
        """The share of each pixel of a (height, width) image that lies inside."""
        y, x = np.arange(shape[0], dtype=np.float32), np.arange(shape[1], dtype=np.float32)
        return np.asarray((self.distance_px(x, y[:, None]) + 0.5).clip(0, 1), np.float32)

    def iou(self, other: "Ellipse") -> float:
        """Intersection over union, summed over 256 horizontal chords of this ellipse."""
        if not (self.area_px2 > 0 and other.area_px2 > 0):
            return 0.0
        height_px = 4 * math.sqrt(self.moments[2])
        y_px = self.y_px + height_px * ((np.arange(256) + 0.5) / 256 - 0.5)
        (left, right), (other_left, other_right) = self._chords(y_px), other._chords(y_px)
        shared = (np.minimum(right, other_right) - np.maximum(left, other_left)).clip(0).sum()
        both = float(shared / (right - left).sum()) * self.area_px2
        return both / (self.area_px2 + other.area_px2 - both)

    def _chords(self, y_px: NDArray[np.floating]) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        xx, xy, yy = self.moments
        dy = y_px - self.y_px
        middle = self.x_px + dy * xy / yy
        half = np.sqrt(((xx - xy**2 / yy) * (4 - dy**2 / yy)).clip(0))
        return middle - half, middle + half
