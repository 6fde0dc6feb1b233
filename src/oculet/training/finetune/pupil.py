"""Fine-tuning the pupil networks on a few labelled frames of one rig."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from math import isnan, sqrt
from pathlib import Path

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.images import Image
from oculet.pupil.crop import Window, cut
from oculet.pupil.models import load_models
from oculet.synthetic.closeup.canvas import Random, log_between
from oculet.training.datasets.pupil import PupilLabel, PupilSet
from oculet.training.export import load_weights
from oculet.training.finetune.checkpoints import checkpoint_for
from oculet.training.loop import Schedule
from oculet.training.pupil.decoys import find_decoys
from oculet.training.pupil.examples import WIDE_VIEW_PX, Example, render_pools
from oculet.training.pupil.networks import Locator, Segmenter
from oculet.training.pupil.recipe import locator_path
from oculet.training.pupil.train import export_locator, export_segmenter, train_locator, train_segmenter

STEPS = 800
LEARNING_RATE = 3e-3
MOST_FRAMES = 5000

# Rendered eyes stay in every batch, or a few open eyes would make the networks forget blinks.
_RENDERED_PER_STEP, _MOST_RENDERED = 5, 40_000
_WIDE_VIEWS = 1500
_CLOSE_DIAMETERS = 5
_CLOSE_PX = 160


def tune_pupil(sets: Sequence[PupilSet], path: Path, schedule: Schedule, start: Path | None = None) -> None:
    """Write a segmenter to `path` and its locator beside it, from those of `start` or else the ones that ship."""
    earlier, rng = load_models(start), np.random.default_rng(schedule.seed)
    segmenter, locator = Segmenter(earlier.frames), Locator()
    load_weights(segmenter, earlier.segmenter)
    load_weights(locator, earlier.locator)
    close, wide = own_examples(sets, earlier.frames, rng)
    rendered = render_pools(rng, min(_RENDERED_PER_STEP * schedule.steps + 20, _MOST_RENDERED))
    labels = np.array([example.aim for example in wide])
    checkpoints = [checkpoint_for(path, labels, model.sha256) for model in (earlier.segmenter, earlier.locator)]
    own = (close, 12), (find_decoys(locator, wide), 4)
    drawn = (rendered.stills, 7), (rendered.sequences, 6), (find_decoys(locator, rendered.wide), 3)
    train_segmenter(segmenter, [*own, *drawn], schedule, checkpoints[0])
    train_locator(locator, [(wide, 16), (rendered.wide, 16)], schedule, checkpoints[1])
    training = {**asdict(schedule), "start": earlier.segmenter.sha256, "frames": sum(len(one.labels) for one in sets)}
    export_locator(locator, locator_path(path), training)
    export_segmenter(segmenter, path, locator_path(path), training)
    for checkpoint in checkpoints:
        checkpoint.unlink()


def own_examples(sets: Sequence[PupilSet], context: int, rng: Random) -> tuple[list[Example], list[Example]]:
    """Close views for the segmenter, and wide ones for the locator and for telling decoys from pupils."""
    total = sum(len(one.labels) for one in sets)
    close, wide = [], []
    for one in sets:
        for frames, label in labelled_stacks(one.only(sorted(one.labels)[:: -(-total // MOST_FRAMES)]), context):
            if label.visible and isnan(label.ellipse.major_px):
                continue
            image = frames[len(frames) // 2]
            mask = label.coverage(image)
            if label.visible:
                close.append(_close(frames, mask, label))
            wide += [_wide(image, mask, label, rng) for _ in range(-(-_WIDE_VIEWS // total))]
    if not close:
        raise OculetError("fine-tuning needs visible pupils labelled with a mask or an ellipse; centres are not enough")
    return close, wide


def labelled_stacks(labelled: PupilSet, context: int) -> Iterator[tuple[list[Image], PupilLabel]]:
    """Each labelled frame amid its neighbours, which are held at the ends as in tracking. A still comes alone."""
    reach = 0 if labelled.stills else context // 2
    window: deque[tuple[Image, PupilLabel | None]] = deque(maxlen=2 * reach + 1)

    def padded() -> Iterator[tuple[Image, PupilLabel | None]]:
        for number, (frame, label) in enumerate(labelled.read(all_between=reach > 0)):
            yield from [(frame.image, None)] * reach * (number == 0)
            yield frame.image, label
        yield from [(window[-1][0], None)] * reach

    for entry in padded():
        window.append(entry)
        if len(window) == window.maxlen and (label := window[reach][1]) is not None:
            image = window[reach][0]
            yield [other if other.shape == image.shape else image for other, _ in window], label


def _close(frames: list[Image], mask: Image, label: PupilLabel) -> Example:
    window = Window.centred(*label.ellipse[:2], _CLOSE_DIAMETERS * label.ellipse.major_px)
    size_px = min(window.side_px, _CLOSE_PX)
    pupil = window.ellipse_in(label.ellipse, size_px)
    stack = np.stack([cut(frame, window, size_px) for frame in frames])
    return Example(stack, cut(mask, window, size_px, cv2.BORDER_CONSTANT), pupil, pupil[:3])


def _wide(image: Image, mask: Image, label: PupilLabel, rng: Random) -> Example:
    """At the zooms at which the tracker searches: mostly around the pupil, and otherwise anywhere."""
    height, width = image.shape
    side_px = sqrt(width * height) * log_between(rng, 0.3, 1.6)
    centre = rng.uniform(0.2, 0.8, 2) * (width, height)
    if label.visible and rng.random() < 0.75:
        if rng.random() < 0.5:
            side_px = label.ellipse.major_px * log_between(rng, 4.5, 14)
        centre = (label.ellipse[:2] + rng.uniform(-0.25, 0.25, 2) * side_px).clip(0, (width - 1, height - 1))
    window = Window.centred(centre[0], centre[1], side_px)
    view, seen = cut(image, window, WIDE_VIEW_PX), cut(mask, window, WIDE_VIEW_PX, cv2.BORDER_CONSTANT)
    pupil = window.ellipse_in(label.ellipse, WIDE_VIEW_PX) if label.visible else None
    if pupil and not (min(pupil[:2]) >= 0 and max(pupil[:2]) < WIDE_VIEW_PX):
        pupil = None
    return Example(
        view[None], seen, pupil, pupil[:3] if pupil else (WIDE_VIEW_PX / 2, WIDE_VIEW_PX / 2, WIDE_VIEW_PX / 8)
    )
