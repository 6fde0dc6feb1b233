"""oculet experiment."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import Overwrite
from oculet.cli.own_data import Weights
from oculet.errors import OculetError

EXPERIMENTS = {
    "ko-autoencoder": ("ko.segmentation", "autoencoder"),
    "ko-frames": ("ko.segmentation", "frames"),
    "ko-kernel": ("ko.segmentation", "kernel"),
    "ko-augmentation": ("ko.segmentation", "augmentation"),
    "ko-median": ("ko.segmentation", "median"),
    "ko-confidence": ("ko.confidence", "confidence"),
    "gudi-inputs": ("gudi.inputs", "inputs"),
    "gudi-calibration": ("gudi.calibration", "table"),
    "gudi-curves": ("gudi.calibration", "curves"),
    "tune-pupil": ("tuning", "tune_pupil"),
    "tune-gaze": ("tuning", "tune_gaze"),
}


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of the experiments above.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="For results, and for work that experiments share.")
    ] = Path("experiments"),
    data: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Real data to score on, as for `oculet evaluate`. Can be given again."),
    ] = None,
    train_data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Train on this data, such as MPIIFaceGaze, instead of renders.")
    ] = None,
    material: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Portraits to render people from, as for `oculet train gaze`; else one face."),
    ] = None,
    weights: Weights = None,
    size: Annotated[
        str,
        typer.Option(
            metavar="tiny|small|full", help="tiny only checks that it runs; small takes minutes; full, a GPU."
        ),
    ] = "small",
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same renders and networks.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Rerun an experiment from the papers behind oculet. Run an interrupted command again to carry on.

    \b
    ko-autoencoder    Ko's plain five-frame autoencoder beside oculet's network
    ko-frames         One frame against five
    ko-kernel         A larger kernel against hollow masks
    ko-augmentation   Flips and rotations, gamma and perspective
    ko-median         Table 1: area error before and after the weighted median
    ko-confidence     Table 2: learned confidence against rules
    gudi-inputs       Gudi, Li and van Gemert's Figure 4: error against FLOPs and time
    gudi-calibration  Table 1: the calibration methods
    gudi-curves       Figure 5: their learning curves
    tune-pupil        Fine-tuning on 30 frames of each set in --data
    tune-gaze         Fine-tuning on each person's first sittings in --data
    """
    name = name.lower()
    if name not in EXPERIMENTS:
        raise OculetError(f"there is no experiment named {name!r:.40}; choose from {', '.join(EXPERIMENTS)}")
    unused = {
        "--data": data and name == "gudi-inputs",
        "--train-data": train_data and name.startswith("tune"),
        "--weights": weights and not name.startswith("gudi"),
        "--material": material and not name.startswith("gudi"),
    }
    if extra := [option for option, given in unused.items() if given]:
        raise OculetError(f"{name} does not use {extra[0]}{'; give --train-data' * (extra[0] == '--data')}")
    from oculet.training.experiments.study import Study
    from oculet.training.finetune.vgg import weights_file

    start = weights_file(weights) if weights else None
    study = Study(out, size.lower(), seed, tuple(data or ()), train_data, material, start)
    study.open()
    module, function = EXPERIMENTS[name]
    result = getattr(import_module(f"oculet.training.experiments.{module}"), function)(study)
    print(result)
    typer.echo(f"Wrote {' and '.join(map(str, study.save(name, result, overwrite=overwrite)))}", err=True)
