"""The whole of `oculet train --data`: hold some data out, train on the rest, and score before and after."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oculet.errors import OculetError
from oculet.training.datasets.crops import INPUTS, cut_crops
from oculet.training.datasets.pupil import PupilSet
from oculet.training.datasets.sitting import Sitting
from oculet.training.datasets.splits import hold_out
from oculet.training.evaluation import gaze as gaze_scores
from oculet.training.evaluation import pupil as pupil_scores
from oculet.training.evaluation.text import table_text
from oculet.training.finetune import gaze, pupil
from oculet.training.finetune.checkpoints import checkpoint_for
from oculet.training.gaze.pool import TRAINING_CROP
from oculet.training.loop import Schedule

MOST_SCORED_PER_SITTING = 2000


def fine_tune_pupil(
    sets: Sequence[PupilSet], path: Path, schedule: Schedule, *, held_share: float, start: Path | None = None
) -> str:
    """Write the model and return a report. Of a lone set, the last frames are held out."""
    training, held = hold_out(sets, held_share, schedule.seed)
    if len(sets) == 1 and (count := int(held_share * len(frames := sorted(sets[0].labels)))):
        training, held = [sets[0].only(frames[:-count])], [sets[0].only(frames[-count:])]
    pupil.tune_pupil(training, path, schedule, start)

    def score(model: Path | None) -> dict[str, Any]:
        return pupil_scores.score([each for one in held for each in pupil_scores.evaluate_set(one, model=model)])

    counts = [sum(len(one.labels) for one in part) for part in (training, held)]
    scores = {"before": score(start), "after": score(path)} if held else {}
    worse = held and scores["after"].get("iou", 0) < scores["before"].get("iou", 0)
    return _report(counts, held, scores) + ("\nFine-tuning did not help on these frames." if worse else "")


def train_gaze_on(
    sittings: Sequence[Sitting],
    path: Path,
    *,
    held_share: float,
    network: str = "default",
    input_name: str | None = None,
    weights: Path | None = None,
    steps: int | None = None,
    epochs: int = 100,
    learning_rate: float | None = None,
    seed: int = 0,
) -> str:
    """Fine-tune the network that ships, or with an `input_name` train a new one. Write it and return a report."""
    if network not in gaze.NETWORKS:
        raise OculetError(f"the network is {' or '.join(gaze.NETWORKS)}, not {network!r:.40}")
    if input_name not in INPUTS and (input_name or network != "default"):
        raise OculetError(f"give --input as one of {', '.join(INPUTS)}")
    training, held = hold_out(sittings, held_share, seed)
    spec = INPUTS[input_name] if input_name else TRAINING_CROP
    (crops,) = cut_crops(training, [spec])
    if input_name:
        checkpoint = checkpoint_for(path, crops.gaze_rad, f"{network} {input_name} {weights}")
        trained, how = gaze.train_new(
            network,
            spec,
            crops,
            epochs=epochs,
            weights=weights,
            learning_rate=learning_rate,
            seed=seed,
            checkpoint=checkpoint,
        )
        gaze.export_gaze(trained, spec, path, {**how, "seed": seed})
        checkpoint.unlink(missing_ok=True)
    else:
        steps = steps or int(np.clip(len(crops), gaze.TUNING_STEPS, 50 * gaze.TUNING_STEPS))
        gaze.tune_gaze(crops, path, Schedule(steps, learning_rate or gaze.TUNING_RATE, seed=seed))
    held = [one.thinned(MOST_SCORED_PER_SITTING) for one in held]

    def score(model: Path | None) -> dict[str, Any]:
        return gaze_scores.score([gaze_scores.track_sitting(one, model) for one in held])

    scores = {"oculet's": score(None), "new": score(path)} if held else {}
    return _report([len(crops), sum(len(one.frames) for one in held)], held, scores)


def _report(counts: list[int], held: Sequence[PupilSet | Sitting], scores: dict[str, dict[str, Any]]) -> str:
    if not held:
        return f"Trained on {counts[0]} frames. None was held out, so check it with `oculet evaluate` on other data."
    names = ", ".join(one.name for one in held[:8]) + ", ..." * (len(held) > 8)
    measures = dict.fromkeys(name for each in scores.values() for name in each)
    rows = [{"measure": name, **{model: each.get(name) for model, each in scores.items()}} for name in measures]
    return f"Trained on {counts[0]} frames. On {counts[1]} held-out frames of {names}:\n{table_text(rows)}"
