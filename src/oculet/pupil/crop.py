"""Cutting and normalising what the networks see. Training and tracking share these."""

from collections import deque
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image

CONTEXT_FRAMES = 5
CROP_PX = 64
MAP_PX = 32
PUPIL_IN_CROP_PX = 27  # the major axis, as the segmenter prefers it
LOCATOR_STRIDE_PX = 4
LOCATOR_MULTIPLE_PX = 16
LOCATOR_VIEW_PX = 80

# The logarithm makes a dark pupil's edge as plain in a dim picture as in a bright one.
_LOG = np.log(np.arange(256, dtype=np.float32) + 10)
_CONTRAST_FLOOR = 0.02
_NEIGHBOURHOOD_PX = (25, 25)


class Window(NamedTuple):
    """A square of whole pixels, which may reach beyond the picture."""

    left_px: int
    top_px: int
    side_px: int

    @classmethod
    def centred(cls, x_px: float, y_px: float, side_px: float) -> Self:
        side = max(round(side_px), 4)
        return cls(round(x_px - (side - 1) / 2), round(y_px - (side - 1) / 2), side)

    @classmethod
    def around(cls, x_px: float, y_px: float, diameter_px: float) -> Self:
        """The segmenter's window for a pupil of this size."""
        return cls.centred(x_px, y_px, diameter_px * (CROP_PX / PUPIL_IN_CROP_PX))

    def ellipse_in(self, ellipse: Ellipse, size_px: int) -> Ellipse:
        """An ellipse of the picture, in the pixels of this window's cut."""
        left, top, side = self
        x, y, major, minor, angle_deg = ellipse
        k = size_px / side
        return Ellipse((x - left + 0.5) * k - 0.5, (y - top + 0.5) * k - 0.5, major * k, minor * k, angle_deg)

    def ellipse_out(self, ellipse: Ellipse, size_px: int) -> Ellipse:
        """An ellipse of this window's cut, in the pixels of the picture."""
        left, top, side = self
        x, y, major, minor, angle_deg = ellipse
        k = side / size_px
        return Ellipse((x + 0.5) * k - 0.5 + left, (y + 0.5) * k - 0.5 + top, major * k, minor * k, angle_deg)


def cut(image: Image, window: Window, size_px: int = CROP_PX, border: int = cv2.BORDER_REPLICATE) -> Image:
    """The window's content, resampled to a square of `size_px`. The window must overlap the picture."""
    left, top, side = window
    height, width = image.shape
    part: Any = image[max(top, 0) : top + side, max(left, 0) : left + side]
    if part.shape != (side, side):
        beyond = max(-top, 0), max(top + side - height, 0), max(-left, 0), max(left + side - width, 0)
        part = cv2.copyMakeBorder(part, *beyond, border)
    return resample(part, size_px, size_px)


class RecentCuts:
    """`cut`, remembering its last few results. The pictures must not change."""

    def __init__(self) -> None:
        self._recent: deque[tuple[Image, Window, Image]] = deque(maxlen=CONTEXT_FRAMES + 1)

    def cut(self, image: Image, window: Window) -> Image:
        for known, known_window, crop in self._recent:
            if known is image and known_window == window:
                return crop
        self._recent.append((image, window, crop := cut(image, window)))
        return crop


def resample(image: Image, width_px: int, height_px: int) -> Image:
    """Shrinking goes by way of twice the size, which averages 16 pixels at a fraction of INTER_AREA's cost."""
    result: Any = image
    if image.shape[1] > 2 * width_px:
        result = cv2.resize(image, (2 * width_px, 2 * height_px))
    result = cv2.resize(result, (width_px, height_px))
    return result  # type: ignore[no-any-return]


def standardise(grey: Image, out: NDArray[np.float32]) -> None:
    """Write the segmenter's input to `out`: log grey with zero mean and about unit spread."""
    logs = cv2.LUT(grey, _LOG)
    mean, spread = cv2.meanStdDev(logs)
    gain = 1 / (spread.item() + _CONTRAST_FLOOR)
    cv2.addWeighted(logs, gain, logs, 0, -mean.item() * gain, out)


def local_contrast(grey: Image) -> NDArray[np.float32]:
    """The locator's input: log grey against its neighbourhood, which does not depend on how much is in view."""
    logs: Any = cv2.LUT(grey, _LOG)
    logs -= cv2.blur(logs, _NEIGHBOURHOOD_PX)
    return np.asarray(logs / (cv2.blur(np.abs(logs), _NEIGHBOURHOOD_PX) * 1.3 + _CONTRAST_FLOOR), np.float32)
