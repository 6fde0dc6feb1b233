"""Sections 3, 5 and 6.1 to 6.2, and Table 1: what makes a good mask."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from oculet.geometry.ellipse import Ellipse
from oculet.pupil.draw import full_mask
from oculet.training.datasets.pupil import PupilSet
from oculet.training.evaluation.pupil import evaluate_set, follow, score
from oculet.training.experiments.cost import count_flops, significant
from oculet.training.experiments.ko.clips import AUGMENTATIONS
from oculet.training.experiments.ko.sequences import scoring_sets
from oculet.training.experiments.ko.training import PAPER, Trainer, Variant
from oculet.training.experiments.study import Result, Row, Study, identity, shipped
from oculet.training.pupil.networks import Segmenter

CLOSING_PX, MEDIAN_PX = 2, 2
PLAIN, DEFAULT = "plain autoencoder", "oculet"


class Scorer:
    """Scores of the plain network's variants, or with None of the network that ships, on each group of sequences."""

    def __init__(self, study: Study) -> None:
        self.study, self.trainer, self.groups = study, Trainer(study), scoring_sets(study)
        self.data = [identity(path) for path in study.data]

    def model(self, variant: Variant | None) -> Path | None:
        return self.trainer.autoencoder(variant) if variant else None

    def inputs(self, variant: Variant | None) -> list[Any]:
        model = self.model(variant)
        return [model.name if model else shipped("pupil"), self.data]

    def scores(self, variant: Variant | None, **options: Any) -> dict[str, Row]:
        if variant:
            options = {"paper_rule": True, "closing_px": CLOSING_PX, "median_px": MEDIAN_PX, **options}

        def measure(sets: list[PupilSet]) -> Row:
            return score([each for one in sets for each in evaluate_set(one, model=self.model(variant), **options)])

        scores: dict[str, Row] = self.study.remember(
            "scores",
            [*self.inputs(variant), options],
            lambda: {name: measure(sets) for name, sets in self.groups.items()},
        )
        return scores

    def table(self, column: str, variants: Mapping[Any, Variant | None], *measures: str) -> list[Row]:
        scores = {label: self.scores(variant) for label, variant in variants.items()}
        return [
            {"data": group, column: label, **{name: scores[label][group].get(name) for name in measures}}
            for group in self.groups
            for label in variants
        ]

    @property
    def notes(self) -> list[str]:
        size = self.study.size
        data = "the training data" if self.study.train_data else f"{size.training_sequences} rendered sequences"
        return [
            f"The plain autoencoder takes {size.frame_px[0]}x{size.frame_px[1]} frames, starts with {size.channels} "
            f"channels, and trained for {size.steps} steps on {data}."
        ]


def autoencoder(study: Study) -> Result:
    scorer = Scorer(study)
    variants = {PLAIN: PAPER, DEFAULT: None}
    rows = scorer.table("network", variants, "iou", "median_area_error", "visibility_accuracy", "ganzin_score")
    flops = {
        PLAIN: count_flops(scorer.trainer.untrained(PAPER), scorer.trainer.example(PAPER)),
        DEFAULT: count_flops(Segmenter(), torch.zeros(1, PAPER.frames, 64, 64)),
    }
    for row in rows:
        row["mflop"] = significant(flops[row["network"]] / 1e6)
    pipeline = f"--confidence paper --closing-px {CLOSING_PX} --median-px {MEDIAN_PX}"
    usage = f"Run it with: oculet pupil VIDEO -o OUT.csv --model {scorer.model(PAPER)} {pipeline}"
    return Result(rows, [*scorer.notes, usage])


def frames(study: Study) -> Result:
    scorer = Scorer(study)
    variants = {f"{count}, run {run + 1}": Variant(frames=count, run=run) for count in (1, 5) for run in (0, 1)}
    return Result(scorer.table("frames", variants, "iou", "median_area_error", "visibility_accuracy"), scorer.notes)


def kernel(study: Study) -> Result:
    scorer = Scorer(study)
    variants = {size: replace(PAPER, kernel=size) for size in (1, 3, PAPER.kernel)}
    rows = scorer.table("kernel", variants, "iou", "median_area_error")
    for size, variant in variants.items():
        measure = partial(_hollow, scorer.groups, scorer.model(variant))
        shares = study.remember("hollow", scorer.inputs(variant), measure)
        for row in (row for row in rows if row["kernel"] == size):
            row["hollow"] = shares[row["data"]]
    note = "hollow: the share of raw masks that find the pupil's rim, but less than nine tenths of its inner half."
    return Result(rows, [*scorer.notes, note])


def augmentation(study: Study) -> Result:
    scorer = Scorer(study)
    variants = {"+ " * (level > 1) + name: Variant(augmentation=name) for level, name in enumerate(AUGMENTATIONS)}
    return Result(
        scorer.table("augmentation", variants, "iou", "median_area_error", "visibility_accuracy"), scorer.notes
    )


def median(study: Study) -> Result:
    scorer, rows = Scorer(study), []
    for label, variant in {PLAIN: PAPER, DEFAULT: None}.items():
        before, after = (scorer.scores(variant, closing_px=CLOSING_PX, median_px=radius) for radius in (0, MEDIAN_PX))
        for group in scorer.groups:
            errors = {"before": _percent(before[group]), "after": _percent(after[group])}
            rows.append({"data": group, "network": label, **errors})
    note = (
        f"Area error in percent, mean (median), around a weighted median of radius {MEDIAN_PX} that follows a closing."
    )
    return Result(rows, [*scorer.notes, note])


def _percent(scores: Row) -> list[float] | None:
    return scores.get("area_error") and [round(100 * scores[name], 1) for name in ("area_error", "median_area_error")]


def _hollow(groups: Mapping[str, list[PupilSet]], model: Path | None) -> dict[str, float | None]:
    shares: dict[str, float | None] = {}
    for name, sets in groups.items():
        hollow = []
        for one in sets:
            sparse = one.only(sorted(one.labels)[::5])
            for frame, sample, label in follow(sparse, model=model, masks=True, closing_px=0, median_px=0):
                if label is None or np.isnan(label.ellipse.major_px):
                    continue
                found, truth = full_mask(sample, frame.image.shape) > 0, label.coverage(frame.image) > 127
                x_px, y_px, major_px, minor_px, angle_deg = label.ellipse
                half = Ellipse(x_px, y_px, major_px / 2, minor_px / 2, angle_deg).coverage(truth.shape) > 0
                inner, rim = truth & half, truth & ~half
                if inner.any() and rim.any() and found[rim].mean() > 0.5:
                    hollow.append(found[inner].mean() < 0.9)
        shares[name] = round(float(np.mean(hollow)), 3) if hollow else None
    return shares
