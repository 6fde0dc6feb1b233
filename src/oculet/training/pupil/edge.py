"""The edge network: its layers, batches and loss."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from oculet.pupil.crop import CROP_PX, Window, cut
from oculet.pupil.edge import HARMONICS, INPUT_SHAPE, RAY_SAMPLES, RAYS, sample_strip
from oculet.synthetic.closeup.canvas import Random, log_between, rotation
from oculet.training.pupil.examples import Example

_WIDTH = 48
_OFFSET_UNIT, _WEIGHT_UNIT = 0.1, 20_000  # in radii, and in one over their square


class EdgeNetwork(nn.Module):
    """A strip in; out, the normal equations of the weighted fit, as five rows and their right-hand side."""

    harmonics: Tensor
    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(RAY_SAMPLES, _WIDTH, (1, 3)),
            nn.ReLU(),
            nn.Conv2d(_WIDTH, 32, (1, 3)),
            nn.ReLU(),
            nn.Conv2d(32, 32, (1, 3), dilation=(1, 2)),
            nn.ReLU(),
            nn.Conv2d(32, 2, 1),
        )
        harmonics = torch.tensor(HARMONICS, dtype=torch.float32)
        products = (harmonics[:, :, None] * harmonics[:, None]).reshape(RAYS, 25)
        self.register_buffer("harmonics", harmonics, persistent=False)
        # One product gives all the sums, with the units folded in: each node costs as much as a layer here.
        sums = torch.block_diag(products, harmonics * _OFFSET_UNIT) * _WEIGHT_UNIT  # type: ignore[no-untyped-call]
        self.register_buffer("sums", sums, persistent=False)

    def rays(self, strips: Tensor) -> tuple[Tensor, Tensor]:
        """Each ray's edge beyond the outline, and its weight: one over its variance. Both are in their units."""
        offsets, trust = self.layers(strips.clamp(-2, 2)).split(1, dim=1)
        return offsets, trust.sigmoid()

    def equations(self, offsets: Tensor, weights: Tensor) -> Tensor:
        return torch.cat([weights, weights * offsets], dim=3) @ self.sums

    def forward(self, strips: Tensor) -> Tensor:
        return self.equations(*self.rays(strips))


class EdgeBatch(NamedTuple):
    strips: Tensor
    corrections: Tensor  # (batch, 5): what would put each outline right
    spreads: Tensor  # (batch,): the spread that they were drawn with


def edge_batch(rng: Random, examples: Sequence[Example], repeats: int = 4) -> EdgeBatch:
    """Strips around outlines that are a little off, `repeats` of them for each example's pupil."""
    count = len(examples) * repeats
    strips = np.empty((count, *INPUT_SHAPE), np.float32)
    spreads = np.exp(rng.uniform(math.log(0.015), math.log(0.08), count))
    corrections = rng.standard_normal((count, 5)).clip(-2.5, 2.5) * spreads[:, None] * (1, 1, 1, 0.7, 0.7)
    for number, example in enumerate(examples):
        assert example.pupil is not None
        window = Window.around(*example.pupil[:2], example.pupil.major_px * log_between(rng, 0.88, 1.14))
        crop = cut(example.frames[len(example.frames) // 2], window)
        pupil = window.ellipse_in(example.pupil, CROP_PX)
        centre, true = np.array(pupil[:2]), rotation(math.radians(pupil.angle_deg)) * pupil[2:4] / 2
        for row in range(number * repeats, (number + 1) * repeats):
            size, dx, dy, stretch, shear = corrections[row].tolist()
            undo = np.array([[1 + size - stretch, -shear], [-shear, 1 + size + stretch]])
            matrix = true @ rotation(rng.random() * 7) @ undo / ((1 + size) ** 2 - stretch**2 - shear**2)
            sample_strip(crop, np.column_stack([matrix, centre - matrix @ (dx, dy)]), strips[row, :, 0])
    return EdgeBatch(torch.from_numpy(strips), torch.tensor(corrections).float(), torch.tensor(spreads).float())


def edge_loss(network: EdgeNetwork, batch: EdgeBatch, device: torch.device) -> Tensor:
    """The error that the fit leaves, and a little of each ray's own likelihood to get the weights started."""
    strips, corrections, spreads = (tensor.to(device) for tensor in batch)
    offsets, weights = network.rays(strips)
    equations = network.equations(offsets, weights).reshape(-1, 6, 5)
    offsets, weights = offsets.flatten(1) * _OFFSET_UNIT, weights.flatten(1) * _WEIGHT_UNIT
    prior = torch.eye(5, device=device) / spreads[:, None, None] ** 2
    left = (torch.linalg.solve(equations[:, :5] + prior, equations[:, 5]) - corrections) @ network.harmonics.T
    misses = (offsets - corrections @ network.harmonics.T).abs()
    likelihood = misses * (weights + 1).sqrt() - 0.5 * (weights + 1).log()
    loss: Tensor = (left.abs().mean(1) + 0.004).log().mean() + 0.1 * likelihood.mean() + 6
    return loss
