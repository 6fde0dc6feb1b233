"""Figure 4: error against computation, for two networks on six inputs."""

import tempfile
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oculet.errors import OculetError
from oculet.files import atomic_path
from oculet.gaze.network import EyeNetwork
from oculet.training.datasets.crops import INPUTS, CropSet, cut_crops
from oculet.training.datasets.sitting import Sitting
from oculet.training.datasets.splits import deal
from oculet.training.experiments.cost import count_flops, cpu_time_ms, significant
from oculet.training.experiments.gudi.people import crowd
from oculet.training.experiments.study import Result, Row, Study, identity
from oculet.training.finetune.gaze import NETWORKS, example_inputs, export_gaze, new_network, train_new
from oculet.training.finetune.recipe import errors_deg

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOLDS = 5
REAL_TIME_MS = 1000 / 15


class CrossValidation:
    """Networks trained on four fifths of the people, and their errors on the rest."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.source = study.place("gudi", identity(study.train_data or study.material)).name

    @cached_property
    def sittings(self) -> list[Sitting]:
        return crowd(self.study)

    @cached_property
    def folds(self) -> list[list[str]]:
        folds = deal([one.subject for one in self.sittings], FOLDS, self.study.seed)
        if not all(folds):
            raise OculetError(f"{FOLDS} folds by person need at least {FOLDS} people")
        return folds

    def trained(self, network: str, name: str, fold: int) -> tuple[Path, Row]:
        """The model's file, and how it was trained and how it did."""
        study = self.study
        inputs = self.source, network, name, fold, identity(study.weights if network == "vgg16" else None)
        path = study.place(f"{network}-{name}-fold{fold + 1}", *inputs).with_suffix(".onnx")

        def train() -> Row:
            crops, checkpoint = self._crops(name), path.with_suffix(".npz")
            tested = np.isin(crops.subjects, self.folds[fold])
            options = {"epochs": study.size.epochs[network], "seed": study.seed + fold}
            trained, how = train_new(
                network, INPUTS[name], crops.only(~tested), weights=study.weights, checkpoint=checkpoint, **options
            )
            export_gaze(trained, INPUTS[name], path, how)
            checkpoint.unlink(missing_ok=True)
            truth_rad = crops.gaze_rad[tested]
            guess_deg = np.degrees(np.linalg.norm(truth_rad - crops.gaze_rad[~tested].mean(axis=0), axis=-1)).mean()
            return {**how, "error_deg": errors_deg(trained, crops.only(tested)).mean(), "guess_deg": guess_deg}

        return path, study.remember("fold", inputs, train)

    def _crops(self, name: str) -> CropSet:
        """Cut for all inputs in one pass, since finding the faces is most of the work."""
        names = [name for name in INPUTS if any(inputs.get(name) for inputs in self.study.size.folds.values())]
        paths = {each: self.study.place(each, self.source, asdict(INPUTS[each])).with_suffix(".npz") for each in names}
        if not paths[name].exists():
            for each, crops in zip(names, cut_crops(self.sittings, [INPUTS[each] for each in names]), strict=True):
                with atomic_path(paths[each], overwrite=True) as temporary:
                    np.savez(temporary, **vars(crops))
        with np.load(paths[name]) as stored:
            return CropSet(**stored)


def inputs(study: Study) -> Result:
    validation, rows, guesses_deg = CrossValidation(study), [], []
    for network in NETWORKS:
        for name in study.size.timed_inputs:
            folds = [validation.trained(network, name, n)[1] for n in range(study.size.folds[network].get(name, 0))]
            row = {
                "network": network,
                "input": name,
                **study.remember("cost", (network, name), partial(_cost, network, name)),
            }
            row |= {"error_deg": None, "sd_deg": None, "folds": len(folds), "start": "not trained"}
            if errors := [fold["error_deg"] for fold in folds]:
                spread = round(float(np.std(errors, ddof=1)), 2) if len(errors) > 1 else None
                row |= {"error_deg": round(float(np.mean(errors)), 2), "sd_deg": spread, "start": folds[0]["start"]}
                row |= {"fold_1_deg": round(errors[0], 2), "epochs": max(fold["epochs"] for fold in folds)}
                guesses_deg += [fold["guess_deg"] for fold in folds]
            rows.append(row)
    people = len({one.subject for one in validation.sittings})
    frames = sum(len(one.frames) for one in validation.sittings)
    notes = [
        f"{frames} frames of {people} {'rendered ' * (not study.train_data)}people.",
        f"Guessing the mean gaze misses by about {np.mean(guesses_deg):.1f} deg.",
        "Cost and error are for one crop, and time is onnxruntime's on one core.",
        f"The models are in {study.folder / 'work'}, and each runs with oculet gaze --model FILE.",
    ]
    return Result(rows, notes, partial(_draw, rows))


def _cost(network: str, name: str) -> Row:
    """Weights do not change the cost, so an untrained network stands in."""
    untrained, example = new_network(network, INPUTS[name]), example_inputs(INPUTS[name], 1)
    with tempfile.TemporaryDirectory() as folder:
        export_gaze(untrained, INPUTS[name], Path(folder, "gaze.onnx"), {})
        model = EyeNetwork(Path(folder, "gaze.onnx")).model
    bound = model.bind(*[tensor.numpy() for tensor in example.values()][: len(model.input_names)])
    return {"mflop": significant(count_flops(untrained, *example.values()) / 1e6), "cpu_ms": cpu_time_ms(bound.run)}


def _draw(rows: list[Row], figure: "Figure") -> None:
    """Pairs that were not trained have a cost but no error, and lie hollow in a strip along the bottom."""
    top_deg = 1.3 * max(row["error_deg"] or 0 for row in rows)
    markers = dict(zip(INPUTS, "vo<D^s", strict=True))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (key, label) in zip(panels, {"mflop": "MFLOP", "cpu_ms": "CPU time (ms)"}.items(), strict=True):
        axes.axhspan(-0.12 * top_deg, 0, color="0.92")
        for row in rows:
            style = {"color": f"C{NETWORKS.index(row['network'])}", "fillstyle": "full" if row["folds"] else "none"}
            axes.errorbar(
                row[key], row["error_deg"] or -0.06 * top_deg, row["sd_deg"], fmt=markers[row["input"]], **style
            )
        axes.set(xscale="log", xlabel=label, ylim=(-0.12 * top_deg, top_deg))
        axes.annotate("not trained", (0.02, 0.04), xycoords="axes fraction")
    panels[0].set_ylabel("Error (deg)")
    panels[1].axvline(REAL_TIME_MS, color="C3", linestyle="--", label="15 frames a second")
    for number, network in enumerate(NETWORKS):
        panels[1].plot([], [], color=f"C{number}", linewidth=6, label=network)
    for name, marker in markers.items():
        panels[1].plot([], [], marker, color="0.3", label=name)
    figure.legend(loc="outside right upper", frameon=False)
