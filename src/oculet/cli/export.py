"""`oculet export`."""

import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from oculet.cli.options import Overwrite
from oculet.errors import OculetError


class Format(StrEnum):
    BIDS = "bids"
    ASC = "asc"
    NWB = "nwb"
    PUPIL_LABS = "pupil-labs"
    GANZIN = "ganzin"


class Eye(StrEnum):
    LEFT = "left"
    RIGHT = "right"


_TAKES = {
    Format.BIDS: ("subject", "task", "session", "run", "eye"),
    Format.ASC: ("eye",),
    Format.NWB: ("subject", "task", "start"),
    Format.PUPIL_LABS: ("eye",),
    Format.GANZIN: ("masks",),
}


def command(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A table from `oculet pupil` or `oculet gaze`.")
    ],
    to: Annotated[Format, typer.Option(case_sensitive=False, help="The format to write.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="OUT", help="A folder for bids and ganzin; else a file or a folder."),
    ],
    subject: Annotated[str | None, typer.Option(metavar="S", help="For bids (default: 01) and nwb.")] = None,
    task: Annotated[str | None, typer.Option(metavar="T", help="For bids (default: eyetracking) and nwb.")] = None,
    session: Annotated[str | None, typer.Option(metavar="S", help="For bids.")] = None,
    run: Annotated[int | None, typer.Option(metavar="N", help="For bids.")] = None,
    eye: Annotated[
        Eye | None, typer.Option(case_sensitive=False, help="The subject's eye that was filmed; of two, the first.")
    ] = None,
    start: Annotated[
        datetime | None,
        typer.Option(
            metavar="TIME",
            formats=["%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M"],
            help="For nwb: when the first frame was taken, like 2027-01-31T14:00:00.",
        ),
    ] = None,
    markers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of time_s and label, instead of the recording's own.")
    ] = None,
    masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For ganzin: the masks, if they have moved.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a recording as BIDS, EyeLink ASC, NWB, Pupil Labs tables or Ganzin challenge results.

    Raw values are written, with blinks, eye movements and markers where the format has a place for them.
    Run it again with another --subject to add to a BIDS data set.
    """
    from oculet import export
    from oculet.analysis import with_markers
    from oculet.recording import Recording

    given: dict[str, Any] = {
        "subject": subject,
        "task": task,
        "session": session,
        "run": run,
        "eye": eye and eye.value,
        "start": start,
        "masks": masks,
    }
    options = {name: value for name, value in given.items() if value is not None and name in _TAKES[to]}
    unused = [f"--{name}" for name, value in given.items() if value is not None and name not in options]
    loaded = Recording.load(recording)
    if not len(loaded):
        raise OculetError(f"{recording} has no rows")
    if markers:
        loaded = with_markers(loaded, markers)
        unused += ["--markers"] * (to in (Format.PUPIL_LABS, Format.GANZIN))
    write = getattr(export, f"to_{to.name.lower()}")
    inputs = [*loaded.files(recording), *([markers] if markers else [])]
    files, notes = write(loaded, output, overwrite=overwrite, inputs=inputs, **options)
    print(files[0] if len(files) == 1 else f"{output}: {len(files)} files")
    for note in notes + [f"{to} has no place for {' or '.join(unused)}"] * bool(unused):
        print(f"oculet: note: {note}", file=sys.stderr)
