"""What `oculet pupil` and `oculet gaze` share: their options, and running one job or a batch."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculet.errors import OculetError
from oculet.progress import progress_bar

if TYPE_CHECKING:
    from oculet.tracking.job import Job
    from oculet.tracking.to_file import Outcome

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="Videos, folders of images, TIFF stacks, Pupil Core folders, a folder tree of them, or a camera number.",
    ),
]
Output = Annotated[
    str, typer.Option("--output", "-o", metavar="OUT", help="The CSV file to write; for several sources, a folder.")
]
Fps = Annotated[
    float | None, typer.Option(metavar="N", help="Frames per second, for images or a video whose own clock is wrong.")
]
Overlay = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save an .mp4 video with the fit drawn on; for several sources, a folder."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many sources to track at once.  [default: one a core]")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster that sees the same files.")
]


def track(template: "Job", sources: list[str], output: str, workers: int | None, scheduler: str | None) -> None:
    import cv2

    from oculet.batch.plan import plan
    from oculet.batch.workers import run_locally, run_on_cluster, usable_cores
    from oculet.tracking.kinds import make_tracker
    from oculet.tracking.to_file import Interrupted, track_to_file

    # OpenCV's idle workers spin, on the core that the decoder needs.
    cv2.setNumThreads(1)
    workers = workers or usable_cores()
    tasks = plan(template, sources, output)
    if tasks[0][1] == Path(output) and scheduler is None:
        try:
            _report(track_to_file(*tasks[0], progress=True, decode_in="place" if workers == 1 else "process"))
        except Interrupted as interruption:
            print(f"oculet: {interruption}", file=sys.stderr)
            raise
        return

    # A bad setting gets one message, not one for each file.
    make_tracker(template.kind, template.tracker_options)
    outcomes = run_on_cluster(tasks, scheduler) if scheduler else run_locally(tasks, workers)
    counts: Counter[str] = Counter()
    with closing(outcomes), progress_bar("Sources", len(tasks)) as advance:
        for outcome in outcomes:
            _report(outcome)
            counts["failed" if outcome.error else "skipped" if outcome.skipped else "tracked"] += 1
            advance(1)
    summary = f"{counts['tracked']} tracked, {counts['skipped']} skipped, {counts['failed']} failed"
    if counts["failed"]:
        raise OculetError(summary)
    print(summary)


def _report(outcome: "Outcome") -> None:
    if outcome.error:
        print(f"oculet: {outcome.error}", file=sys.stderr)
    elif outcome.skipped:
        print(f"{outcome.output}: skipped, already finished with these settings")
    else:
        print(f"{outcome.output}: {outcome.rows} rows, {outcome.ok_rows / outcome.rows:.1%} ok")
    for note in outcome.notes:
        print(f"{outcome.output}: warning: {note}", file=sys.stderr)
