"""Batches of rendered crops, varied afresh each time. A group is several shots of one eye in one sitting."""

from typing import NamedTuple

import cv2
import numpy as np

from oculet.gaze.normalise import CropSpec
from oculet.synthetic.heads.sheet import Array, ramp, smooth_noise
from oculet.training.gaze.network import GREY_FROM_RGB
from oculet.training.gaze.pool import Pool

GROUP = 4
_SHUT_BLINK, _OPEN_BLINK = 0.5, 0.25


class Batch(NamedTuple):
    """float32 arrays that start with the axes (group, shot)."""

    images: Array
    head: Array
    gaze_rad: Array
    closed: Array
    openness: Array
    hidden: Array


def draw_batch(pool: Pool, spec: CropSpec, groups: int, random: np.random.Generator, *, rough: bool = False) -> Batch:
    """What differs between people and rooms is varied by group; what differs between frames, by shot.

    A `rough` batch takes away cues that hold in renders but not in real pictures: the eye's exact place and texture.
    """
    sittings, shots, crops = pool.blink.shape
    chosen = (
        random.integers(sittings, size=(groups, 1)),
        random.random((groups, shots)).argsort(axis=1)[:, :GROUP],
        random.integers(crops, size=(groups, 1)),
    )
    roll_rad = _vary(random, groups, 0.04, 0.012)
    off_eye = random.random((groups, GROUP)) < 0.012
    astray_share = 0.6 if rough else 0.25
    images = _relight(_move(pool.images[chosen], spec, roll_rad, off_eye, astray_share, random), random)

    head = pool.head[chosen]
    head[..., :2] = _rolled(head[..., :2], roll_rad) + np.stack([_vary(random, groups, 0.07, 0.02) for _ in "py"], -1)
    head *= random.random((groups, 1, 1)) > 0.25
    closed = np.clip((pool.blink[chosen] - _OPEN_BLINK) / (_SHUT_BLINK - _OPEN_BLINK), 0, 1)
    hidden = np.maximum(pool.covered[chosen], off_eye)
    if rough:
        head[..., 0] += head[..., 2] * random.normal(0, 0.07, (groups, 1))
        for group in np.flatnonzero(random.random(groups) < 0.5):
            hidden[group] = np.maximum(hidden[group], _roughen(images[group, ..., 0], random))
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


def _move(
    images: Array, spec: CropSpec, roll_rad: Array, off_eye: Array, astray_share: float, random: np.random.Generator
) -> Array:
    """Cut grey crops, shifted, scaled and turned as the mesh's errors do. `off_eye` ones show only skin nearby."""
    groups, size = len(images), np.array([spec.width_px, spec.height_px])
    scale = np.exp(_vary(random, groups, 0.06, 0.012))
    aspect = np.exp(_vary(random, groups, 0.025, 0))
    cos, sin = np.cos(roll_rad) / scale, np.sin(roll_rad) / scale
    linear = np.stack([cos, sin, -sin * aspect, cos * aspect], axis=-1).reshape(groups, GROUP, 2, 2)
    shift_mm: Array = np.stack([_vary(random, groups, 1.0, 0.25) for _ in "xy"], axis=-1)
    # Behind glasses the mesh can miss an eye by a centimetre, mostly up or down.
    astray = random.random((groups, 1, 1)) < astray_share
    shift_mm += astray * np.stack([_vary(random, groups, 1.8, 0.4), _vary(random, groups, 3.2, 0.6)], axis=-1)
    shift = shift_mm / spec.mm_per_px
    linear[off_eye] /= 2
    shift[off_eye, 1] = (
        random.choice([-1, 1], off_eye.sum()) * spec.height_px * random.uniform(0.45, 0.6, off_eye.sum())
    )
    middle = (np.array(images.shape[3:1:-1]) - 1) / 2
    warps = np.concatenate([linear, (middle + shift - linear @ ((size - 1) / 2))[..., None]], axis=-1)
    moved = np.empty((groups, GROUP, spec.height_px, spec.width_px), np.uint8)
    for group in range(groups):
        # Cameras differ in colour, and some have none.
        mixing = np.array(GREY_FROM_RGB) + random.normal(0, 0.25) * np.array([1, -0.7, -0.3])
        for shot, image in enumerate(images[group]):
            grey = cv2.transform(image, mixing[None]) if spec.colour else image
            border = cv2.BORDER_CONSTANT if off_eye[group, shot] and random.random() < 0.3 else cv2.BORDER_REPLICATE
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cv2.warpAffine(grey, warps[group, shot], size.tolist(), moved[group, shot], flags, border)
    return moved


def _relight(images: Array, random: np.random.Generator) -> Array:
    """Other tone curves, uneven light, and the blotches that video compression leaves."""
    groups, _, height, width = images.shape
    lit = np.empty(images.shape, np.float32)
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    for group, strip in enumerate(images.reshape(groups, -1, width)):
        gamma = random.normal(0, 0.22)
        curve = levels ** float(np.exp(gamma)) * float(255 * np.exp(gamma + random.normal(-0.15, 0.3)))
        toned: Array = cv2.LUT(strip, np.minimum(curve, 255))
        if random.random() < 0.25:
            toned *= np.tile(_socket_shadow(height, width, random), (GROUP, 1))
        if random.random() < 0.25:
            toned += smooth_noise(random, strip.shape, GROUP * int(random.integers(6, 18))) * random.uniform(0, 2.2)
        field = 1 + smooth_noise(random, (height, width), int(random.integers(3, 9))) * random.uniform(0, 0.14)
        np.multiply(toned.reshape(GROUP, height, width), field, out=lit[group])
    return np.maximum(lit, 0, out=lit)[..., None]


def _socket_shadow(height: int, width: int, random: np.random.Generator) -> Array:
    """Under a ceiling lamp the eye can be several times darker than the cheek."""
    y, x = np.indices((height, width), np.float32)
    across = (x - random.normal(width / 2, 5)) / random.uniform(22, 45)
    down = (y - random.normal(height / 2 - 3, 4)) / random.uniform(13, 26)
    return 1 - random.uniform(0.3, 0.85) * ramp(np.hypot(across, down), 1.2, random.uniform(0.1, 0.7))


def _roughen(images: Array, random: np.random.Generator) -> Array:
    """Bend, mottle and blur one group in place, and now and then slide a hand in. Returns how hidden each eye is."""
    _, height, width = images.shape
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    bend = smooth_noise(random, (height, width, 2), int(random.integers(4, 8))) * random.uniform(0, 0.9)
    mottle = 1 + smooth_noise(random, (height, width), int(random.integers(8, 20))) * (0.12 * random.random() ** 2)
    blur_px = random.uniform(0.3, 1.1) * (random.random() < 0.3)
    hidden = np.zeros(len(images))
    for shot, image in enumerate(images):
        image[:] = cv2.remap(
            image * mottle, x + bend[..., 0], y + bend[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        if random.random() < 0.03:
            turn, edge_px = random.uniform(0, 2 * np.pi), random.uniform(-12, 22)
            outward_px = (x - width / 2) * float(np.cos(turn)) + (y - height / 2) * float(np.sin(turn))
            hand = (1 + 0.08 * smooth_noise(random, (height, width), 4)) * float(
                image.mean() * random.uniform(0.5, 1.6)
            )
            image += (hand - image) * ramp(outward_px, edge_px - 1.5, edge_px + 1.5)
            hidden[shot] = np.clip(1 - edge_px / 8, 0, 1)
        if blur_px:
            image[:] = cv2.GaussianBlur(image, (0, 0), blur_px * random.uniform(0.8, 1.25))
    return hidden
