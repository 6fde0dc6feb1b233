"""Spreads the search for a face over frames, so that an empty scene costs little."""

import math

import cv2
import numpy as np

from oculet.gaze.detector import Tile, tiles, zooms
from oculet.images import Image

THUMBNAIL_PX = 32
CHANGE_LEVELS = 10
IDLE_EVERY_S = 0.25


class Sweep:
    """The whole frame and one closer tile at a time, with pauses once all were searched and nothing has changed."""

    def __init__(self, width_px: int, height_px: int) -> None:
        self._whole = tiles(width_px, height_px)
        self._closer = [tile for zoom in zooms(width_px, height_px)[1:] for tile in tiles(width_px, height_px, zoom)]
        self._thumbnail = np.zeros((THUMBNAIL_PX, THUMBNAIL_PX, 3), np.uint8)
        self._searches = self._changed_at = 0
        self._searched_s = -math.inf

    def next_tiles(self, image: Image, time_s: float, *, just_lost: bool) -> list[Tile]:
        sampled = cv2.resize(image, (4 * THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_NEAREST)
        thumbnail = np.asarray(cv2.resize(sampled, (THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA), np.uint8)
        if just_lost or cv2.norm(thumbnail, self._thumbnail, cv2.NORM_INF) > CHANGE_LEVELS:
            self._thumbnail, self._changed_at = thumbnail, self._searches
        elif self._searches >= self._changed_at + len(self._closer) and time_s < self._searched_s + IDLE_EVERY_S:
            return []
        self._searches, self._searched_s = self._searches + 1, time_s
        return [*self._whole, self._closer[self._searches % len(self._closer)]]
