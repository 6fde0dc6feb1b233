"""The whole of `oculet train pupil`: render, train the three networks, export."""

import hashlib
from dataclasses import asdict, dataclass
from math import ceil
from pathlib import Path

import cv2
import numpy as np
import torch

from oculet.files import json_text, sha256
from oculet.pupil.crop import CONTEXT_FRAMES
from oculet.pupil.models import load_models
from oculet.training.export import load_weights
from oculet.training.loop import Schedule
from oculet.training.pupil.decoys import find_decoys
from oculet.training.pupil.edge import EdgeNetwork
from oculet.training.pupil.examples import render_pools
from oculet.training.pupil.networks import Locator, Segmenter
from oculet.training.pupil.photos import load_eyeless_photos
from oculet.training.pupil.train import (
    export_edge,
    export_locator,
    export_segmenter,
    locator_mixture,
    segmenter_mixture,
    train_edge,
    train_locator,
    train_segmenter,
)

WEIGHT_DECAY = 0.03
_EDGE_STEPS_PER_STEP = 0.7


@dataclass(frozen=True)
class Recipe:
    """With no locator steps, the new segmenter goes with the locator that it started from, or the one that ships."""

    examples: int
    steps: int
    locator_steps: int
    frames: int = CONTEXT_FRAMES
    learning_rate: float = 6e-3
    seed: int = 0

    def schedule(self, steps: int) -> Schedule:
        return Schedule(steps, self.learning_rate, WEIGHT_DECAY, seed=self.seed)


def locator_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}-locator.onnx")


def edge_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}-edge.onnx")


def train_pupil(recipe: Recipe, path: Path, *, material: Path | None = None, start: Path | None = None) -> None:
    """Write the segmenter to `path` and the other two beside it. An interrupted run carries on where it stopped."""
    cv2.setNumThreads(1)  # the pictures are too small to share out
    torch.manual_seed(recipe.seed)
    segmenter, locator, edge = Segmenter(recipe.frames), Locator(), EdgeNetwork()
    earlier = load_models(start) if start or not recipe.locator_steps else None
    if earlier:
        load_weights(locator, earlier.locator)
    if earlier and start:
        segmenter = Segmenter(earlier.frames)
        load_weights(segmenter, earlier.segmenter)
        segmenter = segmenter.with_frames(recipe.frames)
        if earlier.edge:
            load_weights(edge, earlier.edge)
    photos = load_eyeless_photos(material) if material else []
    pools = render_pools(np.random.default_rng(recipe.seed), recipe.examples, photos)

    training = {**asdict(recipe), "photos": len(photos), "start": start and sha256(start)}
    # The name ties a checkpoint to its data, which the schedule inside it does not describe.
    tag = hashlib.sha256(json_text(training).encode()).hexdigest()[:8]
    checkpoints = [path.with_name(f"{path.stem}-{tag}-{name}.npz") for name in ("locator", "segmenter", "edge")]
    if recipe.locator_steps:
        train_locator(locator, locator_mixture(pools), recipe.schedule(recipe.locator_steps), checkpoints[0])
    mixture = segmenter_mixture(pools, find_decoys(locator, pools.wide))
    train_segmenter(segmenter, mixture, recipe.schedule(recipe.steps), checkpoints[1])
    train_edge(edge, pools, recipe.schedule(ceil(recipe.steps * _EDGE_STEPS_PER_STEP)), checkpoints[2])
    export_locator(locator, locator_path(path), training)
    export_edge(edge, edge_path(path), training)
    export_segmenter(segmenter, path, locator_path(path), training, edge_path(path))
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
