"""oculet evaluate."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from oculet.cli.options import CameraFile, FovDeg, Mirrored, ModelFile, Overwrite, ScreenMm, ScreenPx, parse_screen
from oculet.cli.own_data import Subjects
from oculet.errors import OculetError
from oculet.files import check_output, json_text

command = typer.Typer(no_args_is_help=True, help="Score a tracker on labelled data.")

AsJson = Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")]
StillsOrNot = Annotated[
    bool | None,
    typer.Option("--stills/--sequence", help="Track each picture alone, or in order. By default the layout decides."),
]


@command.command()
def pupil(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A labelled set, or a folder of them.")],
    stills: StillsOrNot = None,
    as_json: AsJson = False,
    model: ModelFile = None,
    confidence: Annotated[
        str, typer.Option(metavar="adaptive|paper", help="How to judge whether the pupil is visible.")
    ] = "adaptive",
    subjects: Subjects = None,
    sheet: Annotated[
        Path | None,
        typer.Option("--sheet", "-o", metavar="FILE.png", help="The sheet of the worst frames [worst-frames.png]."),
    ] = None,
    no_sheet: Annotated[bool, typer.Option("--no-sheet", help="Write no sheet.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Score the pupil tracker, and write a sheet of its worst frames.

    \b
    DATA holds one of these layouts, or folders that do:
      labels.csv beside a video or images/, with frame or file, visible, x_px, y_px, major_px, minor_px, angle_deg
      images/a.png with masks/a.png, or a.png with a_mask.png
      S1/01/0.jpg with its mask 0.png (the Ganzin layout)
    """
    from oculet.tracking.job import Job
    from oculet.training.datasets.pupil import read_pupil_sets
    from oculet.training.datasets.splits import choose
    from oculet.training.evaluation.pupil import evaluate_set, score
    from oculet.training.evaluation.sheet import WorstFrames

    sets = [one if stills is None else replace(one, stills=stills) for one in choose(read_pupil_sets(data), subjects)]
    Job("pupil", data, {"stills": any(one.stills for one in sets)}, confidence=confidence)
    if sheet is None and not no_sheet:
        names = (Path(f"worst-frames{f'-{number}' * (number > 1)}.png") for number in count(1))
        sheet = next(name for name in names if overwrite or not name.exists())
    if sheet and not no_sheet:
        _check_sheet(sheet, [path for one in sets for path in one.files], overwrite)
    worst = None if no_sheet else WorstFrames()
    outcomes = {one.name: evaluate_set(one, paper_rule=confidence == "paper", worst=worst, model=model) for one in sets}
    pooled = [outcome for several in outcomes.values() for outcome in several]
    each = {name: {"frames": len(several), **score(several)} for name, several in outcomes.items()}
    _print({"frames": len(pooled), **score(pooled)}, each, as_json)
    if worst and sheet:
        worst.save(sheet, overwrite=overwrite)
        typer.echo(f"Wrote {sheet}", err=True)


@command.command()
def gaze(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A labelled sitting, or a folder of them.")],
    stills: StillsOrNot = None,
    as_json: AsJson = False,
    model: ModelFile = None,
    subjects: Subjects = None,
    screen: ScreenPx = None,
    screen_mm: ScreenMm = None,
    camera: CameraFile = None,
    fov: FovDeg = None,
    mirrored: Mirrored = False,
    sheet: Annotated[
        Path | None,
        typer.Option("--sheet", "-o", metavar="FILE.png", help="Write a sheet of the worst frames. It shows faces."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score the gaze tracker: its uncalibrated ray, and its point on the screen after calibrating on a few targets.

    \b
    DATA holds one of these layouts, or folders that do:
      targets.csv, as for `oculet calibrate`, beside a video or images/, with screen.json or calibration.json
      MPIIFaceGaze: p00/p00.txt, p00/day01/, p00/Calibration/
      EYEDIAP: Data/1_A_DS_S/ and the other sessions
    """
    from oculet.training.datasets.gaze import read_sittings
    from oculet.training.datasets.splits import choose
    from oculet.training.evaluation.gaze import score, track_sitting
    from oculet.training.evaluation.gaze_sheet import worst_gaze_frames

    display = parse_screen(screen, screen_mm) if screen or screen_mm else None
    sittings = choose(read_sittings(data, display), subjects)
    sittings = [replace(one, stills=one.stills if stills is None else stills) for one in sittings]
    if sheet:
        _check_sheet(sheet, [path for one in sittings for path in one.footage.files], overwrite)
    tracked = [track_sitting(one.seen_by(camera, fov, mirrored), model=model) for one in sittings]
    each = {one.sitting.name: {"frames": len(one.recording), **score([one], calibrated=False)} for one in tracked}
    _print({"frames": sum(len(one.recording) for one in tracked), **score(tracked)}, each, as_json)
    if any(one.screen is None and one.camera_place_assumed for one in sittings):
        typer.echo("For errors in degrees and mm, give the screen with --screen and --screen-mm.", err=True)
    elif any(one.camera_place_assumed for one in sittings):
        typer.echo("angular_error_deg assumes a camera that looks straight out from above the screen.", err=True)
    if sheet:
        worst_gaze_frames(tracked).save(sheet, overwrite=overwrite)
    typer.echo(f"Wrote {sheet}" if sheet else "To see the worst frames, add --sheet FILE.png.", err=True)


def _check_sheet(sheet: Path, inputs: list[Path], overwrite: bool) -> None:
    if sheet.suffix.lower() != ".png":
        raise OculetError(f"the sheet is a PNG picture; name it {sheet.stem}.png")
    check_output(sheet, inputs, overwrite=overwrite)


def _print(overall: Mapping[str, Any], each: Mapping[str, Mapping[str, Any]], as_json: bool) -> None:
    from oculet.training.evaluation.text import cell, table_text

    if as_json:
        print(json_text({**overall, **({"sets": each} if len(each) > 1 else {})}), end="")
        return
    if len(each) > 1:
        print(table_text([{"set": name, **scores} for name, scores in each.items()]), end="\n\n")
    for name, value in overall.items():
        print(f"{name:20} {cell(value)}{' mm, mean (median)' * isinstance(value, tuple)}")
