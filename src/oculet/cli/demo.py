"""oculet demo."""

from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import Overwrite


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to fill.")] = Path(
        "oculet-demo"
    ),
    overwrite: Overwrite = False,
) -> None:
    """Track a pupil and calibrate gaze on two rendered clips, and leave tables, overlay videos and a plot."""
    from oculet.demo.run import run_demo

    for line in run_demo(output, overwrite=overwrite):
        print(line)
