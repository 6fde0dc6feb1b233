"""Whether fine-tuning helps: tune on a few frames of the data, and score on others."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from oculet.errors import OculetError
from oculet.training.datasets.crops import cut_crops
from oculet.training.datasets.gaze import read_sittings
from oculet.training.datasets.pupil import PupilSet, read_pupil_sets
from oculet.training.datasets.sitting import Sitting
from oculet.training.evaluation import gaze as gaze_scores
from oculet.training.evaluation import pupil as pupil_scores
from oculet.training.experiments.study import Result, Row, Study, identity, shipped
from oculet.training.finetune import gaze, pupil
from oculet.training.gaze.pool import TRAINING_CROP
from oculet.training.loop import Schedule

TUNING_FRAMES = 30
SITTING_COUNTS = (1, 4)
_PUPIL_MEASURES = ("iou", "within_5px", "reported", "area_error", "false_pupils")
_GAZE_MEASURES = ("angular_error_deg", "5_dots", "9_dots", "other_sitting")


def tune_pupil(study: Study) -> Result:
    rows = []
    for path in _data(study):
        for one in read_pupil_sets(path):
            inputs = identity(path), one.name, shipped("pupil")
            rows += study.remember(
                "tune-pupil", inputs, partial(_pupil_rows, study, one, study.place("tuned", *inputs))
            )
    note = f"Tuned on {TUNING_FRAMES} frames spread over the first half of each set, and scored on its second half."
    return Result(rows, [note])


def tune_gaze(study: Study) -> Result:
    rows = []
    for path in _data(study):
        sittings = read_sittings(path)
        for person in dict.fromkeys(one.subject for one in sittings):
            inputs = identity(path), person, shipped("gaze")
            own = [one for one in sittings if one.subject == person]
            rows += study.remember("tune-gaze", inputs, partial(_gaze_rows, study, own, study.place("tuned", *inputs)))
    if not rows:
        raise OculetError("this experiment needs a person with at least two sittings")
    return Result(
        rows, ["Tuned on each person's first sittings, and scored on the later ones. Dots: mm, mean (median)."]
    )


def _data(study: Study) -> tuple[Path, ...]:
    if not study.data:
        raise OculetError("this experiment needs labelled data; give it with --data DIR")
    return study.data


def _schedule(study: Study, steps: int, rate: float) -> Schedule:
    return Schedule(max(round(steps * study.size.tuning_share), 1), rate, seed=study.seed)


def _pupil_rows(study: Study, labelled: PupilSet, place: Path) -> list[Row]:
    """Neighbouring frames look alike, so the two halves are kept apart."""
    frames = sorted(labelled.labels)
    if len(frames) < 2:
        raise OculetError(f"{labelled.name} has too few labelled frames to tune on some and score on others")
    earlier, later = frames[: len(frames) // 2], frames[len(frames) // 2 :]
    chosen = sorted({earlier[row] for row in np.arange(TUNING_FRAMES) * len(earlier) // TUNING_FRAMES})
    model, started_s = place.with_suffix(".onnx"), time.process_time()
    pupil.tune_pupil([labelled.only(chosen)], model, _schedule(study, pupil.STEPS, pupil.LEARNING_RATE))
    rows = []
    for name, path, cpu_s in (("shipped", None, None), ("tuned", model, round(time.process_time() - started_s))):
        scores = pupil_scores.score(pupil_scores.evaluate_set(labelled.only(later), model=path))
        row = {"data": labelled.name, "model": name, "tuned_on": path and len(chosen), "scored_on": len(later)}
        rows.append({**row, "cpu_s": cpu_s, **{key: scores[key] for key in _PUPIL_MEASURES if key in scores}})
    return rows


def _gaze_rows(study: Study, sittings: Sequence[Sitting], place: Path) -> list[Row]:
    counts = [count for count in SITTING_COUNTS if count < len(sittings)]
    rows = []
    for count in (0, *counts) if counts else ():
        model, frames = place.with_name(f"{place.name}-{count}.onnx") if count else None, 0
        if model:
            (crops,) = cut_crops(sittings[:count], [TRAINING_CROP])
            gaze.tune_gaze(crops, model, _schedule(study, gaze.TUNING_STEPS, gaze.TUNING_RATE))
            frames = len(crops)
        scores = gaze_scores.score([gaze_scores.track_sitting(one, model) for one in sittings[counts[-1] :]])
        row = {"person": sittings[0].subject, "tuned_on_sittings": count, "frames": frames}
        rows.append(
            {**row, "scored_on": len(sittings) - counts[-1], **{key: scores.get(key) for key in _GAZE_MEASURES}}
        )
    return rows
