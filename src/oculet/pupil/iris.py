"""The iris's size in pixels, which gives a scale when its size in millimetres is known."""

import math
from statistics import median

import cv2
import numpy as np

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image

_RAYS = 48
_STEP = 0.015  # between rings, as the logarithm of the ratio of their radii
_RINGS = np.exp(np.arange(math.log(1.12), math.log(8), _STEP))  # in pupil radii
_TURNS = np.arange(_RAYS) * (2 * math.pi / _RAYS)
_SECTOR_RAYS = 7
_OFF_CENTRE_STEPS = 8
_MIN_EDGE = 0.004


def iris_diameter_px(image: Image, pupil: Ellipse) -> float | None:
    """The iris's major axis, or None if its edge is not clear on two opposite sides.

    The iris is taken to have the pupil's shape and nearly its centre. Its edge is the ring along which the picture
    brightens outward most steadily, in the pair of opposite sectors where that is plainest: lids hide the rest.
    """
    x_px, y_px, major_px, minor_px, angle_deg = pupil
    rays = (major_px * np.cos(_TURNS) + 1j * minor_px * np.sin(_TURNS)) / 2 * np.exp(1j * math.radians(angle_deg))
    points = rays[:, None] * _RINGS + complex(x_px, y_px)
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), max(0.7, major_px / 40))
    polar = cv2.GaussianBlur(cv2.remap(smooth, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), (15, 1), 2.5)
    slopes = np.gradient(polar, axis=1) / (np.median(polar) + 10)
    # The root keeps a glint or a lid's edge on a few rays from outvoting a faint edge on all of them.
    edges = np.sign(slopes) * np.sqrt(np.abs(slopes))
    edges[(x < 0) | (y < 0) | (x > image.shape[1] - 1) | (y > image.shape[0] - 1)] = 0
    sectors = np.mean([np.roll(edges, shift - _SECTOR_RAYS // 2, axis=0) for shift in range(_SECTOR_RAYS)], axis=0)
    near, far = sectors[: _RAYS // 2], sectors[_RAYS // 2 :]
    rings = np.arange(len(_RINGS))
    concentric = np.abs(rings[:, None] - rings) <= 2 * _OFF_CENTRE_STEPS
    # The sum places both edges, and the lesser makes sure that there are two.
    first, second = near[:, :, None], far[:, None, :]
    scores = (0.5 * np.minimum(first, second) + 0.5 * (first + second)) * concentric
    # Lids and the eye's corners lie further out than the iris, so of two like rings the inner one wins.
    ray, one, other = np.unravel_index((scores / _RINGS[:, None] ** 0.25 / _RINGS**0.25).argmax(), scores.shape)
    if min(near[ray, one], far[ray, other]) < math.sqrt(_MIN_EDGE) or min(one, other) < 3:
        return None
    return float(major_px * (_RINGS[one] + _RINGS[other]) / 2)


class IrisScale:
    """Settles on one scale from the first frames that agree, so that it adds no drift to a recording."""

    _AGREEMENT = 0.05

    def __init__(self, iris_mm: float, frames_needed: int) -> None:
        self._iris_mm, self._needed = iris_mm, frames_needed
        self._diameters_px: list[float] = []
        self._seen = 0
        self.mm_per_px: float | None = None

    def observe(self, image: Image, pupil: Ellipse) -> None:
        self._seen += 1
        # An iris with no clear edge must not slow a whole recording.
        if self.mm_per_px is not None or (self._seen > 4 * self._needed and self._seen % 16):
            return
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
