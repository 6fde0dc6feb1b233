"""Batches from examples: the tracker's own cuts, with jitter, flips and changes of tone."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.pupil.crop import (
    CONTEXT_FRAMES,
    CROP_PX,
    LOCATOR_STRIDE_PX,
    LOCATOR_VIEW_PX,
    MAP_PX,
    Window,
    cut,
    local_contrast,
    standardise,
)
from oculet.synthetic.closeup.canvas import Random, between, log_between
from oculet.synthetic.closeup.sensor import white_noise
from oculet.training.pupil.examples import Example

_LEVELS = np.linspace(0, 1, 256)
_LARGEST_LOCATED_PX = 48


class SegmenterBatch(NamedTuple):
    crops: torch.Tensor  # (batch, frames, 64, 64)
    maps: torch.Tensor  # (batch, 2, 32, 32): coverage of the visible part and of the whole pupil
    classes: torch.Tensor  # (batch, 3): chances of pupil, closed eye and neither


class LocatorBatch(NamedTuple):
    pictures: torch.Tensor  # (batch, 1, 80, 80)
    cells: torch.Tensor  # (batch, 5, 20, 20), as the locator returns them, with chances in place of logits


def _measurable(visible_share: float) -> float:
    """From a closed eye, with a sliver of pupil at most, to a pupil that can be measured."""
    return min(max((visible_share - 0.12) / 0.2, 0.0), 1.0)


def _orientation(rng: Random) -> tuple[bool, bool, bool]:
    """Mirror, upside down, on its side. Most cameras are upright."""
    return rng.random() < 0.5, rng.random() < 0.22, rng.random() < 0.14


def _turned(planes: NDArray[Any], orientation: tuple[bool, bool, bool]) -> NDArray[Any]:
    mirror, upside_down, on_side = orientation
    planes = planes[..., :: -1 if upside_down else 1, :: -1 if mirror else 1]
    return planes.swapaxes(-1, -2) if on_side else planes


def _retoned(rng: Random, frames: Image) -> Image:
    if rng.random() < 0.4:
        return frames
    black = between(rng, 0, 0.2) * (rng.random() < 0.4)
    curve = black + (1 - black) * _LEVELS ** log_between(rng, 0.75, 1.3) * between(rng, 0.65, 1.1)
    table = np.minimum(curve * 255 + 0.5, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(frames.reshape(-1, frames.shape[-1]), table), np.uint8).reshape(frames.shape)


def _trimmed(rng: Random, example: Example) -> Example:
    """The example with the picture's edge brought close to the aim, or across the pupil."""
    x_px, y_px, diameter_px = example.aim
    left, top, right, bottom = (
        max(diameter_px * between(rng, 0.1, 1), 2) if rng.random() < 0.45 else 1e5 for _ in range(4)
    )
    x0, y0 = max(round(x_px - left), 0), max(round(y_px - top), 0)
    part = np.s_[..., y0 : round(y_px + bottom) + 1, x0 : round(x_px + right) + 1]
    pupil = example.pupil and example.pupil._replace(x_px=example.pupil.x_px - x0, y_px=example.pupil.y_px - y0)
    return Example(example.frames[part], example.mask[part], pupil, (x_px - x0, y_px - y0, diameter_px))


def _sometimes_glowing(rng: Random, example: Example) -> Example:
    """Now and then, light from the retina in part of a still's pupil, leaving a dark core that is not the pupil."""
    if example.pupil is None or len(example.frames) > 1 or rng.random() > 0.2:
        return example
    image, mask, (x_px, y_px, major_px, _, _) = example.frames[0], example.mask, example.pupil
    ring = cv2.dilate(mask, np.ones((2 * round(major_px / 6) + 3,) * 2, np.uint8)) - mask
    contrast = cv2.mean(image, ring)[0] - cv2.mean(image, mask)[0]
    if contrast < 10:
        return example
    dx, dy = rng.normal(0, major_px / 5, 2)
    size_px = major_px * between(rng, 0.35, 0.8)
    core = Ellipse(x_px + dx, y_px + dy, size_px, size_px * between(rng, 0.6, 1), between(rng, 0, 180))
    dark = cv2.GaussianBlur(core.coverage(image.shape), (0, 0), 0.3 + major_px * between(rng, 0.02, 0.15))
    glow = (1 - dark) * mask * (contrast * between(rng, 0.1, 0.45) / 255)
    return example._replace(frames=np.minimum(image + glow, 255).astype(np.uint8)[None])


