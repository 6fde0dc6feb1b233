"""Running the locator: where in a picture there may be a pupil, or a closed eye."""

from collections.abc import Iterator
from math import exp, hypot
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.images import Image
from oculet.pupil.crop import (
    LOCATOR_MULTIPLE_PX,
    LOCATOR_STRIDE_PX,
    LOCATOR_VIEW_PX,
    Window,
    cut,
    local_contrast,
    resample,
)
from oculet.runtime import Model

_FAINTEST_LOGIT = -3.5
_PEAKS = 4


class Candidate(NamedTuple):
    score: float
    x_px: float
    y_px: float
    diameter_px: float

    def distance(self, x_px: float, y_px: float) -> float:
        """In diameters."""
        return hypot(x_px - self.x_px, y_px - self.y_px) / self.diameter_px


class Sighting(NamedTuple):
    """Possible pupils, best first, and the best score for a closed eye."""

    candidates: list[Candidate]
    closed_score: float

    @property
    def eye_score(self) -> float:
        """The best score for an eye, open or closed."""
        return max([self.closed_score, *(each.score for each in self.candidates)])


def _chance(logit: float) -> float:
    return 1 / (1 + exp(-max(logit, -50)))


def _sight(locator: Model, view: Image, left_px: int, top_px: int, step_x: float, step_y: float) -> Sighting:
    """`view` is a part of the picture that starts at (left, top), with steps of that many picture pixels."""
    return read_cells(locator.run(local_contrast(view)[None, None])[0][0], left_px, top_px, step_x, step_y)


def read_cells(cells: NDArray[np.float32], left_px: int, top_px: int, step_x: float, step_y: float) -> Sighting:
    """The peaks of the locator's output, which is overwritten."""
    heat, candidates = cells[0], []
    for _ in range(_PEAKS):
        _, logit, _, (column, row) = cv2.minMaxLoc(heat)
        if logit < _FAINTEST_LOGIT:
            break
        dx, dy, log_size = cells[2:, row, column].tolist()
        size = exp(min(log_size, 4))
        x_px = left_px + (column + dx + 0.5) * LOCATOR_STRIDE_PX * step_x - 0.5
        y_px = top_px + (row + dy + 0.5) * LOCATOR_STRIDE_PX * step_y - 0.5
        candidates.append(Candidate(_chance(logit), x_px, y_px, size * LOCATOR_STRIDE_PX * step_x))
        cv2.circle(heat, (column, row), round(size / 2 + 1.5), (-50,), -1)
    return Sighting(candidates, _chance(float(cells[1].max())))


def look_around(locator: Model, image: Image, x_px: float, y_px: float, reach_px: float) -> Sighting:
    """Search a square that extends `reach_px` from a point of the picture."""
    x_px, y_px = min(max(x_px, 0), image.shape[1] - 1), min(max(y_px, 0), image.shape[0] - 1)
    window = Window.centred(x_px, y_px, max(2 * reach_px, 0.75 * LOCATOR_VIEW_PX))  # it never saw more zoom
    step = window.side_px / LOCATOR_VIEW_PX
    return _sight(locator, cut(image, window, LOCATOR_VIEW_PX), window.left_px, window.top_px, step, step)


def look_everywhere(locator: Model, image: Image, sizes_px: tuple[int, ...]) -> Iterator[Sighting]:
    """Search the whole picture, shrunk to the area of a square of each size in turn, up to its own size."""
    height, width = image.shape
    for size_px in sizes_px:
        shrink = max((width * height) ** 0.5 / size_px, max(width, height) / (4 * size_px))
        if shrink < 0.8 and size_px > sizes_px[0]:
            return
        columns, rows = max(round(width / shrink), 1), max(round(height / shrink), 1)
        small = resample(image, columns, rows)
        extra_x, extra_y = (max(-side % LOCATOR_MULTIPLE_PX, 64 - side) for side in (columns, rows))
        left, top = extra_x // 2, extra_y // 2
        padded = cv2.copyMakeBorder(small, top, extra_y - top, left, extra_x - left, cv2.BORDER_REPLICATE)
        step_x, step_y = width / columns, height / rows
        yield _sight(locator, np.asarray(padded, np.uint8), -round(left * step_x), -round(top * step_y), step_x, step_y)
