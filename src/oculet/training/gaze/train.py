"""Train the eye network on rendered crops, and write it as ONNX."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from oculet.training.export import export_model
from oculet.training.gaze.batches import Batch, draw_batch
from oculet.training.gaze.muon import Muon
from oculet.training.gaze.network import OUTPUTS, EyeNetwork
from oculet.training.gaze.pool import Pool
from oculet.training.loop import Schedule, fit

GROUPS_PER_BATCH = 32
# Calibration removes a person's constant error, so the error that varies within a sitting counts for more.
_WITHIN_SITTING_WEIGHT = 2.0
_TYPICAL_SIGMA_RAD = 0.07


def batch_loss(network: EyeNetwork, batch: Batch, device: torch.device) -> torch.Tensor:
    """Absolute gaze error, discounted where the network expects it; and the errors of its other outputs."""
    images, head, gaze, closed, openness, hidden = (torch.from_numpy(array).to(device) for array in batch)
    raw = network.raw(images.flatten(0, 1), head.flatten(0, 1)).view(*images.shape[:2], -1)
    seen = ((1 - closed) * (1 - hidden))[..., None]
    error, log_sigma = raw[..., :2] - gaze, raw[..., 2:4]
    weight = seen * (_TYPICAL_SIGMA_RAD / log_sigma.detach().exp()).sqrt().clamp(0.3, 2)
    varying = error - (error * weight).sum(1, keepdim=True) / (weight.sum(1, keepdim=True) + 1e-6)
    gaze_loss = (weight * (error.abs() + _WITHIN_SITTING_WEIGHT * varying.abs())).mean()
    # The likelihood of a Laplace distribution whose standard deviation is sigma.
    sigma_loss = ((1 - hidden[..., None]) * (math.sqrt(2) * error.detach().abs() / log_sigma.exp() + log_sigma)).mean()
    # A missed blink gives a wrong gaze, and a false one only a gap, so shut eyes count double.
    lids_loss = binary_cross_entropy_with_logits(raw[..., 4], closed, (1 - hidden) * (1 + closed))
    lids_loss += ((raw[..., 5] - openness).abs() * (1 - hidden)).mean()
    hidden_loss = binary_cross_entropy_with_logits(raw[..., 6], hidden)
    loss: torch.Tensor = 10 * gaze_loss + 0.3 * sigma_loss + lids_loss + hidden_loss
    return loss


def train_network(
    network: EyeNetwork, pool: Pool, schedule: Schedule, checkpoint: Path | None = None, *, rough: bool = False
) -> float:
    """Train in place, and return the final running loss."""

    def loss(random: np.random.Generator, device: torch.device) -> torch.Tensor:
        return batch_loss(network, draw_batch(pool, network.spec, GROUPS_PER_BATCH, random, rough=rough), device)

    optimiser = Muon(network.parameters(), schedule.weight_decay)
    return fit(network, loss, schedule, checkpoint=checkpoint, label="Training the eye network", optimiser=optimiser)


def export_network(network: EyeNetwork, pool: Pool, path: Path, training: Mapping[str, Any]) -> None:
    """Write a model that `GazeTracker` loads, checked against torch on some of the pool's crops."""
    spec = network.spec
    batch = draw_batch(pool, spec, 1, np.random.default_rng(0))
    crops = batch.images[0].repeat(3 if spec.colour else 1, axis=-1)
    examples = {"crops": torch.tensor(crops), "head": torch.tensor(batch.head[0])}
    details = {"crop": asdict(spec), "outputs": OUTPUTS, "training": training}
    export_model(
        network, examples, ["gaze"], path, "gaze", details, {name: {0: "crop"} for name in (*examples, "gaze")}
    )
