"""Derives the metric mean face, `models/face-shape.csv`, from the face mesh's own output on frontal portraits.

    python -m build_support.face_shape DATA/train/london-faces

The result is committed, so a build does not run this. It needs an installed oculet.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from oculet.gaze.face import FaceModels
from oculet.gaze.head import fit_similarity, fitting_weights, lift
from oculet.gaze.landmarks import EYE_CORNERS, EYE_OUTLINES
from oculet.gaze.regions import Region
from oculet.geometry.camera import Camera
from oculet.geometry.directions import Floats
from oculet.runtime import SHIPPED
from oculet.sources.stills import read_image

PUPIL_DISTANCE_MM = 63.0
PORTRAIT_FOV_DEG = 12.0
SHRINK = 0.4
INNER_LIPS = [13, 14]
BROWS = [70, 63, 105, 66, 107, 300, 293, 334, 296, 336]


def portrait_shapes(folder: Path) -> list[Floats]:
    """Each portrait and its mirror image, in mm, about the point between the eyes."""
    models, shapes = FaceModels(), []
    for name, template_px in json.loads((folder / "landmarks.json").read_text()).items():
        if name.startswith("composite"):
            continue
        image = cv2.resize(read_image(folder / name), None, fx=SHRINK, fy=SHRINK, interpolation=cv2.INTER_AREA)
        camera = Camera.from_fov(image.shape[1], image.shape[0], PORTRAIT_FOV_DEG)
        mm_per_px = PUPIL_DISTANCE_MM / (SHRINK * np.linalg.norm(np.subtract(*template_px[:2])))
        for view in (image, cv2.flip(image, 1)):
            region = Region.around_box(0, 0, camera.width_px, camera.height_px)
            region = region._replace(side_px=camera.height_px)
            for _ in range(3):
                landmarks_px = models.mesh.fit(np.asarray(view, np.uint8), region).landmarks_px
                region = Region.around_landmarks(landmarks_px)
            points = lift(landmarks_px, camera) * camera.fx_px * mm_per_px
            shapes.append(points - points[EYE_CORNERS].mean(axis=(0, 1)))
    return shapes


def rigidity(shape_mm: Floats) -> Floats:
    """Weights that keep speech, blinks, frowns and gaze out of the head pose."""

    def near(points: ArrayLike, reach_mm: float) -> NDArray[np.bool_]:
        distances_mm = np.linalg.norm(shape_mm[:, None, :2] - shape_mm[np.ravel(points), :2], axis=2)
        return np.asarray(distances_mm.min(axis=1) < reach_mm)

    weights = np.where(shape_mm[:, 1] < shape_mm[INNER_LIPS[0], 1] - 15, 1.0, 0.1)
    weights[near(BROWS, 10) | near(EYE_OUTLINES, 8)] = 0.1
    weights[near(INNER_LIPS, 32) & (weights < 1)] = 0
    weights[EYE_OUTLINES] = 0
    weights[EYE_CORNERS] = 1
    return weights


def main(folder: Path) -> None:
    shapes = portrait_shapes(folder)
    mean_mm = np.mean(shapes, axis=0)
    fitting = fitting_weights(mean_mm, np.ones(len(mean_mm)))
    mean_mm = np.mean([shape @ fit_similarity(shape.T @ fitting)[0] for shape in shapes], axis=0)
    table = np.column_stack([mean_mm, rigidity(mean_mm)])
    np.savetxt(SHIPPED / "face-shape.csv", table, "%.2f", ",", header="x_mm,y_mm,z_mm,weight", comments="")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
