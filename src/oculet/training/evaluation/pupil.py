"""How well the pupil tracker agrees with labels."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from math import hypot, isnan, nan
from typing import Any, NamedTuple

import cv2
import numpy as np

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.progress import with_progress
from oculet.pupil import PupilTracker
from oculet.pupil.confidence import apply_paper_rule
from oculet.pupil.draw import full_mask
from oculet.recording import Recording
from oculet.samples.frame import Frame
from oculet.samples.pupil import PupilSample
from oculet.training.datasets.pupil import NO_PUPIL, PupilLabel, PupilSet
from oculet.training.evaluation.sheet import FOUND_COLOUR, LABEL_COLOUR, WorstFrames, tile

NEAR_PX = 5.0
GANZIN_VISIBLE_WEIGHT = 0.7

Scores = dict[str, float | None]


class Outcome(NamedTuple):
    """One labelled frame. What its label does not allow to be measured is NaN; a missed pupil is infinitely far."""

    frame: int
    visible: bool
    reported: bool
    confidence: float
    distance_px: float = nan
    iou: float = nan
    mask_iou: float = nan
    area_error: float = nan

    def missed(self) -> "Outcome":
        return self._replace(
            reported=False,
            confidence=0.0,
            distance_px=self.distance_px + np.inf,
            iou=self.iou * 0,
            mask_iou=self.mask_iou * 0,
            area_error=nan,
        )


def compare(sample: PupilSample, label: PupilLabel) -> Outcome:
    """A mask label shows the visible part of the pupil, and an ellipse the whole; areas are compared like with like."""
    found, truth = _ellipse(sample), label.ellipse
    outcome = Outcome(sample.frame, label.visible, True, sample.confidence)
    if not label.visible:
        return outcome if found else outcome.missed()
    if not isnan(truth.x_px):
        distance_px = hypot(found.x_px - truth.x_px, found.y_px - truth.y_px) if found else 0.0
        outcome = outcome._replace(distance_px=distance_px)
    if not isnan(truth.major_px):
        iou = truth.iou(found) if found else 0.0
        outcome = outcome._replace(iou=iou, mask_iou=iou, area_error=(found or NO_PUPIL).area_px2 / truth.area_px2 - 1)
    if found and label.mask is not None:
        mask, area_px2 = full_mask(sample, label.mask.shape) > 0, np.count_nonzero(label.mask)
        mask_iou = np.count_nonzero(mask & label.mask) / np.count_nonzero(mask | label.mask)
        outcome = outcome._replace(mask_iou=mask_iou, area_error=sample.area_px2 / area_px2 - 1)
    return outcome if found else outcome.missed()


def score(outcomes: Sequence[Outcome]) -> Scores:
    """Means over frames. A measure that the labels cannot give is left out; one with nothing to average is None."""
    _, visible, reported, confidence, distance_px, iou, mask_iou, area_error = np.array(outcomes, float).T
    seen = visible > 0
    measures = {"reported": reported[seen]}
    if not np.isnan(distance_px).all():
        measures["within_5px"] = distance_px[~np.isnan(distance_px)] < NEAR_PX
    if not np.isnan(iou).all():
        measures["iou"] = iou[~np.isnan(iou)]
    if not seen.all():
        measures |= {"false_pupils": reported[~seen], "visibility_accuracy": reported == visible}
    if "iou" in measures:
        sized = area_error[~np.isnan(area_error)]
        weighted = (confidence * mask_iou)[~np.isnan(mask_iou)]
        measures |= {"area_error": np.abs(sized), "area_bias": sized, "weighted_iou": weighted}
    scores: Scores = {name: float(values.mean()) if len(values) else None for name, values in measures.items()}
    if "area_error" in measures:
        scores["median_area_error"] = float(np.median(measures["area_error"])) if len(sized) else None
    if (weighted_iou := scores.get("weighted_iou")) is not None:
        share = GANZIN_VISIBLE_WEIGHT
        rejected = None if seen.all() else float(1 - confidence[~seen].mean())
        scores["ganzin_score"] = None if rejected is None else share * weighted_iou + (1 - share) * rejected
    return {name: None if value is None else round(value, 3) for name, value in scores.items()}


def follow(labelled: PupilSet, **tracker_options: Any) -> Iterator[tuple[Frame, PupilSample, PupilLabel | None]]:
    """Each frame that the tracker sees, with its sample and its label. A sequence is tracked whole."""
    masks = any(not isinstance(label, PupilLabel) or label.mask is not None for label in labelled.labels.values())
    tracker = PupilTracker(stills=labelled.stills, **{"masks": masks, **tracker_options})
    waiting: deque[tuple[Frame, PupilLabel | None]] = deque()

    def frames() -> Iterator[Frame]:
        for frame, label in labelled.read(all_between=not labelled.stills):
            waiting.append((frame, label))
            yield frame

    total = len(labelled.labels) if labelled.stills else len(labelled.footage.files) or None
    for sample in tracker.track(with_progress(frames(), labelled.name, total)):
        frame, label = waiting.popleft()
        yield frame, sample, label


def evaluate_set(
    labelled: PupilSet, *, paper_rule: bool = False, worst: WorstFrames | None = None, **tracker_options: Any
) -> list[Outcome]:
    """Track a set and compare each labelled frame. `worst` collects pictures for the sheet."""
    outcomes, samples = [], []
    for _, sample, label in follow(labelled, **tracker_options):
        samples.append(sample._replace(detail=None))
        if label is not None:
            outcomes.append(compare(sample, label))
    if paper_rule:
        judged = apply_paper_rule(Recording.from_samples("pupil", samples))
        accepted = set(judged["frame"][judged["status"] == "ok"].tolist())
        outcomes = [one._replace(confidence=1.0) if one.frame in accepted else one.missed() for one in outcomes]
    if worst is not None:
        _offer_worst(worst, labelled, outcomes, {sample.frame: sample for sample in samples})
    return outcomes


def _ellipse(sample: PupilSample) -> Ellipse | None:
    return Ellipse(*(getattr(sample, name) for name in Ellipse._fields)) if sample.status == "ok" else None


def _badness(outcome: Outcome) -> float:
    """From 0 to 1. A wrong pupil outranks a missing one."""
    if not (outcome.visible and outcome.reported):
        return outcome.reported or 0.9 * outcome.visible
    if not isnan(outcome.iou):
        return 1 - outcome.iou
    return 0.0 if isnan(outcome.distance_px) else outcome.distance_px / (outcome.distance_px + NEAR_PX)


def _offer_worst(
    worst: WorstFrames, labelled: PupilSet, outcomes: Sequence[Outcome], samples: dict[int, PupilSample]
) -> None:
    chosen = {one.frame: one for one in sorted(outcomes, key=_badness, reverse=True)[: worst.capacity]}
    chosen = {frame: one for frame, one in chosen.items() if worst.wants(_badness(one))}
    for frame, label in labelled.only(list(chosen)).read() if chosen else ():
        outcome, sample = chosen[frame.index], samples[frame.index]
        if outcome.visible and outcome.reported:
            verdict = f"{outcome.distance_px:.1f} px off" if isnan(outcome.iou) else f"IoU {outcome.iou:.2f}"
        else:
            verdict = "false pupil" if outcome.reported else "missed" if outcome.visible else "rightly not reported"
        drawn = [(label and label.ellipse, LABEL_COLOUR), (outcome.reported and _ellipse(sample), FOUND_COLOUR)]
        place = f"{labelled.name} {frame.file or frame.index}"
        worst.add(_badness(outcome), tile(frame.image, partial(_draw, drawn), place, verdict))


def _draw(ellipses: list[tuple[Any, tuple[int, int, int]]], image: Image, scale: float) -> None:
    for ellipse, colour in ellipses:
        if ellipse and abs(ellipse.x_px) + abs(ellipse.y_px) < 1e6:
            x_px, y_px, *axes_px, angle_deg = np.nan_to_num(ellipse).clip(-1e5, 1e5).tolist()
            centre = (x_px + 0.5) * scale - 0.5, (y_px + 0.5) * scale - 0.5
            major, minor = (max(axis * scale, 3.0) for axis in axes_px)
            cv2.ellipse(image, (centre, (major, minor), angle_deg), colour, 1, cv2.LINE_AA)
