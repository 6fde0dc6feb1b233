"""oculet pupil."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import MmPerPx, ModelFile, Overwrite, Regions, Stills, parse_regions
from oculet.cli.tracking import Fps, Output, Overlay, Scheduler, Sources, Workers, track


class Rule(StrEnum):
    ADAPTIVE = "adaptive"
    PAPER = "paper"


def command(
    sources: Sources,
    output: Output,
    stills: Stills = False,
    fps: Fps = None,
    roi: Regions = None,
    eyes: Annotated[int, typer.Option(metavar="1|2", help="2 finds both eyes in the picture, and tracks each.")] = 1,
    mm_per_px: MmPerPx = None,
    iris_mm: Annotated[
        float | None, typer.Option(metavar="X", help="The iris's diameter, about 11.7 in adults; adds diameter_mm.")
    ] = None,
    masks: Annotated[Path | None, typer.Option(metavar="DIR", help="Save each frame's pupil mask as a PNG.")] = None,
    overlay: Overlay = None,
    confidence: Annotated[
        Rule,
        typer.Option(
            case_sensitive=False, help="paper is Ko's area rule, which takes a constricted pupil for a blink."
        ),
    ] = Rule.ADAPTIVE,
    closing_px: Annotated[int | None, typer.Option(metavar="N", help="Radius of the mask's closing.")] = None,
    median_px: Annotated[int | None, typer.Option(metavar="N", help="Radius of the mask's weighted median.")] = None,
    model: ModelFile = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure pupil size, position and visibility in close-up pictures of an eye.

    \b
    oculet pupil eye.mp4 -o eye.csv --overlay check.mp4
    oculet pupil frames/ --fps 200 -o eye.csv
    oculet pupil study/ -o results/
    """
    from oculet.tracking.job import Job

    options = {
        "stills": stills,
        "roi": parse_regions(roi),
        "eyes": eyes,
        "mm_per_px": mm_per_px,
        "iris_mm": iris_mm,
        "closing_px": closing_px,
        "median_px": median_px,
        "model": model and model.absolute(),
    }
    given = {name: value for name, value in options.items() if value is not None}
    track(
        Job("pupil", "", given, fps, confidence.value, masks, overlay, overwrite), sources, output, workers, scheduler
    )
