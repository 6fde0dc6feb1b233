"""oculet gaze."""

from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import (
    CameraFile,
    FovDeg,
    Mirrored,
    ModelFile,
    Overwrite,
    ScreenMm,
    ScreenPx,
    Stills,
    parse_screen,
)
from oculet.cli.tracking import Fps, Output, Overlay, Scheduler, Sources, Workers, track


def command(
    sources: Sources,
    output: Output,
    stills: Stills = False,
    fps: Fps = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From `oculet calibrate` or `oculet live`; adds screen points.")
    ] = None,
    screen: ScreenPx = None,
    screen_mm: ScreenMm = None,
    camera: CameraFile = None,
    fov: FovDeg = None,
    mirrored: Mirrored = False,
    overlay: Overlay = None,
    mesh_every_frame: Annotated[
        bool, typer.Option("--mesh-every-frame", help="Fit the face afresh in every frame, which is slower.")
    ] = False,
    model: ModelFile = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure gaze and head pose in webcam pictures of a face.

    Without a calibration, --screen and --screen-mm give a rough point on the screen, marked as uncalibrated.

    \b
    oculet gaze face.mp4 -o face.csv --overlay check.mp4
    oculet gaze task.mp4 --calibration me.json -o task.csv
    oculet gaze study/ -o results/
    """
    from oculet.tracking.job import Job

    files = {"calibration": calibration, "camera": camera, "model": model}
    options = {
        **{name: path.absolute() for name, path in files.items() if path},
        "stills": stills,
        "screen": parse_screen(screen, screen_mm) if screen or screen_mm else None,
        "fov_deg": fov,
        "mirrored": mirrored,
        "follow": not mesh_every_frame,
    }
    track(Job("gaze", "", options, fps, overlay=overlay, overwrite=overwrite), sources, output, workers, scheduler)
