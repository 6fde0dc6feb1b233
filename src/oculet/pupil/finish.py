"""From an accepted reading to its final ellipse, visible area and mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.pupil.crop import CROP_PX, MAP_PX
from oculet.pupil.edge import EdgeFitter, prior_spread
from oculet.pupil.masks import refine
from oculet.pupil.segmenter import Reading
from oculet.runtime import Model


class Finisher:
    def __init__(self, edge: Model | None, closing_px: int, median_px: int, *, masks: bool) -> None:
        self._fitter = None if edge is None else EdgeFitter(edge)
        self._radii_px = closing_px, median_px
        self._cleans = any(self._radii_px)
        self._needs_field = masks or self._cleans

    def finish(self, reading: Reading) -> tuple[Ellipse, float, NDArray[np.float32]]:
        """The ellipse, the visible area, and a map over the reading's window that is positive on that area."""
        window, ellipse, area_px2, _, _, expected_iou, field, crop = reading
        if crop is None:
            return ellipse, area_px2, field
        if self._fitter is not None:
            rough = ellipse
            ellipse = self._fitter.fit(crop, window.ellipse_in(rough, CROP_PX), prior_spread(expected_iou))
            ellipse = window.ellipse_out(ellipse, CROP_PX)
            area_px2 = reading.visible_share * ellipse.area_px2
            if self._needs_field:
                field = _moved(field, window.ellipse_in(rough, MAP_PX), window.ellipse_in(ellipse, MAP_PX))
        if self._cleans:
            field, gained = refine(field, crop, *self._radii_px)
            area_px2 = max(area_px2 + gained * (window.side_px / CROP_PX) ** 2, 0.0)
        return ellipse, min(area_px2, ellipse.area_px2), field


def _moved(field: NDArray[np.float32], before: Ellipse, after: Ellipse) -> NDArray[np.float32]:
    """The map, shifted and scaled as the ellipse was."""
    scale = (after.area_px2 / before.area_px2) ** 0.5
    matrix = np.array([[scale, 0, after.x_px - scale * before.x_px], [0, scale, after.y_px - scale * before.y_px]])
    return np.asarray(cv2.warpAffine(field, matrix, (MAP_PX, MAP_PX), borderMode=cv2.BORDER_REPLICATE), np.float32)
