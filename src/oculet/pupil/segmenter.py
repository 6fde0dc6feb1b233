"""Running the autoencoder on a window, and turning its maps into an ellipse."""

from collections.abc import Sequence
from math import exp, hypot, pi, sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.pupil.crop import CROP_PX, MAP_PX, PUPIL_IN_CROP_PX, RecentCuts, Window, standardise
from oculet.pupil.models import PupilModels

_PIXEL_SPREAD = 1 / 12 / MAP_PX**2  # what the map's pixels add to a second moment
_FLAT_LEVELS = 1.5
_MIRROR_SIGNS = np.array([1, -1, 1, 1, -1, 1], np.float32)


class Reading(NamedTuple):
    """What the segmenter made of one window. The chances of a pupil, a closed eye and neither add up to 1."""

    window: Window
    ellipse: Ellipse
    area_px2: float
    pupil_chance: float
    closed_chance: float
    expected_iou: float
    logits: NDArray[np.float32]  # of the visible part
    crop: Image | None = None  # the window's cut of the middle frame
    drawn: Ellipse | None = None  # the pupil as `logits` has it, in their pixels, if `ellipse` has moved on since

    @property
    def visible_share(self) -> float:
        return min(self.area_px2 / self.ellipse.area_px2, 1.0)

    @property
    def confidence(self) -> float:
        return self.pupil_chance * self.expected_iou

    @property
    def is_flat(self) -> bool:
        """The networks see contrast without its size, so they can find an eye in a blank picture's JPEG blocks."""
        return self.crop is not None and cv2.meanStdDev(self.crop)[1].item() < _FLAT_LEVELS

    @property
    def misfit(self) -> float:
        """How far the pupil is from the window's middle or from its preferred size, as a share of that size."""
        left, top, side = self.window
        x_px, y_px, major_px, _, _ = self.ellipse
        middle, preferred_px = (side - 1) / 2, side * (PUPIL_IN_CROP_PX / CROP_PX)
        return max(hypot(x_px - left - middle, y_px - top - middle), abs(major_px - preferred_px) * 1.5) / preferred_px


class WindowReader:
    """Keeps its crops, so that a window that stays put costs one new crop a frame."""

    def __init__(self, models: PupilModels) -> None:
        self._count = models.frames
        crops = np.zeros((1, self._count, CROP_PX, CROP_PX), np.float32)
        self._bound = models.segmenter.bind(crops)
        self._crops = list(crops[0])
        stack = crops.reshape(-1)
        self._older, self._newer = stack[: -(CROP_PX**2)], stack[CROP_PX**2 :]
        self._window: Window | None = None
        self._images: Sequence[Image] = ()
        self.cuts = RecentCuts()

    def read(self, images: Sequence[Image], window: Window) -> Reading:
        """`images` are the segmenter's frames in order, or one still. They must not change afterwards."""
        crops, cut = self._crops, self.cuts.cut
        middle = cut(images[len(images) // 2], window)
        if len(images) == 1:
            standardise(middle, crops[0])
            for crop in crops[1:]:
                crop[:] = crops[0]
        elif window == self._window and list(map(id, images[:-1])) == list(map(id, self._images[1:])):
            self._older[:] = self._newer
            standardise(cut(images[-1], window), crops[-1])
        else:
            for image, crop in zip(images, crops, strict=True):
                standardise(cut(image, window), crop)
        self._window, self._images = window, images
        maps, moments, verdict = self._bound.run()
        if len(images) == 1 and self._count > 1:  # a still has time for a second opinion
            maps, moments, verdict = self._with_mirror_image(maps.copy(), moments.copy(), verdict.copy())
        return _reading(window, middle, maps[0, 0].copy(), moments.tolist()[0], verdict.tolist()[0])

    def _with_mirror_image(self, *outputs: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        stack = self._bound.inputs[0]
        stack[:] = stack[..., ::-1]
        maps, moments, verdict = self._bound.run()
        mirrored = maps[..., ::-1], moments * _MIRROR_SIGNS, verdict
        return [np.asarray((first + second) / 2, np.float32) for first, second in zip(outputs, mirrored, strict=True)]


def _reading(
    window: Window, crop: Image, logits: NDArray[np.float32], moments: list[list[float]], verdict: list[float]
) -> Reading:
    left, top, side = window
    area, x, y, xx, xy, yy = moments[1]
    area += 1e-9
    x, y = x / area, y / area
    _, _, major, minor, angle_deg = Ellipse.from_moments(
        x,
        y,
        max(xx / area - x * x - _PIXEL_SPREAD, 1e-9),
        xy / area - x * y,
        max(yy / area - y * y - _PIXEL_SPREAD, 1e-9),
    )
    minor = max(minor, major / 20)
    # The moments give the shape, and the area the size: a soft edge widens the first but leaves the second.
    fill = sqrt(area / (pi / 4 * major * minor))
    middle = (side - 1) / 2
    ellipse = Ellipse(
        left + middle + x * side, top + middle + y * side, major * fill * side, minor * fill * side, angle_deg
    )
    pupil, closed, neither, log_error = verdict
    most = max(pupil, closed, neither)
    pupil, closed, neither = exp(pupil - most), exp(closed - most), exp(neither - most)
    total = pupil + closed + neither
    expected_iou = 1 - exp(min(log_error, 0))
    return Reading(
        window, ellipse, moments[0][0] * side * side, pupil / total, closed / total, expected_iou, logits, crop
    )
