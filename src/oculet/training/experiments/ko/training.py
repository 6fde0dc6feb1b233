"""Training the plain autoencoder and the learned confidence classifiers."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from oculet.errors import OculetError
from oculet.pupil.crop import CONTEXT_FRAMES
from oculet.pupil.whole_frame import ARCHITECTURE
from oculet.runtime import Model, manifest_path
from oculet.training.experiments.ko.clips import Clips, draw_batch, load_clips
from oculet.training.experiments.ko.networks import Autoencoder, Joint, TwoStage
from oculet.training.experiments.ko.sequences import training_sets
from oculet.training.experiments.study import Study, identity
from oculet.training.export import export_model, load_weights
from oculet.training.loop import Schedule, fit

BATCH = 16
LEARNING_RATE = 8e-3

# The loss of stacks, their masks and whether their pupil is visible.
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Variant:
    """The defaults are the paper's final network. `run` repeats a training with other random numbers."""

    frames: int = CONTEXT_FRAMES
    kernel: int = 7
    augmentation: str = "none"
    run: int = 0


PAPER = Variant()


def mask_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross entropy, and soft IoU because the pupil is a small part of the frame."""
    chances = logits.sigmoid()
    shared = (chances * masks).sum((1, 2, 3))
    iou = shared / ((chances + masks).sum((1, 2, 3)) - shared + 1)
    return 5 * binary_cross_entropy_with_logits(logits, masks) + (1 - iou).mean()


class Trainer:
    def __init__(self, study: Study) -> None:
        self.study = study

    @cached_property
    def source(self) -> Path:
        """Stands for the training data in the names of steps."""
        return Path(self.study.place("ko", identity(self.study.train_data)).name)

    @cached_property
    def _clips(self) -> Clips:
        return load_clips(training_sets(self.study), self.study.size.frame_px)

    def autoencoder(self, variant: Variant = PAPER) -> Path:
        """The model file of a network that has seen only frames with a visible pupil."""
        path = self.study.place("autoencoder", self.source, asdict(variant)).with_suffix(".onnx")
        if not manifest_path(path).exists():
            network = self.untrained(variant)
            checkpoint = path.with_suffix(".npz")
            self._fit(network, lambda stacks, masks, _: mask_loss(network(stacks), masks), variant, (1,), checkpoint)
            training = {**asdict(variant), "channels": self.study.size.channels, "steps": self.study.size.steps}
            details = {"architecture": ARCHITECTURE, "training": {**training, "seed": self.study.seed}}
            export_model(network, {"frames": self.example(variant)}, ["mask"], path, "pupil", details)
            checkpoint.unlink()
        return path

    def untrained(self, variant: Variant) -> Autoencoder:
        torch.manual_seed(self.study.seed + variant.run)
        return Autoencoder(variant.frames, self.study.size.channels, variant.kernel)

    def example(self, variant: Variant) -> Tensor:
        return 255 * torch.rand(1, variant.frames, *self.study.size.frame_px[::-1])

    def two_stage(self, augmentation: str) -> nn.Module:
        model = Model.load(self.autoencoder(), "pupil")
        segmenter = self.untrained(PAPER)
        load_weights(segmenter, model)
        network = TwoStage(segmenter, PAPER.frames, self.study.size.channels)

        def loss(stacks: Tensor, _: Tensor, visible: Tensor) -> Tensor:
            return binary_cross_entropy_with_logits(network(stacks), visible)

        checkpoint = self.study.place("two-stage", self.source, augmentation).with_suffix(".npz")
        return self._fit(network, loss, Variant(augmentation=augmentation), (0, 1), checkpoint)

    def joint(self) -> nn.Module:
        torch.manual_seed(self.study.seed)
        network = Joint(PAPER.frames, self.study.size.channels, PAPER.kernel)

        def loss(stacks: Tensor, masks: Tensor, visible: Tensor) -> Tensor:
            logits, verdicts = network.both(stacks)
            seen = visible > 0
            segmentation = mask_loss(logits[seen], masks[seen]) if seen.any() else 0
            return segmentation + binary_cross_entropy_with_logits(verdicts, visible)

        return self._fit(network, loss, PAPER, (0, 1), self.study.place("joint", self.source).with_suffix(".npz"))

    def _fit(
        self, network: nn.Module, loss: Loss, variant: Variant, labels: tuple[int, ...], checkpoint: Path
    ) -> nn.Module:
        """A finished checkpoint restores the network without a step, and so without loading the data."""

        def batch_loss(random: np.random.Generator, device: torch.device) -> Tensor:
            clips = self._clips
            if not len(usable := np.flatnonzero(np.isin(clips.visible, labels))):
                raise OculetError("the training data has no visible pupil")
            rows = random.choice(usable, BATCH)
            batch = *draw_batch(clips, rows, variant.frames, variant.augmentation, random), clips.visible[rows]
            return loss(*(torch.as_tensor(part).to(device) for part in batch))

        schedule = Schedule(self.study.size.steps, LEARNING_RATE, seed=self.study.seed + variant.run)
        fit(network, batch_loss, schedule, checkpoint=checkpoint, label=f"Training {checkpoint.stem}")
        return network