def _sometimes_slanted(rng: Random, example: Example) -> Example:
    """Now and then, the whole picture foreshortened along one axis, as a camera far off to the side sees it."""
    if example.pupil is None or example.pupil.minor_px < 0.7 * example.pupil.major_px or rng.random() > 0.15:
        return example
    height, width = example.mask.shape
    squeeze = between(rng, 0.45, 0.85)
    size = (round(width * squeeze), height) if rng.random() < 0.6 else (width, round(height * squeeze))
    kx, ky = size[0] / width, size[1] / height
    *frames, mask = (np.asarray(cv2.resize(plane, size), np.uint8) for plane in (*example.frames, example.mask))
    (x_px, y_px, *_), (xx, xy, yy) = example.pupil, example.pupil.moments
    pupil = Ellipse.from_moments((x_px + 0.5) * kx - 0.5, (y_px + 0.5) * ky - 0.5, xx * kx**2, xy * kx * ky, yy * ky**2)
    aim = example.aim[0] * kx, example.aim[1] * ky, example.aim[2] * pupil.major_px / example.pupil.major_px
    return Example(np.stack(frames), mask, pupil, aim)


def _fill_crops(rng: Random, frames: Image, window: Window, out: NDArray[np.float32]) -> None:
    """Cut `len(out)` frames. A still is repeated as the tracker repeats it, or shaken into a quiet video."""
    middle, kind = len(out) // 2, rng.random()
    if len(frames) == 1 and (kind < 0.65 or len(out) == 1):
        standardise(cut(frames[0], window), out[middle])
        out[:] = out[middle]
        return
    drift = rng.normal(0, window.side_px * 0.015, 2) if rng.random() < 0.25 else np.zeros(2)
    first, last = (int(rng.integers(-2, 1)), int(rng.integers(3))) if rng.random() < 0.06 else (-2, 2)
    direction = -1 if rng.random() < 0.25 else 1
    for slot in range(len(out)):
        step = min(max(slot - middle, first), last) * direction  # held at the ends of a recording
        moved = Window(window.left_px + round(drift[0] * step), window.top_px + round(drift[1] * step), window.side_px)
        frame = frames[len(frames) // 2 + step] if len(frames) > 1 else frames[0]
        standardise(cut(frame, moved if _overlaps(moved, frame) else window), out[slot])
    if len(frames) == 1:
        out += white_noise(rng, (len(out) * CROP_PX, CROP_PX)).reshape(out.shape) * log_between(rng, 0.005, 0.06)


def _overlaps(window: Window, image: Image) -> bool:
    left, top, side = window
    return bool(-side < left < image.shape[1] and -side < top < image.shape[0])


def segmenter_batch(rng: Random, examples: Sequence[Example], frames: int = CONTEXT_FRAMES) -> SegmenterBatch:
    """One training pair from each example, for a segmenter that takes `frames` frames."""
    crops = np.empty((len(examples), frames, CROP_PX, CROP_PX), np.float32)
    maps = np.zeros((len(examples), 2, MAP_PX, MAP_PX), np.float32)
    classes = np.zeros((len(examples), 3), np.float32)
    for row, original in enumerate(examples):
        example = _sometimes_glowing(rng, original)
        example = _trimmed(rng, example) if rng.random() < 0.1 else _sometimes_slanted(rng, example)
        x_px, y_px, diameter_px = example.aim
        # A window that always fitted would give away where a half-hidden pupil is, and how large.
        shift = 0.3 if rng.random() < 0.2 else 0.13
        dx, dy = rng.normal(0, diameter_px * shift, 2).clip(-diameter_px, diameter_px)
        window = Window.around(x_px + dx, y_px + dy, diameter_px * math.exp(rng.normal(0.02, 0.14)))
        if not _overlaps(window, example.mask):
            window = Window.around(*example.aim)
        _fill_crops(rng, _retoned(rng, example.frames), window, crops[row])
        pupil = example.pupil and window.ellipse_in(example.pupil, MAP_PX)
        if pupil and 0 < pupil.x_px < MAP_PX - 1 and 0 < pupil.y_px < MAP_PX - 1 and 2 < pupil.major_px < 1.2 * MAP_PX:
            maps[row, 1] = pupil.coverage((MAP_PX, MAP_PX))
            visible = cut(example.mask, window, MAP_PX, cv2.BORDER_CONSTANT) * np.float32(1 / 255)
            share = example.visible_share
            maps[row, 0] = maps[row, 1] if share > 0.99 else visible
            classes[row, :2] = _measurable(share), 1 - _measurable(share)
        else:
            classes[row, 2] = 1
        orientation = _orientation(rng)
        crops[row], maps[row] = _turned(crops[row], orientation), _turned(maps[row], orientation)
        if row and frames > 1 and rng.random() < 0.04:  # a cut in the video, or a lone bad frame
            for others in (np.s_[: frames // 2], np.s_[frames // 2 + 1 :])[rng.integers(2) :]:
                crops[row, others] = crops[row - 1, others]
    stack = torch.from_numpy(crops).contiguous(memory_format=torch.channels_last)
    return SegmenterBatch(stack, torch.from_numpy(maps), torch.from_numpy(classes))


def locator_batch(rng: Random, examples: Sequence[Example]) -> LocatorBatch:
    """One view of each example's labelled frame, at a random place and zoom."""
    count = LOCATOR_VIEW_PX // LOCATOR_STRIDE_PX
    pictures = np.empty((len(examples), 1, LOCATOR_VIEW_PX, LOCATOR_VIEW_PX), np.float32)
    cells = np.zeros((len(examples), 5, count, count), np.float32)
    steps = np.arange(count, dtype=np.float32)
    for row, original in enumerate(examples):
        example = _sometimes_slanted(rng, _sometimes_glowing(rng, original))
        if example.pupil and example.pupil.major_px > 15 and example.visible_share > 0.9 and rng.random() < 0.2:
            example = _trimmed(rng, example._replace(aim=example.pupil[:3]))
        window = _locator_window(rng, original, example)
        orientation = mirror, upside_down, on_side = _orientation(rng)
        grey = cut(example.frames[len(example.frames) // 2], window, LOCATOR_VIEW_PX)
        pictures[row, 0] = _turned(local_contrast(_retoned(rng, grey)), orientation)
        if example.pupil is None:
            continue
        x, y, major = window.ellipse_in(example.pupil, count)[:3]
        x, y = count - 1 - x if mirror else x, count - 1 - y if upside_down else y
        x, y = (y, x) if on_side else (x, y)
        if min(x, y) > -0.5 and max(x, y) < count - 0.5 and major * LOCATOR_STRIDE_PX < _LARGEST_LOCATED_PX:
            cells[row, 2], cells[row, 3], cells[row, 4] = x - steps, y - steps[:, None], math.log(major)
            squares = np.square(cells[row, 2]) + np.square(cells[row, 3])
            squares -= squares.min()
            seen = _measurable(example.visible_share)
            cells[row, 0] = seen * np.exp(squares * (-0.5 / (0.5 + 0.08 * major) ** 2))
            cells[row, 1] = (1 - seen) * np.exp(squares * (-0.5 / (1 + 0.15 * major) ** 2))
    cells[np.abs(cells) < 1e-4] = 0  # denormal numbers are slow
    return LocatorBatch(torch.from_numpy(pictures), torch.from_numpy(cells))


def _locator_window(rng: Random, original: Example, example: Example) -> Window:
    """A square that stays within an untrimmed picture, and covers a trimmed one's middle."""
    height, width = example.mask.shape
    side = round(max(original.mask.shape) * log_between(rng, 0.58, 1))
    left, top = (round((extent - side) * rng.random()) for extent in (width, height))
    return Window(left, top, side)
