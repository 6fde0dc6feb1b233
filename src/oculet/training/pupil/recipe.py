"""The whole of `oculet train pupil`: render, train both networks, export."""

from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from oculet.pupil.crop import CONTEXT_FRAMES
from oculet.pupil.models import load_models
from oculet.training.export import load_weights
from oculet.training.loop import Schedule
from oculet.training.pupil.decoys import find_decoys
from oculet.training.pupil.examples import render_pools
from oculet.training.pupil.networks import Locator, Segmenter
from oculet.training.pupil.photos import load_eyeless_photos
from oculet.training.pupil.train import (
    export_locator,
    export_segmenter,
    locator_mixture,
    segmenter_mixture,
    train_locator,
    train_segmenter,
)

WEIGHT_DECAY = 0.03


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


def train_pupil(recipe: Recipe, path: Path, *, material: Path | None = None, start: Path | None = None) -> None:
    """Write the segmenter to `path` and the locator beside it. An interrupted run carries on where it stopped."""
    cv2.setNumThreads(1)  # the pictures are too small to share out
    torch.manual_seed(recipe.seed)
    segmenter, locator = Segmenter(recipe.frames), Locator()
    earlier = load_models(start) if start else None
    if earlier:
        load_weights(segmenter, earlier.segmenter)
        load_weights(locator, earlier.locator)
    photos = load_eyeless_photos(material) if material else []
    pools = render_pools(np.random.default_rng(recipe.seed), recipe.examples, photos)

    checkpoints = [path.with_name(f"{path.name}.{name}.npz") for name in ("segmenter", "locator")]
    if recipe.locator_steps:
        train_locator(locator, locator_mixture(pools), recipe.schedule(recipe.locator_steps), checkpoints[1])
    training = {**asdict(recipe), "photos": len(photos), "start": earlier and earlier.segmenter.sha256}
    own_locator = locator_path(path) if recipe.locator_steps or earlier else None
    if not own_locator:
        load_weights(locator, load_models().locator)
    mixture = segmenter_mixture(pools, find_decoys(locator, pools.wide))
    train_segmenter(segmenter, mixture, recipe.schedule(recipe.steps), checkpoints[0])
    if own_locator:
        export_locator(locator, own_locator, training)
    export_segmenter(segmenter, path, own_locator, training)
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
