"""Rendered sequences of a head-mounted camera, written in the layout of the paper's data."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.progress import with_progress
from oculet.synthetic.closeup.clips import random_clip
from oculet.synthetic.closeup.scene import RenderedEye
from oculet.training.datasets.pupil import PupilSet, read_pupil_sets
from oculet.training.experiments.study import Study

FPS = 30.0
TRAINING_FRAMES = 9
# Between these shares of the pupil a frame is neither open nor closed, and gets no mask.
CLOSED_SHARE, OPEN_SHARE = 0.05, 0.3
_MOST_WIDTH_PX = 640


def training_sets(study: Study) -> list[PupilSet]:
    """Many short sequences, most with a blink, or the user's own data."""
    if study.train_data:
        return read_pupil_sets(study.train_data)
    return _rendered(study, "ko-training", study.size.training_sequences, TRAINING_FRAMES)


def scoring_sets(study: Study) -> dict[str, list[PupilSet]]:
    """Long sequences of other rendered eyes, and each real sequence in the study's data."""
    groups = {"rendered": _rendered(study, "ko-test", study.size.test_sequences, study.size.test_frames)}
    for one in (one for path in study.data for one in read_pupil_sets(path) if not one.stills):
        groups.setdefault(one.subject, []).append(one)
    if study.data and sum(map(len, groups.values())) == study.size.test_sequences:
        raise OculetError("these experiments compare neighbouring frames, and --data holds only stills")
    return groups


def _rendered(study: Study, name: str, count: int, frames: int) -> list[PupilSet]:
    folder = study.place(name)
    zoom = max(min(2, _MOST_WIDTH_PX // study.size.frame_px[0]), 1)
    width_px, height_px = (side * zoom for side in study.size.frame_px)

    def render() -> None:
        for number in with_progress(range(count), "Rendering eyes", count):
            rng = np.random.default_rng([study.seed, frames, number])
            write_sequence(folder / f"S{number + 1}" / "01", random_clip(rng, width_px, height_px, frames, FPS))

    study.remember(name, (), render)
    return read_pupil_sets(folder)


def write_sequence(folder: Path, clip: Iterable[RenderedEye]) -> None:
    """`0.jpg` with its mask `0.png`, and so on."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(clip):
        cv2.imencode(".jpg", frame.image)[1].tofile(folder / f"{number}.jpg")
        if not CLOSED_SHARE < frame.visible_share < OPEN_SHARE:
            mask = (frame.mask > 127) & (frame.visible_share >= OPEN_SHARE)
            cv2.imencode(".png", mask * np.uint8(255))[1].tofile(folder / f"{number}.png")
