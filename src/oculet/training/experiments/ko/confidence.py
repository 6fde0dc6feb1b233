"""Table 2: telling whether the pupil is visible, by a learned classifier or by a rule."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from oculet.training.experiments.ko.clips import AUGMENTATIONS, Clips, load_clips
from oculet.training.experiments.ko.segmentation import Scorer
from oculet.training.experiments.ko.training import PAPER
from oculet.training.experiments.study import Result, Study

_SMOOTHING_FRAMES = 5


def confidence(study: Study) -> Result:
    scorer = Scorer(study)
    trainer = scorer.trainer

    @cache
    def clips() -> dict[str, Clips]:
        return {name: load_clips(sets, study.size.frame_px, masks=False) for name, sets in scorer.groups.items()}

    def learned(name: str, train: Callable[[], torch.nn.Module]) -> list[dict[str, float]]:
        def measure() -> list[dict[str, float]]:
            network = train()
            verdicts = {group: _verdicts(network, one) for group, one in clips().items()}
            return [
                {group: _accuracy(_smoothed(verdicts[group], one, frames), one) for group, one in clips().items()}
                for frames in (1, _SMOOTHING_FRAMES)
            ]

        accuracies: list[dict[str, float]] = study.remember(name, scorer.inputs(PAPER), measure)
        return accuracies

    def always() -> dict[str, float]:
        return {group: _accuracy(np.ones(len(one.visible), bool), one) for group, one in clips().items()}

    plain, smoothed = learned("two-stage", lambda: trainer.two_stage(AUGMENTATIONS[0]))
    rules = {
        "paper's rule, plain autoencoder": scorer.scores(PAPER),
        "paper's rule, oculet's network": scorer.scores(None, paper_rule=True),
        "oculet's default": scorer.scores(None),
    }
    methods = {
        "always visible": study.remember("always", [scorer.data], always),
        "two-stage classifier": plain,
        "+ smoothing": smoothed,
        "+ augmentation": learned("augmented", lambda: trainer.two_stage(AUGMENTATIONS[1]))[1],
        "joint classifier on the encoder": learned("joint", trainer.joint)[0],
    }
    methods |= {
        name: {group: one.get("visibility_accuracy", one["reported"]) for group, one in scores.items()}
        for name, scores in rules.items()
    }
    rows = [{"method": name, **accuracies} for name, accuracies in methods.items()]
    return Result(rows, [*scorer.notes, "Each figure is the share of labelled frames judged rightly."])


def _verdicts(network: torch.nn.Module, clips: Clips) -> NDArray[np.bool_]:
    rows = np.arange(len(clips.images))
    with torch.no_grad():
        return np.concatenate([network(clips.stacks(rows[start : start + 32])) > 0 for start in rows[::32]])


def _smoothed(verdicts: NDArray[np.bool_], clips: Clips, frames: int) -> NDArray[np.bool_]:
    sequences = np.split(verdicts, np.flatnonzero(np.diff(clips.sequences)) + 1)
    return np.concatenate([median_filter(sequence, frames, mode="mirror") for sequence in sequences])


def _accuracy(verdicts: NDArray[np.bool_], clips: Clips) -> float:
    return round(float(np.mean((verdicts == clips.visible)[~np.isnan(clips.visible)])), 3)
