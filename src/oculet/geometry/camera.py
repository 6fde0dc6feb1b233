"""A pinhole camera with OpenCV's lens distortion. Axes: x right, y down, z forward."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oculet.errors import OculetError
from oculet.geometry.directions import Floats

# Across the diagonal, as makers state it. Webcams run from about 55 to 80 degrees.
DEFAULT_FOV_DEG = 65.0
FOV_RANGE_DEG = (5.0, 150.0)
UNDISTORT_STEPS = 8


def check_fov(fov_deg: float) -> None:
    low, high = FOV_RANGE_DEG
    if not low <= fov_deg <= high:
        raise OculetError(f"The field of view must be {low:g} to {high:g} degrees across the diagonal, not {fov_deg}.")


@dataclass(frozen=True)
class Camera:
    width_px: int
    height_px: int
    fx_px: float
    fy_px: float
    cx_px: float
    cy_px: float
    distortion: tuple[float, ...] = ()
    """Empty, or k1, k2, p1, p2, k3, k4, k5, k6."""

    @classmethod
    def from_fov(cls, width_px: int, height_px: int, fov_deg: float = DEFAULT_FOV_DEG) -> Self:
        """An ideal camera whose field of view across the diagonal is `fov_deg`."""
        check_fov(fov_deg)
        focal_px = math.hypot(width_px, height_px) / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(width_px, height_px, focal_px, focal_px, (width_px - 1) / 2, (height_px - 1) / 2)

    def resized(self, width_px: int, height_px: int) -> Self:
        """The same view at another resolution. Another shape means an unknown crop, and is refused."""
        across, down = width_px / self.width_px, height_px / self.height_px
        if not math.isclose(across, down, rel_tol=0.01):
            raise OculetError(
                f"The camera was calibrated at {self.width_px}x{self.height_px}, but the frames are "
                f"{width_px}x{height_px}, which is another shape. Calibrate it at this size, or give a field of view."
            )
        return replace(
            self,
            width_px=width_px,
            height_px=height_px,
            fx_px=self.fx_px * across,
            fy_px=self.fy_px * down,
            cx_px=(self.cx_px + 0.5) * across - 0.5,
            cy_px=(self.cy_px + 0.5) * down - 0.5,
        )

    def project(self, points_mm: Floats) -> Floats:
        """Pixels (..., 2) of points (..., 3) in front of the camera."""
        plane = points_mm[..., :2] / points_mm[..., 2:]
        if self.distortion:
            gain, shift = self._lens(plane)
            plane = plane * gain + shift
        return plane * (self.fx_px, self.fy_px) + (self.cx_px, self.cy_px)

    def rays(self, points_px: Floats) -> Floats:
        """The points (..., 3) at z = 1 that pixels (..., 2) see."""
        # Stored axis by axis, which is several times faster for many points.
        rays = np.empty((*points_px.shape[:-1], 3), order="F")
        rays[..., 0] = (points_px[..., 0] - self.cx_px) / self.fx_px
        rays[..., 1] = (points_px[..., 1] - self.cy_px) / self.fy_px
        rays[..., 2] = 1
        if self.distortion:
            plane = seen = rays[..., :2]
            for _ in range(UNDISTORT_STEPS):
                gain, shift = self._lens(plane)
                plane = (seen - shift) / gain
            rays[..., :2] = plane
        return rays

    def _lens(self, plane: Floats) -> tuple[Floats, Floats]:
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        x, y = plane[..., :1], plane[..., 1:]
        r2 = x * x + y * y
        gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return gain, 2 * (p2 * x + p1 * y) * plane + r2 * (p2, p1)
