"""The data that calibrations are compared on: a source, a kind of gaze, and a static or moving head."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oculet.errors import OculetError
from oculet.geometry.directions import angles_from_direction
from oculet.geometry.screen import Screen
from oculet.recording import Recording
from oculet.synthetic.rig import Rig
from oculet.training.datasets.sitting import Sitting
from oculet.training.evaluation.gaze import track_sitting
from oculet.training.experiments.gudi.inputs import CrossValidation
from oculet.training.experiments.gudi.people import desk_people, sittings_with_screen
from oculet.training.experiments.gudi.trials import Trial, rays
from oculet.training.experiments.study import Study, identity, shipped

TRUE, SMALL, DEFAULT = "true", "30x18", "default"
RIG, TURNED_RIG = "rig", "rig, camera turned 2 deg"
METHODS = ("geometric", "ridge", "hybrid-paper", "hybrid")

_SMALL_INPUT = "eye-30x18"
_RIG_SEEDS = 2
_MOST_FRAMES = 3000
_LABEL_COLUMNS = ["person", "x_px", "y_px", "width_px", "height_px", "pitch_rad", "yaw_rad"]


class Condition(NamedTuple):
    data: str
    gaze: str
    head: str
    trials: Callable[[], list[Trial]]
    inputs: Any
    methods: tuple[str, ...] = METHODS
    unit: str = "mm"


def conditions(study: Study) -> Iterator[Condition]:
    """Trials are made only when asked for, since finished results do not need them."""
    turned = Rig(camera=replace(Rig().camera, yaw_deg=2, roll_deg=2))
    for name, rig in {RIG: Rig(), TURNED_RIG: turned}.items():
        for head in ("static", "moving"):
            yield Condition(name, TRUE, head, cache(partial(_rig_trials, study, rig, head == "moving")), None)
    validation = CrossValidation(study)
    yield from _of_sittings(validation, RIG, desk_people(study), identity(study.material), (SMALL, DEFAULT))
    for path in study.data:
        if path.is_file():
            trials = cache(partial(_label_trials, path))
            yield Condition(path.name.partition(".")[0], "labels", "moving", trials, identity(path), ("ridge",), "px")
            continue
        sittings = [one.thinned(_MOST_FRAMES) for one in sittings_with_screen(path)]
        kinds = (SMALL, DEFAULT) if any(one.camera_place_assumed for one in sittings) else (TRUE, SMALL, DEFAULT)
        yield from _of_sittings(validation, path.resolve().name, sittings, identity(path), kinds)


def _rig_trials(study: Study, rig: Rig, moving: bool) -> list[Trial]:
    trials = []
    for seed in range(study.seed, study.seed + _RIG_SEEDS):
        size_px = rig.screen.width_px, rig.screen.height_px
        points_px = np.random.default_rng(seed).uniform(0, size_px, (2 * study.size.desk_frames, 2))
        static = Trial(rig.record(points_px), points_px, rig.screen, (rig.camera.x_mm, rig.camera.y_mm), rig.eye_mm)
        swaying = rig.record(points_px, moving=True, seed=seed)
        trials.append(replace(static, recording=swaying, rest_mm=None, static=static) if moving else static)
    return trials


def _of_sittings(
    validation: CrossValidation, name: str, sittings: Sequence[Sitting], inputs: Any, kinds: tuple[str, ...]
) -> Iterator[Condition]:
    for gaze in kinds:
        models = {one.name: _small_model(validation, one) if gaze == SMALL else None for one in sittings}
        key = [inputs, shipped("gaze") if gaze == DEFAULT else [model and model.name for model in models.values()]]
        both = cache(partial(_trials, validation.study, sittings, None if gaze == TRUE else models, key))
        for still in sorted({one.still_head for one in sittings}, reverse=True):
            head = "static" if still else "free" if sittings[0].camera_place_assumed else "moving"
            yield Condition(name, gaze, head, partial(lambda both, still: both()[still], both, still), key)


def _small_model(validation: CrossValidation, sitting: Sitting) -> Path:
    """Of a fold that has not seen this person."""
    learnt = any(one.footage.path.resolve() == sitting.footage.path.resolve() for one in validation.sittings)
    fold = next(n for n, people in enumerate(validation.folds) if sitting.subject in people) if learnt else 0
    return validation.trained(validation.study.size.small_network, _SMALL_INPUT, fold)[0]


def _trials(
    study: Study, sittings: Sequence[Sitting], models: dict[str, Path | None] | None, key: Any
) -> dict[bool, list[Trial]]:
    """By whether the head is still. Frames without gaze are left out."""
    trials: dict[bool, list[Trial]] = {True: [], False: []}
    static: dict[str, Trial] = {}
    for one in sorted(sittings, key=lambda one: not one.still_head):
        assert one.screen is not None
        if models is None:
            recording = rays(np.degrees(angles_from_direction(one.targets_mm - one.eyes_mm)).T, one.eyes_mm)
        else:
            path = study.place("gaze", key, one.name).with_suffix(".csv")
            if not path.exists():
                track_sitting(one, models[one.name]).recording.save(path, overwrite=True)
            recording = Recording.load(path)
        ok = recording["status"] == "ok"
        trial = Trial(
            recording.select(ok), one.targets_px[ok], one.screen, one.camera_at_mm, None, static.get(one.subject)
        )
        if one.still_head:
            x_mm, y_mm, z_mm = np.median(one.in_screen_axes(one.eyes_mm), axis=0).tolist()
            trial = static[one.subject] = replace(trial, rest_mm=(x_mm, y_mm, z_mm), static=None)
        trials[one.still_head].append(trial)
    return trials


def _label_trials(path: Path) -> list[Trial]:
    """MPIIFaceGaze's screen points with pitch and yaw. With no sizes given, a pixel counts as a mm."""
    import pandas as pd

    try:
        table = pd.read_csv(path, usecols=_LABEL_COLUMNS, dtype=dict.fromkeys(_LABEL_COLUMNS[1:], float)).dropna()
    except (ValueError, OSError) as error:
        raise OculetError(f"{path} is not a table with {', '.join(_LABEL_COLUMNS)}") from error
    trials = []
    for _, rows in table.groupby("person"):
        width_px, height_px = rows[["width_px", "height_px"]].iloc[0].tolist()
        recording = rays(np.degrees(rows[["pitch_rad", "yaw_rad"]].to_numpy()), np.tile([0.0, 0, 2000], (len(rows), 1)))
        trials.append(
            Trial(recording, rows[["x_px", "y_px"]].to_numpy(), Screen(width_px, height_px, width_px, height_px))
        )
    return trials
