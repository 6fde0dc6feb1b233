"""Relight a softly lit portrait: lamps, the shadows of brow and nose, and shine on the skin."""

import cv2
import numpy as np

from oculet.synthetic.heads.sheet import Array, grid_mm, ramp, smooth_noise, tinted

_MM_PER_PX = 2.0
_SHADOW_STEPS_MM = (3, 6, 10, 15, 22, 32)
LIGHTS = ("front", "overhead", "side", "mixed")


def even_light() -> Array:
    """Leaves the portrait as it was lit."""
    x, y = grid_mm(1 / _MM_PER_PX)
    return np.ones((y.size, x.size, 3), np.float32)


def random_light(random: np.random.Generator, depth_mm: Array, kind: str) -> Array:
    """An RGB map that multiplies the portrait's gamma-encoded colours, near 1 around the eyes."""
    depth = cv2.resize(depth_mm, None, fx=1 / _MM_PER_PX, fy=1 / _MM_PER_PX, interpolation=cv2.INTER_AREA)
    slopes = [cv2.Sobel(depth, cv2.CV_32F, *order, scale=1 / 8 / _MM_PER_PX) for order in ((1, 0), (0, 1))]
    length = np.sqrt(slopes[0] ** 2 + slopes[1] ** 2 + 1)
    normals = cv2.merge([slopes[0] / length, slopes[1] / length, -1 / length])
    hollow = ramp(depth - cv2.GaussianBlur(depth, (0, 0), 6), -2, 7)
    light = tinted(1 - random.uniform(0, 0.6) * hollow, np.full(3, np.exp(random.uniform(np.log(0.08), np.log(0.8)))))
    main = {
        "front": (random.normal(0, 0.4), random.normal(0, 0.4), -1),
        "overhead": (random.normal(0, 0.35), -1, -random.uniform(0.1, 0.8)),
        "side": (random.choice([-1, 1]), random.normal(-0.2, 0.3), -random.uniform(0, 0.8)),
        "mixed": (random.normal(), random.normal(-0.3, 0.8), -random.uniform(0.2, 1)),
    }[kind]
    fill = (random.normal(0, 0.7), random.normal(0.2, 0.5), -1)
    for towards, power in ((main, 1.0), (fill, random.uniform(0, 0.35))):
        direction = np.array(towards) / np.linalg.norm(towards)
        diffuse = ramp(cv2.transform(normals, direction[None]), -random.uniform(0, 0.4), 1)
        shine = gloss(normals, direction) * random.uniform(0, 0.8)
        lamp = (diffuse + shine) * unshadowed(depth, direction, random.uniform(2, 9), _MM_PER_PX)
        light += tinted(lamp, power * np.exp(random.normal(0, 0.12) * np.array([1, 0, -1.3])))
    light *= cv2.merge([np.exp(smooth_noise(random, depth.shape, 14) * random.uniform(0, 0.2))] * 3)
    encoded: Array = cv2.pow(light / light[55:85, 30:80].mean(), 1 / 2.0)
    return encoded


def dark_sockets(random: np.random.Generator) -> Array:
    """An RGB map of the darkness around the eyes: pigment, or the shadow of brows and glasses."""
    x, y = grid_mm(1 / _MM_PER_PX)
    across, down = (
        (np.abs(x) - random.uniform(24, 33)) / random.uniform(17, 28),
        (y - random.uniform(-4, 3)) / random.uniform(10, 17),
    )
    darkness = ramp(np.hypot(across, down), 1.25, random.uniform(0.3, 0.9)) * (
        random.uniform(0, 0.75) * random.random() ** 1.3
    )
    return 1 - tinted(darkness, np.array([1, 0.97, 0.93]))


def gloss(normals: Array, towards_lamp: Array) -> Array:
    """A lamp's highlight on skin that is seen along z, from 0 to 1."""
    halfway = towards_lamp - (0, 0, 1)
    highlight: Array = np.maximum(cv2.transform(normals, halfway[None] / np.linalg.norm(halfway)), 0.5) ** 24
    return highlight


def unshadowed(depth_mm: Array, towards_lamp: Array, softness_mm: float, mm_per_px: float) -> Array:
    """The share of a lamp's light that reaches each place on a depth map."""
    blocked = np.full_like(depth_mm, -np.inf)
    for step in _SHADOW_STEPS_MM:
        x, y, z = (towards_lamp * step).tolist()
        shift = np.array([[1, 0, -x / mm_per_px], [0, 1, -y / mm_per_px]])
        ahead = cv2.warpAffine(depth_mm, shift, depth_mm.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        np.maximum(blocked, (depth_mm + z - ahead) * (10 / step) ** 0.5, out=blocked)
    return cv2.GaussianBlur(ramp(blocked, softness_mm / 2, -softness_mm / 2), (0, 0), 0.8)
