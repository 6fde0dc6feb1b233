"""Users' arrays as the 8-bit pictures that the trackers work on."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError

Image = NDArray[np.uint8]

MIN_SIDE_PX = 8
MAX_SIDE_PX = 16384
MAX_PIXELS = 64_000_000

_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))


def check_size(width_px: int, height_px: int, name: object = "the image") -> None:
    if max(width_px, height_px) > MAX_SIDE_PX or width_px * height_px > MAX_PIXELS:
        raise OculetError(
            f"{name} is {width_px}x{height_px} px; the limit is {MAX_SIDE_PX} px a side "
            f"and {MAX_PIXELS // 1_000_000} megapixels"
        )
    if min(width_px, height_px) < MIN_SIDE_PX:
        raise OculetError(f"{name} is {width_px}x{height_px} px; each side needs at least {MIN_SIDE_PX} px")


def to_grey(image: NDArray[Any]) -> Image:
    """A contiguous (height, width) uint8 picture from a grey, RGB or RGBA array. It may be the array itself."""
    image = to_8_bit(image)
    return image if image.ndim == 2 else cast(Image, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def to_rgb(image: NDArray[Any]) -> Image:
    """A contiguous (height, width, 3) uint8 picture from a grey, RGB or RGBA array. It may be the array itself."""
    image = to_8_bit(image)
    return image if image.ndim == 3 else cast(Image, cv2.cvtColor(image, cv2.COLOR_GRAY2RGB))


def to_8_bit(image: NDArray[Any], white: float | None = None) -> Image:
    """A contiguous grey or RGB uint8 picture. A deeper one is scaled so that `white`, or its `white_level`, is 255."""
    if not isinstance(image, np.ndarray):
        raise OculetError(f"an image must be a NumPy array, not {type(image).__name__}")
    if image.ndim == 3 and image.shape[2] in (1, 2, 3, 4):
        if image.shape[2] != 3:
            image = image[:, :, :3] if image.shape[2] == 4 else image[:, :, 0]
    elif image.ndim != 2:
        raise OculetError(f"an image must have the shape (height, width) or (height, width, 3 or 4), not {image.shape}")
    check_size(image.shape[1], image.shape[0])
    if image.dtype == np.uint8:
        return np.ascontiguousarray(image)
    gain = np.float32(255 / (white or white_level(image)))
    if image.dtype == np.uint16:
        return cast(Image, cv2.convertScaleAbs(image, alpha=float(gain)))
    scaled = np.multiply(image, gain, dtype=np.float32, order="C") + np.float32(0.5)
    return np.asarray(scaled.clip(0, 255, out=scaled), np.uint8)


def white_level(image: NDArray[Any]) -> int:
    """The top of the smallest usual range that holds the brightest pixel.

    The type does not tell: 12-bit cameras write uint16, and floats run to 1 or to 255.
    """
    if image.dtype.kind not in "uif":
        raise OculetError(f"an image must hold integers or floats, not {image.dtype}")
    darkest, brightest = float(image.min()), float(image.max())
    # Resampled floats overshoot their range a little.
    slack, whites = (0.25, (1, *_WHITES)) if image.dtype.kind == "f" else (0.0, _WHITES)
    for white in whites:
        if -slack * max(brightest, 0.1) <= darkest and brightest <= white * (1 + slack):
            return white
    raise OculetError(
        f"the image holds values from {darkest:g} to {brightest:g}; "
        "give finite ones within 0 to 1, 0 to 255 or 0 to 65535"
    )
