"""The camera: focus, exposure, haze, gamma, noise and compression."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.synthetic.closeup.anatomy import Eye
from oculet.synthetic.closeup.canvas import Layer, Random, between, log_between


@dataclass(frozen=True)
class Sensor:
    """Levels are shares of white. The defaults are a good infrared camera."""

    gain: float = 0.7
    black: float = 0.02
    gamma: float = 1.0
    blur_px: float = 0.6
    sharpen: float = 0.0
    noise: float = 0.006
    noise_grain_px: float = 0.0
    jpeg_quality: int | None = None
    shutter: float = 0.3  # the share of a frame's time for which light is collected

    def level(self, shade: float) -> float:
        return float(min(self.black + (1 - self.black) * (shade * self.gain) ** self.gamma, 1))

    def capture(self, rng: Random, light: Layer) -> NDArray[np.uint8]:
        light = cv2.GaussianBlur(light, (0, 0), self.blur_px)
        image = np.minimum(np.maximum(light * self.gain, 1e-5), 1.1) ** self.gamma * (1 - self.black) + self.black
        grain = white_noise(rng, image.shape)
        if self.noise_grain_px:
            grain = cv2.GaussianBlur(grain, (5, 5), self.noise_grain_px) * (2.5 * self.noise_grain_px)
        image += grain * self.noise
        if self.sharpen:
            image += (image - cv2.GaussianBlur(image, (0, 0), 1.3)) * self.sharpen
        grey = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
        if self.jpeg_quality is None:
            return np.asarray(grey, np.uint8)
        _, packed = cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality))
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), np.uint8)


@cache
def _noise_stock() -> Layer:
    return np.random.default_rng(0).standard_normal(1 << 20, np.float32)


def white_noise(rng: Random, shape: tuple[int, ...]) -> Layer:
    """Small pictures take a slice of a stock, which is much quicker than drawing new numbers."""
    stock, size = _noise_stock(), shape[0] * shape[1]
    if size > len(stock) // 16:
        return rng.standard_normal(shape, np.float32)
    start = rng.integers(len(stock) - size)
    return stock[start : start + size].reshape(shape)


def random_sensor(rng: Random, eye: Eye, pupil_px: float) -> Sensor:
    """A camera that may be poor, but in which a pupil of this size can still be made out."""
    for _ in range(6):
        gain = between(rng, 0.4, 1.1) if rng.random() < 0.55 else log_between(rng, 0.12, 1.8)
        black = between(rng, 0, 0.1) if rng.random() < 0.7 else between(rng, 0.1, 0.5)
        tone = Sensor(min(gain, 0.8 / eye.iris_shade), black, log_between(rng, 0.8, 1.3))
        contrast = abs(tone.level(eye.iris_shade) - tone.level(eye.pupil_shade)) or 0.1
        if contrast > 5 / 255:
            break
    defocus = log_between(rng, 0.008, 0.04) if rng.random() < 0.8 else between(rng, 0.04, 0.13)
    return Sensor(
        tone.gain,
        tone.black,
        tone.gamma,
        blur_px=max(between(rng, 0.3, 0.8), defocus * min(pupil_px, 40)),
        sharpen=between(rng, 0.3, 1.5) if rng.random() < 0.15 else 0.0,
        noise=min(log_between(rng, 0.002, 0.035), contrast * between(rng, 0.15, 0.5)),
        noise_grain_px=between(rng, 0.5, 1.2) if rng.random() < 0.4 else 0.0,
        jpeg_quality=int(rng.integers(35 if contrast > 0.1 else 75, 96)) if rng.random() < 0.4 else None,
        shutter=rng.random(),
    )
