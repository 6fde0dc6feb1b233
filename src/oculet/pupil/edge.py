"""The last hundredths: moving the segmenter's ellipse onto the pupil's edge.

Rays cross the outline all the way round. A small network says where on each ray the edge is, and how far to trust
that ray: one on a lid, a lash or a glint counts for little. A weighted fit then corrects the ellipse, with the
segmenter's as its prior.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.runtime import Model

RAYS = 32
WRAP_RAYS = 4  # repeated at each end, so that every ray has neighbours
RAY_SAMPLES = 16

_TURNS = np.arange(-WRAP_RAYS, RAYS + WRAP_RAYS) * (2 * math.pi / RAYS)
_RADII = np.linspace(0.66, 1.34, RAY_SAMPLES)
_POINTS = np.stack([np.outer(_RADII, np.cos(_TURNS)), np.outer(_RADII, np.sin(_TURNS))], axis=-1).astype(np.float32)
_INNER, _OUTER = 2, RAY_SAMPLES - 3
_NO_MAP: Any = None
_MAX_CORRECTION = 0.2

#: What each term of a correction does to each ray: size, two shifts and two stretches, in radii.
HARMONICS = np.stack(
    [np.ones_like(_TURNS), np.cos(_TURNS), np.sin(_TURNS), np.cos(2 * _TURNS), np.sin(2 * _TURNS)], axis=1
)[WRAP_RAYS:-WRAP_RAYS]
STRIP_SHAPE = (RAY_SAMPLES, RAYS + 2 * WRAP_RAYS)


def sample_strip(crop: Image, circle_to_crop: NDArray[Any], out: NDArray[np.float32]) -> None:
    """Unroll a band around an outline into `out`, with the pupil's usual level at -0.5 and the iris's at 0.5.

    `circle_to_crop` is the 2x3 matrix that takes the unit circle to that outline.
    """
    points = cv2.transform(_POINTS, circle_to_crop)
    strip = cv2.remap(crop.astype(np.float32), points, _NO_MAP, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    middle = STRIP_SHAPE[1] // 2
    inner, outer = sorted(strip[_INNER].tolist())[middle], sorted(strip[_OUTER].tolist())[middle]
    gain = 1 / math.copysign(abs(outer - inner) + 1, outer - inner)
    cv2.addWeighted(strip, gain, strip, 0, -gain * (inner + outer) / 2, out)


def prior_spread(expected_iou: float) -> float:
    """How far off each term of the segmenter's ellipse is likely to be, in radii."""
    return 0.008 + 0.3 * (1 - expected_iou)


class EdgeFitter:
    def __init__(self, model: Model) -> None:
        strips = np.zeros((1, 1, *STRIP_SHAPE), np.float32)
        self._strip = strips[0, 0]
        self._bound = model.bind(strips)
        self._identity = np.eye(5, dtype=np.float32)

    def fit(self, crop: Image, ellipse: Ellipse, spread: float) -> Ellipse:
        """The corrected ellipse. Both are in the crop's pixels."""
        x, y, major, minor, angle_deg = ellipse
        cos, sin = math.cos(math.radians(angle_deg)) / 2, math.sin(math.radians(angle_deg)) / 2
        a, b, c, d = major * cos, -minor * sin, major * sin, minor * cos
        sample_strip(crop, np.array([[a, b, x], [c, d, y]]), self._strip)
        equations = self._bound.run()[0][0]
        _, solution = cv2.solve(cv2.scaleAdd(self._identity, spread**-2, equations[:5]), equations[5, :, None])
        size, dx, dy, stretch, shear = terms = solution.ravel().tolist()
        if not max(map(abs, terms)) < _MAX_CORRECTION:
            return ellipse
        x, y = x + a * dx + b * dy, y + c * dx + d * dy
        along, across = 1 + size + stretch, 1 + size - stretch
        a, b, c, d = a * along + b * shear, a * shear + b * across, c * along + d * shear, c * shear + d * across
        return Ellipse.from_moments(x, y, (a * a + b * b) / 4, (a * c + b * d) / 4, (c * c + d * d) / 4)
