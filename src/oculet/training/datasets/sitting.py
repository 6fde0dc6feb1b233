"""One person in front of one camera, looking at known targets."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.geometry.camera import Camera
from oculet.geometry.directions import Floats
from oculet.geometry.screen import Screen, on_plane
from oculet.training.datasets.footage import Footage

_ROWS = ("frames", "targets_px", "targets_mm", "eyes_mm")


@dataclass(frozen=True)
class Sitting:
    """Arrays have a row for each labelled frame, in order, and hold NaN where the data set does not say.

    `targets_mm`, and `eyes_mm` for the point between the eyes, are in camera axes.
    """

    name: str
    subject: str
    footage: Footage
    stills: bool
    frames: NDArray[np.int64]
    targets_px: Floats
    targets_mm: Floats
    eyes_mm: Floats
    screen: Screen | None = None
    camera: Camera | PathLike | None = None
    fov_deg: float | None = None
    mirrored: bool = False
    moving_target: bool = False
    still_head: bool = False
    camera_place_assumed: bool = False

    def only(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROWS})

    def seen_by(self, camera_file: PathLike | None, fov_deg: float | None, mirrored: bool) -> Self:
        """With what the user knows about the camera, in place of what the data set says."""
        if camera_file is not None and fov_deg is not None:
            raise OculetError("give a camera file or a field of view, not both")
        if camera_file is None and fov_deg is None:
            return replace(self, mirrored=mirrored)
        return replace(self, camera=camera_file, fov_deg=fov_deg, mirrored=mirrored)

    def thinned(self, most: int | None) -> Self:
        """At most so many frames, evenly spaced."""
        count = len(self.frames)
        return self if most is None or count <= most else self.only(np.arange(most) * count // most)

    def in_screen_axes(self, points_mm: Floats) -> Floats:
        """Points in camera axes, from the screen's top centre, by the pose that the targets reveal."""
        if self.screen is None:
            raise OculetError(f"{self.name} has no screen")
        shown_mm = on_plane(self.screen.to_mm(self.targets_px))
        seen_centre, shown_centre = self.targets_mm.mean(axis=0), shown_mm.mean(axis=0)
        left, _, right = np.linalg.svd((self.targets_mm - seen_centre).T @ (shown_mm - shown_centre))
        left[:, 2] *= np.linalg.det(left @ right)
        return np.asarray((points_mm - seen_centre) @ left @ right + shown_centre)

    @property
    def camera_at_mm(self) -> tuple[float, float] | None:
        """The camera's place beside the screen, if the data set measured it."""
        if self.camera_place_assumed:
            return None
        x_mm, y_mm, _ = self.in_screen_axes(np.zeros(3)).tolist()
        return x_mm, y_mm
