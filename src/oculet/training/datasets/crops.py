"""Network inputs with true gaze, cut from sittings by the tracker's own face mesh and normalisation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.gaze.camera_file import read_camera_file
from oculet.gaze.face import FaceModels
from oculet.gaze.head import Head
from oculet.gaze.network import EyeNetwork
from oculet.gaze.normalise import CropSpec, normalise
from oculet.geometry.camera import DEFAULT_FOV_DEG, Camera
from oculet.images import Image
from oculet.progress import with_progress
from oculet.training.datasets.sitting import Sitting

# The six inputs of Gudi, Li and van Gemert's Figure 3. The paper gives their pixels but not their extent.
INPUTS = {
    "eye-30x18": CropSpec("eye", 30, 18, 1.5, colour=True),
    "eye-60x32": CropSpec("eye", 60, 32, 0.75, colour=True),
    "eyes-90x30": CropSpec("eyes", 90, 30, 1.3, colour=True),
    "eyes-180x60": CropSpec("eyes", 180, 60, 0.65, colour=True),
    "face-112": CropSpec("face", 112, 112, 1.6, colour=True),
    "face-224": CropSpec("face", 224, 224, 0.8, colour=True),
}


@dataclass(frozen=True)
class CropSet:
    """`images`, `head` and `gaze_rad` start with the axes (frame, crop); the names have one entry a frame."""

    images: NDArray[np.uint8]
    head: NDArray[np.float32]
    gaze_rad: NDArray[np.float32]
    sittings: NDArray[np.str_]
    subjects: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.images)

    def only(self, rows: NDArray[Any]) -> Self:
        return type(self)(**{name: array[rows] for name, array in vars(self).items()})


def cut_crops(sittings: Sequence[Sitting], specs: Sequence[CropSpec]) -> list[CropSet]:
    """One set for each spec, all from the same frames: those in which the mesh finds a face."""
    if unplaced := [one.name for one in sittings if np.isnan(one.targets_mm).any()]:
        raise OculetError(f"{unplaced[0]} does not say what its screen is; give --screen and --screen-mm")
    models, rows = FaceModels(), []
    for sitting in with_progress(sittings, "Cutting crops", len(sittings)):
        for row, image, camera, head in _faces(sitting, models):
            # The data set's own eye position, where it has one, sets the direction.
            target_mm = sitting.targets_mm[row] - np.nan_to_num(sitting.eyes_mm[row] - head.centre_mm)
            cuts = [normalise(image, camera, head, spec) for spec in specs]
            labels = [cut.label_rad(target_mm - cut.origins_mm).astype(np.float32) for cut in cuts]
            rows.append(
                [(c.images, c.head, gaze, sitting.name, sitting.subject) for c, gaze in zip(cuts, labels, strict=True)]
            )
    if not rows:
        raise OculetError("no labelled frame shows a face with open eyes")
    return [CropSet(*map(np.array, zip(*of_spec, strict=True))) for of_spec in zip(*rows, strict=True)]


def _faces(sitting: Sitting, models: FaceModels) -> Iterator[tuple[int, Image, Camera, Head]]:
    # The public sets leave blinks out or mark them; a calibration recording does not.
    judge = EyeNetwork() if sitting.camera_place_assumed else None
    fov_deg = DEFAULT_FOV_DEG if sitting.fov_deg is None else sitting.fov_deg
    lens = sitting.camera if isinstance(sitting.camera, Camera | None) else read_camera_file(sitting.camera)
    for row, frame in enumerate(sitting.footage.frames(sitting.frames.tolist(), grey=False)):
        image = np.ascontiguousarray(frame.image[:, ::-1]) if sitting.mirrored else frame.image
        size_px = image.shape[1], image.shape[0]
        camera = lens.resized(*size_px) if lens else Camera.from_fov(*size_px, fov_deg)
        if (face := models.find(image, camera)) is None:
            continue
        readings = judge.read(normalise(image, camera, face.head, judge.spec)) if judge else []
        if all(max(eye.closed, eye.hidden) < 0.5 for eye in readings):
            yield row, image, camera, face.head
