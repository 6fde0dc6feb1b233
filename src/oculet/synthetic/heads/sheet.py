"""Maps over the front view of a head. All of them cover the same area, each at its own resolution."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LEFT_MM, TOP_MM, WIDTH_MM, HEIGHT_MM = -110.0, -130.0, 220.0, 280.0
BACK_MM = 66.0  # depth of the ears; nothing behind them is drawn


def grid_mm(px_per_mm: float) -> tuple[Array, Array]:
    """The x of each column, as a row, and the y of each row, as a column."""
    x = (np.arange(round(WIDTH_MM * px_per_mm), dtype=np.float32) + 0.5) / px_per_mm + LEFT_MM
    y = (np.arange(round(HEIGHT_MM * px_per_mm), dtype=np.float32) + 0.5) / px_per_mm + TOP_MM
    return x[None, :], y[:, None]


def sample(sheet: Array, x_mm: Array, y_mm: Array) -> Array:
    """Read a map at float32 positions; its edge continues outward."""
    scale = sheet.shape[1] / WIDTH_MM
    columns, rows = x_mm * scale - (LEFT_MM * scale + 0.5), y_mm * scale - (TOP_MM * scale + 0.5)
    return cv2.remap(sheet, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def ramp(value: Array, start: Array | float, end: Array | float) -> Array:
    """0 at `start`, 1 at `end`, and level beyond both."""
    share: Array = (value - start) / (end - start)
    return share.clip(0, 1, out=share)


def mix(under: Array, over: Array, alpha: Array) -> Array:
    """Lay one float32 colour image over another."""
    return cv2.blendLinear(under, over, 1 - alpha, alpha)


def tinted(strength: Array, colour: Array) -> Array:
    """A one-channel float32 image times a colour."""
    return cv2.merge([strength * float(channel) for channel in colour])


def smooth_noise(random: np.random.Generator, shape: tuple[int, ...], cells: int) -> Array:
    """Blotches of about unit deviation, `cells` of them across the height."""
    coarse = random.standard_normal((cells, max(2, cells * shape[1] // shape[0]), *shape[2:]), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
