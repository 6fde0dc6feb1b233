"""A reading's visible area and mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.pupil.crop import CROP_PX, MAP_PX
from oculet.pupil.masks import refine
from oculet.pupil.segmenter import Reading


def visible_part(reading: Reading, closing_px: int, median_px: int) -> tuple[float, NDArray[np.float32]]:
    """The area after Ko's clean-up, and a map over the reading's window that is positive on that area."""
    area_px2, field = reading.area_px2, reading.logits
    if before := reading.drawn:
        after = reading.window.ellipse_in(reading.ellipse, MAP_PX)
        scale = (after.area_px2 / before.area_px2) ** 0.5
        matrix = np.array([[scale, 0, after.x_px - scale * before.x_px], [0, scale, after.y_px - scale * before.y_px]])
        field = np.asarray(cv2.warpAffine(field, matrix, (MAP_PX, MAP_PX), borderMode=cv2.BORDER_REPLICATE), np.float32)
    if reading.crop is not None and (closing_px or median_px):
        field, gained = refine(field, reading.crop, closing_px, median_px)
        area_px2 = max(area_px2 + gained * (reading.window.side_px / CROP_PX) ** 2, 0.0)
    return area_px2, field
