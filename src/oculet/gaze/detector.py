"""Google's short-range face detector, on a whole image or on tiles of it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from oculet.gaze.regions import MARGIN, Region
from oculet.images import Image
from oculet.runtime import SHIPPED, Model

INPUT_PX = 128
# Each box is given relative to the centre of a cell: 16x16 cells with 2 boxes each, then 8x8 with 6.
ANCHORS_PX = np.vstack(
    [
        np.repeat((np.indices((cells, cells)).T.reshape(-1, 2) + 0.5) * INPUT_PX / cells, boxes, axis=0)
        for cells, boxes in ((16, 2), (8, 6))
    ]
)
MIN_LOGIT = 0.0
# The detector finds faces down to about a tenth of a tile. Smaller tiles would only add faces too small for gaze.
MIN_TILE_PX = 300


class Tile(NamedTuple):
    """A square of the image, from its top left corner. It may reach past the image."""

    x_px: int
    y_px: int
    side_px: int

    @classmethod
    def around(cls, region: Region) -> "Tile":
        return cls(
            round(region.x_px - 1.5 * region.side_px),
            round(region.y_px - 1.5 * region.side_px),
            round(3 * region.side_px),
        )


class Detection(NamedTuple):
    region: Region
    score: float


def zooms(width_px: int, height_px: int) -> list[float]:
    """The scales to search at, likeliest first. Below 1, for a face that overflows the frame."""
    return [1, *(zoom for zoom in (2, 4, 8) if max(width_px, height_px) / zoom >= MIN_TILE_PX), 0.6]


def tiles(width_px: int, height_px: int, zoom: float = 1) -> list[Tile]:
    """Overlapping squares that cover an image, `zoom` times smaller than its longer side, the central ones first."""
    side_px = math.ceil(max(width_px, height_px) / zoom)

    def starts(length_px: int) -> list[int]:
        spare_px = length_px - side_px
        if spare_px <= 0:
            return [spare_px // 2]
        return [round(start) for start in np.linspace(0, spare_px, 1 + math.ceil(spare_px / (0.75 * side_px)))]

    found = [Tile(x, y, side_px) for y in starts(height_px) for x in starts(width_px)]
    return sorted(found, key=lambda t: math.hypot(2 * t.x_px + side_px - width_px, 2 * t.y_px + side_px - height_px))


class Detector:
    def __init__(self) -> None:
        self.model = Model.load(SHIPPED / "face" / "detector.onnx", "face-detector")
        self._bound = self.model.bind(np.zeros((1, INPUT_PX, INPUT_PX, 3), np.uint8))

    def detect(self, image: Image, tile: Tile) -> list[Detection]:
        """The faces in one tile of an RGB image, the surest first."""
        step = tile.side_px / INPUT_PX
        # Sampling at twice the size and halving it averages 16 pixels, at a cost that is the same for any image.
        half = step / 2
        warp = np.array([[half, 0, tile.x_px + (half - 1) / 2], [0, half, tile.y_px + (half - 1) / 2]])
        large = cv2.warpAffine(image, warp, (2 * INPUT_PX,) * 2, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        cv2.resize(large, (INPUT_PX,) * 2, self._bound.inputs[0][0], interpolation=cv2.INTER_AREA)
        boxes, logits = self._bound.run()
        left = np.flatnonzero(logits[:, 0] > MIN_LOGIT)
        left = left[np.argsort(-logits[left, 0])]
        detections = []
        while left.size:
            centres = boxes[left, :2] + ANCHORS_PX[left]
            same = np.linalg.norm(centres - centres[0], axis=1) <= 0.5 * abs(boxes[left[0], 2])
            scores = 1 / (1 + np.exp(-logits[left[same], 0]))
            x, y = np.average(centres[same], axis=0, weights=scores) * step + tile[:2] - 0.5
            size, _, right_x, right_y, left_x, left_y = np.average(boxes[left[same], 2:8], axis=0, weights=scores)
            roll_rad = math.atan2(left_y - right_y, left_x - right_x)
            region = Region(float(x), float(y), MARGIN * float(size) * step, roll_rad)
            detections.append(Detection(region, float(scores[0])))
            left = left[~same]
        return detections
