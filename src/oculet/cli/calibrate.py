"""oculet calibrate."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import Overwrite, ScreenMm, ScreenPx, parse_numbers, parse_screen
from oculet.errors import OculetError
from oculet.files import check_output, json_text


class Method(StrEnum):
    HYBRID = "hybrid"
    HYBRID_PAPER = "hybrid-paper"
    GEOMETRIC = "geometric"
    RIDGE = "ridge"


def command(
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="A table from `oculet gaze`.")],
    targets: Annotated[
        Path | None,
        typer.Argument(
            metavar="TARGETS",
            help="A table with x_px and y_px, from the screen's top left, and either frame, or start_s and end_s, "
            "or time_s for the path of a moving target.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="The file to write.")] = None,
    screen: ScreenPx = None,
    screen_mm: ScreenMm = None,
    method: Annotated[
        Method | None,
        typer.Option(
            case_sensitive=False,
            help="The default, hybrid, works from one target. hybrid-paper and ridge need three, not in a line. "
            "geometric needs --distance-mm and a column perpendicular that is 1 for the target straight ahead.",
        ),
    ] = None,
    distance_mm: Annotated[
        float | None, typer.Option(metavar="N", help="The measured distance from the eyes to the screen.")
    ] = None,
    camera_at: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y", help="The camera's rough place, in mm right and down from the screen's top centre."
        ),
    ] = None,
    recentre: Annotated[
        Path | None, typer.Option("--recentre", "--recenter", metavar="FILE", help="Shift this saved calibration.")
    ] = None,
    validate: Annotated[Path | None, typer.Option(metavar="FILE", help="Measure this calibration's error.")] = None,
    apply: Annotated[Path | None, typer.Option(metavar="FILE", help="Add this calibration's screen points.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the quality report as JSON.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Fit a calibration from gaze to screen points, or re-centre, validate or apply a saved one.

    \b
    oculet calibrate face.csv targets.csv --screen 1920x1080 --screen-mm 344x194 -o me.json
    oculet calibrate later.csv dot.csv --recentre me.json -o me-later.json
    oculet calibrate later.csv other-targets.csv --validate me.json
    oculet calibrate task.csv --apply me.json -o task-on-screen.csv
    """
    from oculet.calibration import Calibration
    from oculet.recording import Recording, sidecar_path

    jobs = {"--recentre": recentre, "--validate": validate, "--apply": apply}
    job, saved = next(((name, path) for name, path in jobs.items() if path), ("fitting", None))
    unused: dict[str, object] = {name: path for name, path in jobs.items() if name != job}
    if saved:
        unused |= {"--method": method, "--camera-at": camera_at}
    if recentre or apply:
        unused |= {"--distance-mm": distance_mm, "--json": as_json or None}
    unused |= {"TARGETS": apply and targets, "-o": validate and out}
    if extra := [name for name, value in unused.items() if value is not None]:
        raise OculetError(f"{extra[0]} does not go with {job}")
    if not (out or validate):
        raise OculetError("name the file to write with -o")
    if out:
        inputs = recording, sidecar_path(recording), targets, saved
        for path in (out, sidecar_path(out)) if apply else (out,):
            check_output(path, inputs, overwrite=overwrite)
    display = parse_screen(screen, screen_mm) if screen or screen_mm or not saved else None
    if saved:
        calibration = Calibration.load(saved)
        calibration.check({}, display)

    if apply and out:
        calibration.apply(Recording.load(recording)).save(out, overwrite=overwrite)
    elif not targets:
        raise OculetError("give the table of targets after the recording")
    elif validate:
        quality = calibration.validate(Recording.load(recording), targets, distance_mm=distance_mm)
        print(json_text(quality.to_dict()) if as_json else quality)
    elif recentre and out:
        looked = Recording.load(recording)
        shifted = calibration.recentre(looked, targets)
        shifted.save(out, overwrite=overwrite)
        before, after = (each.validate(looked, targets).error_deg for each in (calibration, shifted))
        print(f"Gaze missed by {before:.2f} deg before re-centring, and by {after:.2f} deg after, in the same frames.")
    elif display and out:
        place = parse_numbers(camera_at, "--camera-at", "0,-10") if camera_at else None
        fitted = Calibration.fit(
            Recording.load(recording),
            targets,
            display,
            (method or Method.HYBRID).value,
            distance_mm=distance_mm,
            camera_at_mm=(place[0], place[1]) if place else None,
        )
        fitted.save(out, overwrite=overwrite)
        print(json_text(fitted.to_dict()["quality"]) if as_json else fitted.quality)
    if out:
        typer.echo(f"Wrote {out}", err=True)
