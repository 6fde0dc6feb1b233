"""What a cheap camera does to a picture."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from oculet.synthetic.heads.sheet import Array

_GRAIN_PX = 256


@dataclass(frozen=True)
class Webcam:
    """Optics, exposure, sensor noise and in-camera processing."""

    blur_px: float = 0.5
    gains: tuple[float, ...] = (1.0, 1.0, 1.0)
    veil: float = 0.0  # stray light that lifts the shadows, as a share of white; below zero, shadows are crushed
    gamma: float = 1.0
    noise: float = 1.5  # grey levels
    sharpening: float = 0.0
    jpeg_quality: int | None = None

    def capture(self, image: Array, random: np.random.Generator) -> Array:
        """A uint8 RGB picture as this camera would deliver it."""
        levels = (np.linspace(0, 1, 256)[:, None] * self.gains) ** self.gamma * (1 - self.veil) + self.veil
        image = cv2.LUT(
            cv2.GaussianBlur(image, (0, 0), self.blur_px), np.clip(levels * 255, 0, 255).astype(np.uint8)[None]
        )
        top, left = random.integers(_GRAIN_PX, size=2).tolist()
        height, width = image.shape[:2]
        grain = _grain(-(-height // _GRAIN_PX) + 1, -(-width // _GRAIN_PX) + 1)[top : top + height, left : left + width]
        image = cv2.addWeighted(image, 1, grain, self.noise / 32, -4 * self.noise)
        if self.sharpening:
            image = cv2.addWeighted(
                image, 1 + self.sharpening, cv2.GaussianBlur(image, (5, 5), 1.3), -self.sharpening, 0
            )
        if self.jpeg_quality:
            packed = cv2.imencode(
                ".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality]
            )
            image = cv2.cvtColor(np.asarray(cv2.imdecode(packed[1], cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB)
        return image


def random_webcam(random: np.random.Generator, skin: Array, *, dim: bool) -> Webcam:
    """A camera from sharp to soft; it exposes partly for the skin, and in dim light is darker and noisier."""
    exposure = random.uniform(0.3, 0.6) if dim else random.uniform(0.65, 1.25)
    exposure *= (170 / float(skin[0])) ** 0.5
    return Webcam(
        blur_px=random.uniform(0.3, 0.95),
        gains=tuple(exposure * np.exp(random.normal(0, 0.07) * np.array([1, 0, -1]) + random.normal(0, 0.02, 3))),
        veil=random.uniform(-0.09, 0.4) * random.random() * exposure,
        gamma=float(np.exp(random.normal(0, 0.15))),
        noise=random.uniform(0.5, 3) if dim else random.uniform(0.2, 2.6),
        sharpening=random.uniform(0, 1.2) * (random.random() < 0.6),
        jpeg_quality=int(random.integers(60, 98)),
    )


@cache
def _grain(tiles_down: int, tiles_across: int) -> Array:
    """Noise around 128 with a deviation of 32. Drawing it afresh would cost more than the rest of a frame."""
    random = np.random.default_rng(0)
    shape = (_GRAIN_PX, _GRAIN_PX)
    tile = random.normal(128, 28, (*shape, 1)) + random.normal(0, 15, (*shape, 3))
    return np.tile(np.clip(tile, 0, 255).round().astype(np.uint8), (tiles_down, tiles_across, 1))
