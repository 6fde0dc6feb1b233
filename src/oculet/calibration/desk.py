"""What the user knows about the desk."""

from dataclasses import dataclass

import numpy as np

from oculet.errors import OculetError
from oculet.geometry.screen import Screen

DISTANCE_RANGE_MM = (150, 5000)
MAX_CAMERA_OFFSET_MM = 5000
# A built-in or clipped-on camera sits about this far outside the picture.
BEZEL_MM = 8.0


@dataclass(frozen=True)
class Desk:
    """`camera_at_mm` is right and down from the screen's top centre, as the viewer sees it."""

    screen: Screen
    distance_mm: float | None = None
    camera_at_mm: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.screen, Screen):
            raise OculetError("give the screen as oculet.Screen(width_px, height_px, width_mm, height_mm)")
        nearest_mm, furthest_mm = DISTANCE_RANGE_MM
        if self.distance_mm is not None and not nearest_mm <= self.distance_mm <= furthest_mm:
            raise OculetError(
                f"the viewing distance must be from {nearest_mm} to {furthest_mm} mm, not {self.distance_mm:g}"
            )
        place = self.camera_at_mm
        if place is not None and not (np.shape(place) == (2,) and (np.abs(place) <= MAX_CAMERA_OFFSET_MM).all()):
            raise OculetError(f"the camera's place must be x and y, within {MAX_CAMERA_OFFSET_MM} mm of the screen")

    @property
    def likely_camera_mm(self) -> tuple[float, float]:
        if self.camera_at_mm is None:
            return 0.0, -BEZEL_MM
        return float(self.camera_at_mm[0]), float(self.camera_at_mm[1])
