"""Labelled frames at the plain autoencoder's size, each with its neighbours, and batches of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from oculet.errors import OculetError
from oculet.pupil.crop import CONTEXT_FRAMES
from oculet.pupil.whole_frame import shrink
from oculet.training.datasets.pupil import PupilSet

# Each includes those before it. The paper tried the first, and proposes the other two.
AUGMENTATIONS = ("none", "flips and rotations", "gamma", "perspective")
MAX_PIXELS = 4 << 30


class Clips(NamedTuple):
    """Every frame of some sequences, in order. `visible` is NaN for a frame with no label."""

    images: NDArray[np.uint8]
    masks: NDArray[np.uint8]
    neighbours: NDArray[np.intp]
    visible: NDArray[np.float32]
    sequences: NDArray[np.intp]

    def stacks(self, rows: NDArray[np.intp], frames: int = CONTEXT_FRAMES) -> Tensor:
        first = (CONTEXT_FRAMES - frames) // 2
        return torch.from_numpy(self.images[self.neighbours[rows, first : first + frames]]).float()


def load_clips(sets: Sequence[PupilSet], size_px: tuple[int, int], *, masks: bool = True) -> Clips:
    images: list[NDArray[np.uint8]] = []
    coverages, neighbours, visible, sequences = [], [], [], []
    blank = np.zeros(size_px[::-1], np.uint8)
    for number, one in enumerate(sets):
        first = len(images)
        for frame, label in one.read(all_between=not one.stills):
            if len(images) * blank.size > MAX_PIXELS:
                raise OculetError(
                    f"the limit at this size is {MAX_PIXELS // blank.size:,} frames; give fewer sequences"
                )
            images.append(shrink(frame.image, *size_px))
            visible.append(np.nan if label is None else label.visible)
            wanted = masks and label is not None and label.visible
            coverages.append(shrink(label.coverage(frame.image), *size_px) if label and wanted else blank)
            sequences.append(number)
        steps = (np.arange(CONTEXT_FRAMES) - CONTEXT_FRAMES // 2) * (not one.stills)
        neighbours.append((np.arange(first, len(images))[:, None] + steps).clip(first, len(images) - 1))
    arrays = np.array(images), np.array(coverages), np.concatenate(neighbours), np.array(visible, np.float32)
    return Clips(*arrays, np.array(sequences))


def draw_batch(
    clips: Clips, rows: NDArray[np.intp], frames: int, augmentation: str, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Stacks from 0 to 255, and the centre frame's mask from 0 to 1."""
    stacks, masks = clips.stacks(rows, frames), torch.from_numpy(clips.masks[rows, None]) / 255
    level = AUGMENTATIONS.index(augmentation)
    if level == 0:
        return stacks, masks
    count, _, height, width = stacks.shape
    turn_rad = random.normal(0, 0.12, count)
    warps = np.tile(np.eye(3), (count, 1, 1))
    warps[:, :2, :2] = np.array([[np.cos(turn_rad), -np.sin(turn_rad)], [np.sin(turn_rad), np.cos(turn_rad)]]).T
    warps[:, :2, :2] *= [[1, height / width], [width / height, 1]]
    warps[:, :, :2] *= np.where(random.random((count, 1, 2)) < (0.5, 0.2), -1, 1)
    if level >= 2:
        stacks = 255 * (stacks / 255) ** torch.from_numpy(np.exp(random.normal(0, 0.35, (count, 1, 1, 1)))).float()
    if level >= 3:
        warps += random.normal(0, 0.12, warps.shape).clip(-0.25, 0.25)
    points = functional.pad(
        functional.affine_grid(torch.eye(2, 3)[None], [1, 1, height, width], False), (0, 1), value=1
    )
    moved = points.reshape(-1, 3) @ torch.from_numpy(warps).float().mT
    grid = (moved[..., :2] / moved[..., 2:].clamp(min=0.2)).reshape(count, height, width, 2)
    both = functional.grid_sample(torch.cat([stacks, masks], 1), grid, padding_mode="border", align_corners=False)
    return both[:, :-1], both[:, -1:]
