"""Eye networks from labelled sittings: the shipped one fine-tuned, or a new one on any of the paper's inputs."""

import copy
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oculet.errors import OculetError
from oculet.gaze.network import EyeNetwork as ShippedNetwork
from oculet.gaze.normalise import CropSpec
from oculet.training.datasets.crops import CropSet
from oculet.training.datasets.splits import deal
from oculet.training.export import export_model, load_weights
from oculet.training.finetune.checkpoints import checkpoint_for
from oculet.training.finetune.recipe import PAPER_RATE, train_by_recipe
from oculet.training.finetune.vgg import Vgg16, load_features
from oculet.training.gaze.network import EyeNetwork
from oculet.training.gaze.pool import Pool
from oculet.training.gaze.train import train_network
from oculet.training.loop import Schedule

NETWORKS = ("default", "vgg16")
TUNING_STEPS = 150
TUNING_RATE = 2e-3
# The paper's rate suits weights that start from ImageNet. Random ones would hardly move.
RATES_FROM_RANDOM = {"default": 2e-3, "vgg16": 1e-4}

_SHOTS = 8
_VALIDATION_FOLDS = 8


class AnglesOnly(nn.Module):
    """The default network without its other outputs, which data sets of open eyes cannot teach."""

    def __init__(self, spec: CropSpec) -> None:
        super().__init__()
        self.eye = EyeNetwork(spec)

    def forward(self, crops: Tensor, head: Tensor) -> Tensor:
        return self.eye.raw(crops, head)[:, :2]


class Tuned(nn.Module):
    """Gaze from a fine-tuned network, and all else from the original, so that blinks and hands are seen as before."""

    def __init__(self, original: EyeNetwork) -> None:
        super().__init__()
        self.original, self.tuned = original, copy.deepcopy(original)

    def forward(self, crops: Tensor, head: Tensor) -> Tensor:
        return torch.cat([self.tuned(crops, head)[:, :2], self.original(crops, head)[:, 2:]], dim=1)


def tune_gaze(crops: CropSet, path: Path, schedule: Schedule) -> None:
    """Write the shipped network, tuned with its own loss and augmentation on crops of TRAINING_CROP."""
    shipped = ShippedNetwork()
    original = EyeNetwork(shipped.spec)
    load_weights(original, shipped.model)
    network = Tuned(original)
    checkpoint = checkpoint_for(path, crops.gaze_rad, shipped.model.sha256)
    train_network(network.tuned, _as_pool(crops, np.random.default_rng(schedule.seed)), schedule, checkpoint)
    training = {**asdict(schedule), "start": shipped.model.sha256, "frames": len(crops)}
    export_gaze(network, shipped.spec, path, training)
    checkpoint.unlink()


def new_network(name: str, spec: CropSpec, weights: Path | None = None, seed: int = 0) -> nn.Module:
    torch.manual_seed(seed)
    if name == "default":
        return AnglesOnly(spec)
    network = Vgg16()
    if weights:
        load_features(network, weights)
    return network


def train_new(
    name: str,
    spec: CropSpec,
    crops: CropSet,
    *,
    epochs: int,
    weights: Path | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    checkpoint: Path | None = None,
) -> tuple[nn.Module, dict[str, Any]]:
    """Train by the paper's recipe, validating on an eighth of the people, and say how."""
    groups = next((names for names in (crops.subjects, crops.sittings) if len(set(names)) > 1), None)
    if groups is None:
        raise OculetError("training a new network needs at least two people or sittings, to validate on one of them")
    weights = weights if name == "vgg16" else None
    network = new_network(name, spec, weights, seed)
    rate = learning_rate or (PAPER_RATE if weights else RATES_FROM_RANDOM[name])
    held = np.isin(groups, deal(groups.tolist(), _VALIDATION_FOLDS, seed)[0])
    label = f"Training {name} on {spec.kind} {spec.width_px}x{spec.height_px}"
    parts = crops.only(~held), crops.only(held)
    run = train_by_recipe(
        network, *parts, learning_rate=rate, epochs=epochs, seed=seed, checkpoint=checkpoint, label=label
    )
    start = "file" if weights else "random"
    return network, {"network": name, "start": start, "learning_rate": rate, "epochs": run, "frames": len(parts[0])}


def example_inputs(spec: CropSpec, count: int = 2) -> dict[str, Tensor]:
    shape = count, spec.height_px, spec.width_px, 3 if spec.colour else 1
    return {"crops": 255 * torch.rand(shape), "head": torch.zeros(count, 3)}


def export_gaze(network: nn.Module, spec: CropSpec, path: Path, training: Mapping[str, Any]) -> None:
    """Write a model that `GazeTracker` loads."""
    examples = example_inputs(spec, 1 + (spec.kind == "eye"))
    axes = {name: {0: "crop"} for name in (*examples, "gaze")}
    export_model(network, examples, ["gaze"], path, "gaze", {"crop": asdict(spec), "training": training}, axes)


def _as_pool(crops: CropSet, random: np.random.Generator) -> Pool:
    """Each sitting's frames dealt into groups, several times over so that the groups overlap."""
    groups = []
    for name in np.unique(crops.sittings):
        rows = np.flatnonzero(crops.sittings == name)
        for _ in range(4 if len(crops) < 2000 else 1):
            groups.append(np.resize(random.permutation(rows), (-(-len(rows) // _SHOTS), _SHOTS)))
    chosen = np.concatenate(groups)
    known = {"images": crops.images[chosen], "head": crops.head[chosen], "gaze_rad": crops.gaze_rad[chosen]}
    open_eyes = np.zeros(known["head"].shape[:3], np.float32)
    return Pool(**{field.name: known.get(field.name, open_eyes) for field in fields(Pool)})
