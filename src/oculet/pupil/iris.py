"""The iris's size in pixels, which gives a scale when its size in millimetres is known."""

import math
from functools import cache
from itertools import product
from statistics import median

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image

_RAYS = 48
_STEP = 0.015  # between rings, as the logarithm of the ratio of their radii
_RINGS = np.exp(np.arange(math.log(1.15), math.log(8), _STEP))  # in pupil radii
_TURNS = np.arange(_RAYS) * (2 * math.pi / _RAYS)
_MAX_SHIFT_RINGS = 24
_MIN_SUPPORT, _MIN_LEAD = 0.2, 1.25


@cache
def _outlines() -> NDArray[np.intp]:
    """For outlines a little off the pupil's centre and shape, how many rings each ray is from the mean."""
    offsets, stretches = range(-10, 11, 2), (-3, 0, 3)
    terms = np.array(list(product(offsets, offsets, stretches, stretches)))
    waves = np.array([np.cos(_TURNS), np.sin(_TURNS), np.cos(2 * _TURNS), np.sin(2 * _TURNS)])
    return np.asarray(np.rint(terms @ waves), np.intp)


def iris_diameter_px(image: Image, pupil: Ellipse) -> float | None:
    """The iris's major axis, or None unless one outline stands out.

    The iris has nearly the pupil's shape and centre. Its edge is the outline along which the picture brightens
    outward on the most pairs of opposite rays: a lid follows such an outline only briefly, and on one side.
    """
    x_px, y_px, major_px, minor_px, angle_deg = pupil
    rays = (major_px * np.cos(_TURNS) + 1j * minor_px * np.sin(_TURNS)) / 2 * np.exp(1j * math.radians(angle_deg))
    points = rays[:, None] * _RINGS + complex(x_px, y_px)
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), max(0.7, major_px / 40))
    polar = cv2.GaussianBlur(cv2.remap(smooth, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), (13, 1), 2)
    slopes = np.gradient(polar, axis=1)
    slopes[(x < 0) | (y < 0) | (x > image.shape[1] - 1) | (y > image.shape[0] - 1)] = 0
    # Only the crests count, and a glint or a lid's edge little more than a faint limbus.
    crests = slopes - cv2.blur(np.maximum(slopes, 0), (25, 1))
    edges = np.maximum(crests, 0) / (np.abs(crests) + 0.004 * (np.median(polar) + 10))
    shifted = sliding_window_view(np.pad(edges, ((0, 0), (_MAX_SHIFT_RINGS,) * 2)), len(_RINGS), axis=1)
    support = np.zeros((len(_outlines()), len(_RINGS)), np.float32)
    for ray in range(_RAYS // 2):
        near, far = (shifted[each, _outlines()[:, each] + _MAX_SHIFT_RINGS] for each in (ray, ray + _RAYS // 2))
        support += np.minimum(near, far) + 0.15 * (near + far)
    # Of outlines that fit alike, the one closest to the pupil's own is the likeliest.
    best = (support * (1 - 0.012 * _outlines().std(axis=1))[:, None]).max(axis=0) / (0.65 * _RAYS)
    ring = int(best.argmax())
    rival = best[np.abs(np.arange(len(best)) - ring) > 10].max()
    return float(major_px * _RINGS[ring]) if best[ring] > max(_MIN_SUPPORT, _MIN_LEAD * rival) and ring > 3 else None


class IrisScale:
    """Settles on one scale from the first frames that agree, so that it adds no drift to a recording."""

    _AGREEMENT = 0.05

    def __init__(self, iris_mm: float, frames_needed: int) -> None:
        self._iris_mm, self._needed = iris_mm, frames_needed
        self._diameters_px: list[float] = []
        self._tries = self._wait = 0
        self.mm_per_px: float | None = None

    def observe(self, image: Image, pupil: Ellipse) -> None:
        # An iris with no clear edge must not slow a whole recording.
        self._wait -= 1
        if self.mm_per_px is not None or self._wait > 0:
            return
        self._tries += 1
        self._wait = self._tries // 3 + 1
        reach = round(4.2 * pupil.major_px)
        left, top = max(round(pupil.x_px) - reach, 0), max(round(pupil.y_px) - reach, 0)
        part = image[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
        if part.size and (
            found := iris_diameter_px(part, pupil._replace(x_px=pupil.x_px - left, y_px=pupil.y_px - top))
        ):
            self._diameters_px = [*self._diameters_px[-2 * self._needed :], found]
            middle = median(self._diameters_px)
            agreeing = [each for each in self._diameters_px if abs(each / middle - 1) < self._AGREEMENT]
            if len(agreeing) >= self._needed:
                self.mm_per_px = self._iris_mm / median(agreeing)
