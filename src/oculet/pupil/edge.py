"""The last hundredths: moving the segmenter's ellipse onto the pupil's edge.

Rays cross the outline all the way round. A small network says where on each ray the edge is, and how far to trust
that ray: one on a lid, a lash or a glint counts for little. A weighted fit then corrects the ellipse, with the
segmenter's as its prior.
"""

import math
from typing import Any, NamedTuple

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
# As one row, because cv2.remap shares rows out among threads, which costs far more than it saves here.
_POINTS = _POINTS.reshape(1, -1, 2)
_INNER, _OUTER = 2, RAY_SAMPLES - 3
_NO_MAP: Any = None
_MAX_CORRECTION = 0.3
_RAD_PER_DEG = math.pi / 180

#: What each term of a correction does to each ray: size, two shifts and two stretches, in radii.
HARMONICS = np.stack(
    [np.ones_like(_TURNS), np.cos(_TURNS), np.sin(_TURNS), np.cos(2 * _TURNS), np.sin(2 * _TURNS)], axis=1
)[WRAP_RAYS:-WRAP_RAYS]
INPUT_SHAPE = (RAY_SAMPLES, 1, RAYS + 2 * WRAP_RAYS)


def sample_strip(crop: Image, circle_to_crop: NDArray[Any], out: NDArray[np.float32]) -> None:
    """Unroll a band around an outline into `out`, with the pupil's usual level at -0.5 and the iris's at 0.5.

    `circle_to_crop` is the 2x3 matrix that takes the unit circle to that outline.
    """
    points = cv2.transform(_POINTS, circle_to_crop)
    strip = cv2.remap(crop.astype(np.float32), points, _NO_MAP, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    strip = strip.reshape(out.shape)
    middle = INPUT_SHAPE[2] // 2
    inner, outer = sorted(strip[_INNER].tolist())[middle], sorted(strip[_OUTER].tolist())[middle]
    gain = 1 / math.copysign(abs(outer - inner) + 1, outer - inner)
    cv2.addWeighted(strip, gain, strip, 0, -gain * (inner + outer) / 2, out)


def prior_spread(expected_iou: float) -> float:
    """How far off each term of the segmenter's ellipse is likely to be, in radii."""
    return 0.008 + 0.3 * (1 - expected_iou)


class ShapePrior(NamedTuple):
    """What is known of the pupil's shape apart from this picture: `shape_of` it, give or take `spread`."""

    stretch: float
    shear: float
    spread: float


def shape_of(ellipse: Ellipse) -> tuple[float, float]:
    """How far from round, along the picture's axes and along its diagonals, in radii."""
    _, _, major, minor, angle_deg = ellipse
    oval, turn = (major - minor) / (major + minor), 2 * angle_deg * _RAD_PER_DEG
    return oval * math.cos(turn), oval * math.sin(turn)


class EdgeFit(NamedTuple):
    ellipse: Ellipse
    step: float  # the largest term of the correction, in radii
    trust: float  # the rays' summed weight
    lean_x: float  # the rays' weighted mean direction: 0 when all count alike
    lean_y: float


class EdgeFitter:
    def __init__(self, model: Model) -> None:
        strips = np.zeros((1, *INPUT_SHAPE), np.float32)
        self._strip = strips[0, :, 0]
        self._bound = model.bind(strips)
        equations = self._bound.outputs[0].reshape(6, 5)
        self._left, self._right, self._sums = equations[:5], equations[5, :, None], equations[0]
        self._identity = np.eye(5, dtype=np.float32)

    def fit(self, crop: Image, ellipse: Ellipse, spread: float, shape: ShapePrior | None = None) -> EdgeFit:
        """Correct an ellipse given in the crop's pixels. A wild correction is not applied."""
        x, y, major, minor, _ = ellipse
        # The symmetric matrix, so that the rays stay put while a round pupil's angle wanders.
        radius, (stretch, shear) = (major + minor) / 4, shape_of(ellipse)
        a, b, c, d = radius * (1 + stretch), radius * shear, radius * shear, radius * (1 - stretch)
        sample_strip(crop, np.array([[a, b, x], [c, d, y]]), self._strip)
        self._bound.run()
        if shape:
            for term, change in ((3, shape.stretch - stretch), (4, shape.shear - shear)):
                self._left[term, term] += shape.spread**-2
                self._right[term] += change * shape.spread**-2
        _, solution = cv2.solve(cv2.scaleAdd(self._identity, spread**-2, self._left), self._right)
        size, dx, dy, stretch, shear = terms = solution.ravel().tolist()
        step = max(map(abs, terms))
        if step < _MAX_CORRECTION:
            x, y = x + a * dx + b * dy, y + c * dx + d * dy
            along, across = 1 + size + stretch, 1 + size - stretch
            a, b, c, d = a * along + b * shear, a * shear + b * across, c * along + d * shear, c * shear + d * across
            ellipse = Ellipse.from_moments(x, y, (a * a + b * b) / 4, (a * c + b * d) / 4, (c * c + d * d) / 4)
        trust, lean_x, lean_y, _, _ = self._sums.tolist()
        trust += 1
        return EdgeFit(ellipse, step, trust, lean_x / trust, lean_y / trust)
