"""Google's face mesh on one region of an image."""

from typing import NamedTuple

import cv2
import numpy as np

from oculet.gaze.regions import Region
from oculet.geometry.directions import Floats
from oculet.images import Image
from oculet.runtime import SHIPPED, Model

INPUT_PX = 192


class MeshFit(NamedTuple):
    landmarks_px: Floats
    """468 points: x and y in the image, and depth in the same pixels."""
    logit: float
    """Above zero where there seems to be a face."""


class Mesh:
    def __init__(self) -> None:
        self.model = Model.load(SHIPPED / "face" / "mesh.onnx", "face-mesh")
        self._bound = self.model.bind(np.zeros((1, INPUT_PX, INPUT_PX, 3), np.uint8))

    def fit(self, image: Image, region: Region) -> MeshFit:
        warp = region.from_crop(INPUT_PX)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(image, warp, (INPUT_PX, INPUT_PX), self._bound.inputs[0][0], flags, cv2.BORDER_REPLICATE)
        landmarks, logit = self._bound.run()
        to_image = np.diag([0, 0, region.side_px / INPUT_PX])
        to_image[:2, :2] = warp[:, :2].T
        # The mesh puts (0, 0) at the corner of the first pixel, not at its centre.
        landmarks_px = (landmarks.reshape(-1, 3) - 0.5) @ to_image + (warp[0, 2], warp[1, 2], 0)
        return MeshFit(landmarks_px, float(logit[0, 0]))
