"""A contact sheet of the frames with the largest errors."""

import heapq
from collections.abc import Callable
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from oculet.files import atomic_path
from oculet.images import Image

TILE_PX = (240, 180)
COLUMNS, ROWS = 6, 4
LABEL_COLOUR, FOUND_COLOUR = (0, 200, 255), (255, 110, 0)
LEGEND = "Worst first. Blue: the label. Orange: oculet."

_LINE_PX = 16

# Draws on a tile, given the scale from the frame's pixels to the tile's.
Overlay = Callable[[Image, float], None]


class WorstFrames:
    """Keeps only the tiles that the sheet will show, so memory does not grow with the data."""

    capacity = COLUMNS * ROWS

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Image]] = []
        self._order = count()

    def wants(self, badness: float) -> bool:
        return len(self._heap) < self.capacity or badness > self._heap[0][0]

    def add(self, badness: float, picture: Image) -> None:
        push = heapq.heappush if len(self._heap) < self.capacity else heapq.heappushpop
        push(self._heap, (badness, -next(self._order), picture))

    def picture(self) -> Image:
        width_px, height_px = TILE_PX[0], TILE_PX[1] + 2 * _LINE_PX
        rows = -(-len(self._heap) // COLUMNS)
        sheet = np.zeros((_LINE_PX * 2 + rows * height_px, COLUMNS * width_px, 3), np.uint8)
        _write(sheet, LEGEND, _LINE_PX)
        for place, (_, _, one) in enumerate(sorted(self._heap, key=lambda entry: entry[:2], reverse=True)):
            top, left = 2 * _LINE_PX + place // COLUMNS * height_px, place % COLUMNS * width_px
            sheet[top : top + height_px, left : left + width_px] = one
        return sheet

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        with atomic_path(path, overwrite=overwrite) as temporary:
            PIL.Image.fromarray(self.picture()).save(temporary, "PNG")


def tile(image: Image, overlay: Overlay, place: str, verdict: str) -> Image:
    """The whole picture, fitted and captioned."""
    width_px, height_px = TILE_PX[0] - 2, TILE_PX[1]
    scale = min(width_px / image.shape[1], height_px / image.shape[0])
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    drawn = np.zeros((height_px + 2 * _LINE_PX, TILE_PX[0], 3), np.uint8)
    drawn[: size[1], : size[0]] = np.atleast_3d(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    overlay(drawn[:height_px], scale)
    _write(drawn, place[-34:], height_px + _LINE_PX - 4)
    _write(drawn, verdict, height_px + 2 * _LINE_PX - 6)
    return drawn


def _write(image: Image, text: str, y_px: int) -> None:
    plain = text.encode("ascii", "replace").decode()
    cv2.putText(image, plain, (3, y_px), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255), 1, cv2.LINE_AA)
