"""Batches of rendered crops, varied afresh each time. A group is several shots of one eye in one sitting."""

from typing import NamedTuple

import cv2
import numpy as np

from oculet.synthetic.heads.sheet import Array
from oculet.training.gaze.pool import Pool

GROUP = 4
_SHUT_BLINK, _OPEN_BLINK = 0.55, 0.3


class Batch(NamedTuple):
    """float32 arrays that start with the axes (group, shot)."""

    images: Array
    head: Array
    gaze_rad: Array
    closed: Array
    openness: Array
    hidden: Array


def draw_batch(pool: Pool, groups: int, random: np.random.Generator) -> Batch:
    """What differs between people and rooms is varied by group; what differs between frames, by shot."""
    sittings, shots, crops = pool.blink.shape
    chosen = (
        random.integers(sittings, size=(groups, 1)),
        random.random((groups, shots)).argsort(axis=1)[:, :GROUP],
        random.integers(crops, size=(groups, 1)),
    )
    roll_rad = _vary(random, groups, 0.04, 0.012)
    off_eye = random.random((groups, GROUP)) < 0.012
    images = _relight(_move(pool.images[chosen], roll_rad, off_eye, random), random)

    head = pool.head[chosen]
    head[..., :2] = _rolled(head[..., :2], roll_rad) + np.stack([_vary(random, groups, 0.07, 0.02) for _ in "py"], -1)
    head *= random.random((groups, 1, 1)) > 0.12
    closed = np.clip((pool.blink[chosen] - _OPEN_BLINK) / (_SHUT_BLINK - _OPEN_BLINK), 0, 1)
    hidden = np.maximum(pool.covered[chosen], off_eye)
    arrays = images, head, _rolled(pool.gaze_rad[chosen], roll_rad), closed, pool.gap_mm[chosen] / 10, hidden
    return Batch(*(array.astype(np.float32, copy=False) for array in arrays))


def _vary(random: np.random.Generator, groups: int, by_group: float, by_shot: float) -> Array:
    return random.normal(0, by_group, (groups, 1)) + random.normal(0, by_shot, (groups, GROUP))


def _rolled(angles_rad: Array, roll_rad: Array) -> Array:
    """Pitch and yaw as they appear once the picture is turned clockwise."""
    pitch, yaw = angles_rad[..., 0], angles_rad[..., 1]
    up, left, forward = np.sin(pitch), np.cos(pitch) * np.sin(yaw), np.cos(pitch) * np.cos(yaw)
    up, left = up * np.cos(roll_rad) + left * np.sin(roll_rad), left * np.cos(roll_rad) - up * np.sin(roll_rad)
    return np.stack([np.arcsin(up), np.arctan2(left, forward)], axis=-1)


def _move(images: Array, roll_rad: Array, off_eye: Array, random: np.random.Generator) -> Array:
    """Shift, scale and turn as the mesh's errors on real faces do; `off_eye` crops show only the skin nearby."""
    groups, _, height, width, _ = images.shape
    scale = np.exp(_vary(random, groups, 0.06, 0.012) + 0.02)
    aspect = np.exp(_vary(random, groups, 0.03, 0))
    cos, sin = scale * np.cos(roll_rad), scale * np.sin(roll_rad)
    linear = np.stack([cos, -sin * aspect, sin, cos * aspect], axis=-1).reshape(groups, GROUP, 2, 2)
    shift = np.stack([_vary(random, groups, 1.2, 0.7) for _ in "xy"], axis=-1)
    linear[off_eye] *= 2
    shift[off_eye, 1] = random.choice([-1, 1], off_eye.sum()) * height * random.uniform(0.9, 1.3, off_eye.sum())
    middle = np.array([width - 1, height - 1]) / 2
    warps = np.concatenate([linear, (middle - linear @ middle + shift)[..., None]], axis=-1)
    moved = np.empty_like(images)
    for index in np.ndindex(groups, GROUP):
        border = cv2.BORDER_CONSTANT if off_eye[index] and random.random() < 0.3 else cv2.BORDER_REPLICATE
        cv2.warpAffine(images[index], warps[index], (width, height), moved[index], borderMode=border)
    return moved


def _relight(images: Array, random: np.random.Generator) -> Array:
    """Other tone curves and colour rendering, down to none, and uneven light across the crop."""
    groups, _, height, width, channels = images.shape
    lit = np.empty(images.shape, np.float32)
    levels = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
    for group in range(groups):
        strip = images[group].reshape(-1, width, channels)
        if channels == 3:
            saturation = 0 if random.random() < 0.08 else random.uniform(0.5, 1.5)
            mixing = saturation * (np.eye(3) + random.normal(0, 0.04, (3, 3))) + (1 - saturation) * np.array(
                [0.3, 0.59, 0.11]
            )
            strip = cv2.transform(strip, mixing)
        gamma = random.normal(0, 0.22)
        curve = levels ** np.float32(np.exp(gamma)) * np.float32(255 * np.exp(gamma + random.normal(-0.1, 0.25)))
        field = cv2.resize(
            random.normal(1, random.uniform(0, 0.16), (3, 4)).astype(np.float32),
            (width, height),
            interpolation=cv2.INTER_CUBIC,
        )
        toned = cv2.LUT(strip, np.minimum(curve, 255)).reshape(images.shape[1:])
        np.multiply(toned, np.repeat(field[..., None], channels, axis=2), out=lit[group])
    return lit
