"""Drawing tools that work in eye units, so that one scene can be drawn at any zoom and roll.

An eye unit is half the distance between the eye's corners. u runs from corner to corner and v downward.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Layer = NDArray[Any]  # float32, one value a pixel
Random = np.random.Generator

_TILE_PX = 512
_GRAIN_PX = 4.0  # the size of a feature in the noise tiles
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class View:
    """Where the camera puts the point midway between the eye's corners, and how large."""

    width_px: int
    height_px: int
    x_px: float
    y_px: float
    px_per_unit: float
    roll_rad: float = 0.0

    @property
    def matrix(self) -> NDArray[np.float64]:
        """Turns a step in eye units into a step in pixels."""
        return self.px_per_unit * rotation(self.roll_rad)


def rotation(angle_rad: float) -> NDArray[np.float64]:
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return np.array([[cos, -sin], [sin, cos]])


def between(rng: Random, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


def log_between(rng: Random, low: float, high: float) -> float:
    return low * math.exp(math.log(high / low) * rng.random())


def mix(below: Layer, above: Layer | float, alpha: Layer) -> Layer:
    return np.asarray(below + (above - below) * alpha)


def ramp(values: Layer) -> Layer:
    """Clip to between 0 and 1."""
    return np.asarray(np.minimum(np.maximum(values, 0), 1))


def bump(distance: Layer, width: float) -> Layer:
    """1 at distance 0, falling smoothly to 0 at `width`."""
    return np.asarray(np.square(np.maximum(1 - np.square(distance * (1 / width)), 0)))


@cache
def _tile(fractal: bool) -> Layer:
    """Noise of unit spread that wraps around."""
    frequency = np.hypot(np.fft.fftfreq(_TILE_PX)[:, None], np.fft.rfftfreq(_TILE_PX))
    gain = np.exp(-np.square(frequency * _GRAIN_PX * 1.6))
    if fractal:
        gain /= frequency + 0.008
    white = np.random.default_rng(int(fractal)).standard_normal((_TILE_PX, _TILE_PX))
    tile = np.fft.irfft2(np.fft.rfft2(white) * gain)
    return np.asarray((tile - tile.mean()) / tile.std(), np.float32)


def noise_at(x: Layer, y: Layer, seed: float, *, fractal: bool = False) -> Layer:
    """Noise with features one step of x and y wide; `seed`, from 0 to 1, picks the pattern."""
    x, y = x * _GRAIN_PX + (128 + seed * 256), y * _GRAIN_PX + (128 + seed * 7919 % 256)
    return cv2.remap(_tile(fractal), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


class Canvas:
    """The pixel grid of a view, with each pixel's place in eye units."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.scale = view.px_per_unit
        self.shape = (view.height_px, view.width_px)
        self.x: Layer = np.arange(view.width_px, dtype=np.float32)[None]
        self.y: Layer = np.arange(view.height_px, dtype=np.float32)[:, None]
        self._matrix = view.matrix
        self.u, self.v = self.axes(0.0, 0.0, 0.0)

    def axes(self, u: float, v: float, angle_rad: float) -> tuple[Layer, Layer]:
        """Each pixel's place along and across a line through (u, v)."""
        x_px, y_px = self.to_px(np.array([u, v])).tolist()
        angle_rad += self.view.roll_rad
        cos, sin = math.cos(angle_rad) / self.scale, math.sin(angle_rad) / self.scale
        dx, dy = self.x - x_px, self.y - y_px
        return dx * cos + dy * sin, dy * cos - dx * sin

    def to_px(self, points: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(points @ self._matrix.T + (self.view.x_px, self.view.y_px))

    def anywhere(self, rng: Random) -> tuple[float, float]:
        """A point in view."""
        at = rng.integers(self.shape[0]), rng.integers(self.shape[1])
        return float(self.u[at]), float(self.v[at])

    def filled(self, level: float) -> Layer:
        return np.full(self.shape, level, np.float32)

    def step(self, distance: Layer, softness: float = 0.0) -> Layer:
        """An anti-aliased edge: 1 where the distance is positive."""
        return ramp(distance * (1 / math.hypot(softness, 1 / self.scale)) + 0.5)

    def oval(self, u: float, v: float, long: float, short: float, angle_rad: float = 0.0) -> Layer:
        """Distance from (u, v), scaled to be 1 on an ellipse with these half axes."""
        along, across = self.axes(u, v, angle_rad)
        return np.asarray(np.sqrt(np.square(along * (1 / long)) + np.square(across * (1 / short))))

    def noise(
        self, rng: Random, size: float, *, stretch: float = 1.0, angle_rad: float = 0.0, fractal: bool = False
    ) -> Layer:
        """Noise with features `size` wide, which fades once they are smaller than a pixel."""
        drawn = max(size, 1 / self.scale)
        along, across = self.axes(0.0, 0.0, angle_rad)
        pattern = noise_at(along * (1 / (drawn * stretch)), across * (1 / drawn), rng.random(), fractal=fractal)
        return pattern if fractal or drawn == size else pattern * (size / drawn)

    def soften(self, layer: Layer, width: float) -> Layer:
        """A blur whose cost does not depend on its width."""
        side = min(int(width * self.scale / 2) * 2 + 1, 201)
        if side < 3:
            return cv2.GaussianBlur(layer, (3, 3), max(0.3, width * self.scale * 0.4))
        return cv2.blur(cv2.blur(layer, (side, side)), (side, side))

    def smear(self, layer: Layer, travel: NDArray[np.float64]) -> Layer:
        """Motion blur along a path of `travel` eye units, centred so that nothing shifts."""
        dx, dy = (self._matrix @ travel / 2).clip(-20, 20).tolist()
        reach = math.ceil(max(abs(dx), abs(dy)))
        if math.hypot(dx, dy) < 0.6:
            return layer
        kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
        path = np.linspace(-1, 1, 8 * reach)
        np.add.at(kernel, (np.rint(path * dy).astype(int) + reach, np.rint(path * dx).astype(int) + reach), 1)
        return cv2.filter2D(layer, -1, kernel / kernel.sum())

    def strokes(self, curves: NDArray[Any], width: float) -> Layer:
        """Coverage of curves given as (curve, point, uv). A curve that stays at one point is a dot."""
        width_px = width * self.scale
        points = (self.to_px(curves) * 2**_SUBPIXEL_BITS).clip(-1e6, 1e6).astype(np.int32)
        ink = np.zeros(self.shape, np.uint8)
        cv2.polylines(ink, list(points), False, (255,), max(1, round(width_px - 0.7)), cv2.LINE_AA, _SUBPIXEL_BITS)
        return np.asarray(ink * np.float32(min(1.0, width_px / 1.2) / 255))


def hairs(
    roots: NDArray[Any], angles_rad: NDArray[Any], lengths: NDArray[Any], curls_rad: NDArray[Any]
) -> NDArray[np.float64]:
    """Curves of four points for `Canvas.strokes`, which leave their roots at an angle and curl."""
    heading = angles_rad[:, None] + curls_rad[:, None] * np.array([0, 0, 0.5, 1])
    steps = np.exp(1j * heading) * (lengths[:, None] * np.array([0, 1, 1, 1]) / 3)
    path = np.cumsum(steps, axis=1)
    return np.asarray(roots[:, None] + np.stack([path.real, path.imag], axis=-1))
