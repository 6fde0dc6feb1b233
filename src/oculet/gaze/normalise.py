"""Perspective normalisation: the view of a virtual camera that faces the eyes from a fixed distance, without roll."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.gaze.head import Head
from oculet.geometry.camera import Camera
from oculet.geometry.directions import Floats, angles_from_direction

# A face crop is centred this far below the eyes, so that it holds the brows and the chin.
FACE_DROP_MM = 25.0
# Bilinear sampling aliases once a crop pixel spans about two image pixels.
MAX_SUPERSAMPLING = 4
MAX_CROP_PX = 1024
CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


@dataclass(frozen=True)
class CropSpec:
    """What a network looks at: each `eye` alone, both `eyes` in one strip, or the `face`."""

    kind: Literal["eye", "eyes", "face"]
    width_px: int
    height_px: int
    mm_per_px: float
    colour: bool = False

    def __post_init__(self) -> None:
        sides_fit = all(1 <= side <= MAX_CROP_PX for side in (self.width_px, self.height_px))
        if not (self.kind in ("eye", "eyes", "face") and sides_fit and 0 < self.mm_per_px < math.inf):
            raise OculetError(f"a crop is an eye, eyes or a face, of 1 to {MAX_CROP_PX} px a side, not {self}")


class Crops(NamedTuple):
    """One row for each crop. For `eye` crops: the subject's right eye, mirrored, then the left eye."""

    images: NDArray[np.uint8]
    """Crop, row, column, channel."""
    rotations: Floats
    """Camera axes to each crop's axes, mirroring included. Directions are only rotated, never scaled."""
    origins_mm: Floats
    """Where each crop's gaze ray starts, in camera axes."""
    head: NDArray[np.float32]
    """The head's pitch and yaw in each crop's axes, in radians, and a 1 that says they are known."""

    def label_rad(self, direction: Floats) -> Floats:
        """Pitch and yaw in each crop's axes, of one direction in camera axes or of one for each crop."""
        return np.column_stack(angles_from_direction((self.rotations @ direction[..., None])[..., 0]))


def normalise(image: NDArray[np.uint8], camera: Camera, head: Head, spec: CropSpec) -> Crops:
    """Cut a network's input from a grey or RGB image. What lies outside the image is black."""
    across, down, back = head.rotation.T
    origins_mm = head.eyes_mm if spec.kind == "eye" else head.centre_mm[None]
    centres_mm = origins_mm + FACE_DROP_MM * down if spec.kind == "face" else origins_mm
    rotations = np.array([facing(centre, across.tolist()) for centre in centres_mm.tolist()])
    if spec.kind == "eye":
        rotations[0, 0] *= -1
    corners_mm = CORNERS * (spec.width_px * spec.mm_per_px, spec.height_px * spec.mm_per_px)
    quads_px = camera.project(centres_mm[:, None] + corners_mm @ rotations[:, :2]).astype(np.float32)
    images = np.empty((len(quads_px), spec.height_px, spec.width_px, 3 if spec.colour else 1), np.uint8)
    for crop, quad_px in zip(images, quads_px, strict=True):
        crop[:] = _cut(image, quad_px, spec)
    head_rad = [(math.atan2(y, math.hypot(x, z)), math.atan2(x, z), 1) for x, y, z in (rotations @ back).tolist()]
    return Crops(images, rotations, origins_mm, np.array(head_rad, np.float32))


def facing(centre_mm: list[float], across: list[float]) -> list[list[float]]:
    """Axes with z towards the centre and x as near as can be to the head's. Plain floats beat NumPy at this size."""
    distance_mm = math.hypot(*centre_mm)
    zx, zy, zz = z = [value / distance_mm for value in centre_mm]
    along = zx * across[0] + zy * across[1] + zz * across[2]
    length = math.sqrt(max(1 - along * along, 1e-12))
    xx, xy, xz = x = [(a - along * b) / length for a, b in zip(across, z, strict=True)]
    return [x, [zy * xz - zz * xy, zz * xx - zx * xz, zx * xy - zy * xx], z]


def _cut(image: NDArray[np.uint8], quad_px: NDArray[np.float32], spec: CropSpec) -> NDArray[np.uint8]:
    shrink = math.dist(*quad_px[:2].tolist()) / spec.width_px
    samples = min(max(round(shrink), 1), MAX_SUPERSAMPLING)
    size = (spec.width_px * samples, spec.height_px * samples)
    warp = cv2.getPerspectiveTransform(((CORNERS + 0.5) * size - 0.5).astype(np.float32), quad_px)
    crop = cv2.warpPerspective(image, warp, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    if crop.ndim == 3 and not spec.colour:
        crop = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    if samples > 1:
        crop = cv2.resize(crop, (spec.width_px, spec.height_px), interpolation=cv2.INTER_AREA)
    return np.asarray(np.atleast_3d(crop), np.uint8)
