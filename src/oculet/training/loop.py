"""The training loop that every network shares: seeded, resumable, and on a GPU where there is one."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from math import cos, isfinite, pi
from pathlib import Path

import numpy as np
import torch

from oculet.errors import OculetError
from oculet.files import atomic_path, json_text
from oculet.progress import progress_bar

CHECKPOINT_EVERY_S = 30.0
WARM_UP_SHARE = 0.05

# The loss of one batch, drawn with the generator, on the device.
BatchLoss = Callable[[np.random.Generator, torch.device], torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    """AdamW with a linear warm-up and a cosine decay."""

    steps: int
    learning_rate: float
    weight_decay: float = 0.01
    max_gradient_norm: float = 5.0
    seed: int = 0

    def rate_at(self, step: int) -> float:
        share = (step + 0.5) / self.steps
        return self.learning_rate * min(share / WARM_UP_SHARE, (1 + cos(pi * share)) / 2)


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def hurried(network: torch.nn.Module, inputs: torch.Tensor) -> torch.autocast:
    """A context in which layers train in bfloat16, if the CPU has it. Elsewhere its emulation would be slower."""
    native = inputs.is_cpu and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast("cpu", torch.bfloat16, enabled=network.training and native)


def fit(
    network: torch.nn.Module,
    batch_loss: BatchLoss,
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    label: str = "Training",
    optimiser: torch.optim.Optimizer | None = None,
) -> float:
    """Train `network` in place, leave it on the CPU in eval mode, and return the running loss.

    Each step's generator depends on the seed and the step alone, so a resumed run equals an unbroken one.
    Seed torch with `schedule.seed` before building the network. The caller deletes the checkpoint.
    An `optimiser` replaces AdamW; it has one parameter group, and state shaped like the parameters.
    """
    device = best_device()
    network.to(device).train()
    optimiser = optimiser or torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay, fused=True)
    first_step, running_loss = 0, float("nan")
    if checkpoint is not None and checkpoint.exists():
        first_step, running_loss = _restore(checkpoint, network, optimiser, schedule)
    saved_s = time.monotonic()
    with progress_bar(label, schedule.steps) as advance:
        advance(first_step)
        for step in range(first_step, schedule.steps):
            random = np.random.default_rng([schedule.seed, step])
            torch.default_generator.manual_seed(int(random.integers(2**62)))
            optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
            optimiser.zero_grad()
            loss = batch_loss(random, device)
            value = loss.item()
            if not isfinite(value):
                raise OculetError(f"training diverged at step {step}; lower the learning rate")
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), schedule.max_gradient_norm, foreach=True)
            optimiser.step()
            running_loss = value if step == 0 else running_loss + (value - running_loss) / min(step + 1, 100)
            advance(1)
            if time.monotonic() - saved_s > CHECKPOINT_EVERY_S or step + 1 == schedule.steps:
                saved_s = time.monotonic()
                print(f"{label}: step {step + 1} of {schedule.steps}, loss {running_loss:.4f}", file=sys.stderr)
                if checkpoint is not None:
                    _store(checkpoint, network, optimiser, schedule, step + 1, running_loss)
    network.cpu().eval()
    return running_loss


def _store(
    path: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer, schedule: Schedule, step: int, loss: float
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for number, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{number}/{name}": value for name, value in state.items()}
    arrays = {name: value.detach().cpu().numpy() for name, value in tensors.items()}
    with atomic_path(path, overwrite=True) as temporary, temporary.open("wb") as file:
        np.savez(file, schedule=json_text(asdict(schedule)), step=step, loss=loss, **arrays)


def _restore(
    path: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer, schedule: Schedule
) -> tuple[int, float]:
    try:
        with np.load(path) as stored:
            if str(stored["schedule"]) != json_text(asdict(schedule)):
                raise ValueError("another schedule")
            network.load_state_dict({name: torch.tensor(stored[f"network/{name}"]) for name in network.state_dict()})
            parameters = optimiser.param_groups[0]["params"]
            for key in (key for key in stored.files if key.startswith("optimiser/")):
                _, number, name = key.split("/")
                parameter, value = parameters[int(number)], torch.tensor(stored[key])
                # The fused optimiser needs its moments laid out in memory as their parameter is.
                like = value.to(parameter.device) if name == "step" else torch.empty_like(parameter).copy_(value)
                optimiser.state[parameter][name] = like
            return int(stored["step"]), float(stored["loss"])
    except Exception as error:  # zip, NumPy and torch each have their own errors for a foreign file
        raise OculetError(f"{path} is damaged or from a run with other settings; delete it to start again") from error
