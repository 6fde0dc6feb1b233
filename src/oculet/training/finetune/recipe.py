"""Gudi, Li and van Gemert's way of training (section 3.2), on top of the shared loop."""

import copy
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from oculet.geometry.directions import Floats, angle_between_deg, direction_from_angles
from oculet.training.datasets.crops import CropSet
from oculet.training.loop import Schedule, fit

PAPER_RATE = 1e-5
BATCH = 32
NOISE = 0.01
DECAY = 0.1
# In epochs without a better validation error. The paper gives only the second.
DECAY_PATIENCE, STOP_PATIENCE = 3, 5


class _Stalled(Exception):
    pass


class Plateau(nn.Module):
    """A network, its best weights so far, and the counts, all as module state so that checkpoints keep them."""

    steps: Tensor
    stale_epochs: Tensor
    decays: Tensor
    least_error_deg: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network, self.best = network, copy.deepcopy(network).requires_grad_(False)
        for name in ("steps", "stale_epochs", "decays"):
            self.register_buffer(name, torch.tensor(0))
        self.register_buffer("least_error_deg", torch.tensor(math.inf))

    def end_epoch(self, error_deg: float) -> bool:
        """Whether to go on."""
        if error_deg < self.least_error_deg:
            self.best.load_state_dict(self.network.state_dict())
            self.least_error_deg.fill_(error_deg)
            self.stale_epochs.zero_()
        else:
            self.stale_epochs += 1
            self.decays += self.stale_epochs == DECAY_PATIENCE
        return bool(self.stale_epochs < STOP_PATIENCE)


def errors_deg(network: nn.Module, crops: CropSet) -> Floats:
    """The angle between the network's gaze and the truth, for each crop."""
    device, was_training = next(network.parameters()).device, network.training
    images, head = (torch.split(torch.from_numpy(array).flatten(0, 1), BATCH) for array in (crops.images, crops.head))
    with torch.no_grad():
        found = [
            network.eval()(a.to(device).float(), b.to(device))[:, :2].cpu() for a, b in zip(images, head, strict=True)
        ]
    network.train(was_training)
    pair = torch.cat(found).numpy(), crops.gaze_rad.reshape(-1, 2)
    return angle_between_deg(*(direction_from_angles(*angles.T) for angles in pair))


def augmented(crops: CropSet, rows: np.ndarray, random: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """Images, head angles and gaze of the numbered crops: half of them mirrored, and all with noise."""
    where = np.unravel_index(rows, crops.head.shape[:2])
    images, head, gaze_rad = crops.images[where], crops.head[where], crops.gaze_rad[where]
    mirrored = random.random(len(rows)) < 0.5
    images[mirrored] = images[mirrored, :, ::-1]
    head[mirrored, 1] *= -1
    gaze_rad[mirrored, 1] *= -1
    pixels = torch.from_numpy(images).float()
    return pixels + torch.randn_like(pixels) * (255 * NOISE), torch.from_numpy(head), torch.from_numpy(gaze_rad)


def train_by_recipe(
    network: nn.Module,
    training: CropSet,
    validation: CropSet,
    *,
    learning_rate: float,
    epochs: int,
    seed: int = 0,
    checkpoint: Path | None = None,
    label: str = "Training",
) -> int:
    """Adam on the L2 loss until the validation error stalls. Keeps the best weights, and returns the epochs run."""
    state, count = Plateau(network), math.prod(training.head.shape[:2])
    per_epoch = max(count // BATCH, 1)

    @dataclass(frozen=True)
    class OnPlateau(Schedule):
        def rate_at(self, step: int) -> float:
            return self.learning_rate * DECAY ** int(state.decays)

    def loss(random: np.random.Generator, device: torch.device) -> Tensor:
        epoch, place = divmod(int(state.steps), per_epoch)
        if epoch and not place and not state.end_epoch(errors_deg(network, validation).mean()):
            raise _Stalled
        state.steps += 1
        rows = np.random.default_rng([seed, epoch, 1]).permutation(count)[place * BATCH : (place + 1) * BATCH]
        images, head, gaze_rad = (tensor.to(device) for tensor in augmented(training, rows, random))
        return nn.functional.mse_loss(network(images, head)[:, :2], gaze_rad)

    with suppress(_Stalled):
        schedule = OnPlateau(epochs * per_epoch, learning_rate, weight_decay=0, max_gradient_norm=math.inf, seed=seed)
        fit(state, loss, schedule, checkpoint=checkpoint, label=label)
        state.end_epoch(errors_deg(network, validation).mean())
    network.load_state_dict(state.best.state_dict())
    network.cpu().eval()
    return int(state.steps) // per_epoch
