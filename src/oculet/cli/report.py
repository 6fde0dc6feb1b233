"""`oculet report`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.analyse import Recordings, Workers, is_study, worker_count
from oculet.cli.options import Overwrite
from oculet.errors import OculetError


def command(
    recordings: Recordings,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="OUT", help="The .html file to write; for many recordings, a folder."),
    ],
    faces: Annotated[bool, typer.Option("--faces", help="Show frames of a gaze recording, face and all.")] = False,
    video: Annotated[
        Path | None, typer.Option(metavar="SOURCE", help="The video or folder that was tracked, if it has moved.")
    ] = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a web page that says whether a recording can be trusted.

    It shows the traces, quality figures, the calibration, the least confident frames and a methods paragraph.
    Many recordings get a page each, and an index with the worst first.
    """
    from oculet.recording import Recording
    from oculet.report.index import index_path, write_index
    from oculet.report.page import write_report

    if not is_study(recordings):
        path = recordings[0]
        if output.is_dir() or not output.suffix:
            output /= f"{path.stem}.html"
        recording = Recording.load(path)
        inputs = [*recording.files(path), *([video] if video else [])]
        verdict = write_report(
            recording, output, title=path.name, video=video, faces=faces, overwrite=overwrite, inputs=inputs
        )
        print(f"{output}: {verdict.level}", *verdict.concerns, sep="\n  ")
        return
    if video:
        raise OculetError("--video names the source of one recording, and there are several")
    outcomes = write_index(recordings, output, faces=faces, overwrite=overwrite, workers=worker_count(workers))
    errors = [outcome for _, outcome in outcomes if isinstance(outcome, OculetError)]
    for error in errors:
        print(f"oculet: {error}", file=sys.stderr)
    print(f"{index_path(output)}: {len(outcomes)} recordings, worst first")
    if errors:
        raise OculetError(f"{len(errors)} of {len(outcomes)} recordings have no report")
