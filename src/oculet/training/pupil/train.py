"""Training and exporting the pupil networks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from oculet.files import sha256
from oculet.pupil.crop import CROP_PX, LOCATOR_VIEW_PX
from oculet.pupil.edge import INPUT_SHAPE
from oculet.synthetic.closeup.canvas import Random
from oculet.training.export import export_model
from oculet.training.gaze.muon import Muon
from oculet.training.loop import BatchLoss, Schedule, fit
from oculet.training.pupil.batches import locator_batch, segmenter_batch
from oculet.training.pupil.edge import EdgeNetwork, edge_batch, edge_loss
from oculet.training.pupil.examples import Example, Pools
from oculet.training.pupil.losses import locator_loss, segmenter_loss
from oculet.training.pupil.networks import Locator, Segmenter

# Pools of examples, each with the number that it gives to every batch.
Mixture = Sequence[tuple[Sequence[Example], int]]


def segmenter_mixture(pools: Pools, decoys: Sequence[Example]) -> Mixture:
    return (pools.stills, 15), (pools.sequences, 10), (decoys, 7)


def locator_mixture(pools: Pools) -> Mixture:
    return (pools.wide, 30), (pools.stills, 2)


def _draw(rng: Random, mixture: Mixture) -> list[Example]:
    drawn = [pool[index] for pool, count in mixture for index in rng.integers(len(pool), size=count)]
    return [drawn[index] for index in rng.permutation(len(drawn))]


def train_segmenter(network: Segmenter, mixture: Mixture, schedule: Schedule, checkpoint: Path | None = None) -> float:
    """Train in place, and return the running loss."""

    def batch_loss(rng: Random, device: torch.device) -> torch.Tensor:
        return segmenter_loss(network, segmenter_batch(rng, _draw(rng, mixture), network.frames), device)

    return _fit(network, batch_loss, schedule, checkpoint, "Training the segmenter")


def train_locator(network: Locator, mixture: Mixture, schedule: Schedule, checkpoint: Path | None = None) -> float:
    """Train in place, and return the running loss."""

    def batch_loss(rng: Random, device: torch.device) -> torch.Tensor:
        return locator_loss(network, locator_batch(rng, _draw(rng, mixture)), device)

    return _fit(network, batch_loss, schedule, checkpoint, "Training the locator")


def train_edge(network: EdgeNetwork, pools: Pools, schedule: Schedule, checkpoint: Path | None = None) -> float:
    """Train in place, and return the running loss."""
    usable = [
        example
        for example in pools.stills + pools.sequences
        if example.pupil and example.visible_share > 0.4 and example.pupil.major_px < 1.6 * example.aim[2]
    ]
    covered = [example for example in usable if 0.5 < example.visible_share < 0.93]

    def batch_loss(rng: Random, device: torch.device) -> torch.Tensor:
        return edge_loss(network, edge_batch(rng, _draw(rng, [(usable, 9), (covered or usable, 7)])), device)

    return _fit(network, batch_loss, schedule, checkpoint, "Training the edge network")


def _fit(network: torch.nn.Module, loss: BatchLoss, schedule: Schedule, checkpoint: Path | None, label: str) -> float:
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Muon(network.parameters(), schedule.weight_decay)
    return fit(network, loss, schedule, checkpoint=checkpoint, label=label, optimiser=optimiser)


def export_locator(network: Locator, path: Path, training: Mapping[str, Any]) -> None:
    example = {"picture": torch.randn(1, 1, LOCATOR_VIEW_PX, LOCATOR_VIEW_PX)}
    axes = {"picture": {2: "height", 3: "width"}, "cells": {2: "rows", 3: "columns"}}
    export_model(network, example, ["cells"], path, "pupil-locator", {"training": training}, axes)


def export_edge(network: EdgeNetwork, path: Path, training: Mapping[str, Any]) -> None:
    example = {"strip": torch.randn(1, *INPUT_SHAPE)}
    export_model(network, example, ["equations"], path, "pupil-edge", {"training": training})


def export_segmenter(
    network: Segmenter, path: Path, locator: Path | None, training: Mapping[str, Any], edge: Path | None = None
) -> None:
    """`locator` and `edge` are exported networks in the same folder; `load_models` says what None means."""
    details = {
        "architecture": "crop",
        "frames": network.frames,
        "locator": locator and {"file": locator.name, "sha256": sha256(locator)},
        "edge": edge and {"file": edge.name, "sha256": sha256(edge)},
        "training": training,
    }
    example = {"crops": torch.randn(1, network.frames, CROP_PX, CROP_PX)}
    export_model(network, example, ["maps", "moments", "verdict"], path, "pupil", details)
