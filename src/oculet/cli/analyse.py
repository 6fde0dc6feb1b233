"""`oculet analyse`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oculet.cli.options import Overwrite, parse_numbers
from oculet.errors import OculetError

if TYPE_CHECKING:
    from oculet.analysis.saving import Plan

Recordings = Annotated[
    list[Path],
    typer.Argument(
        metavar="RECORDING...", help="Tables from `oculet pupil` or `oculet gaze`, or folder trees of them."
    ),
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many recordings to take at once.  [default: one a core]")
]


def is_study(recordings: list[Path]) -> bool:
    return len(recordings) > 1 or recordings[0].is_dir()


def worker_count(workers: int | None) -> int:
    from oculet.batch.workers import usable_cores

    return workers or usable_cores()


def _file(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=meaning)


def command(
    recordings: Recordings,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")],
    markers: Annotated[
        Path | None, _file("Pupil: a table of time_s and label, instead of the recording's own.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Pupil: use only the markers with this label. Repeatable.")
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="FROM,TO", help="Pupil: seconds around each marker.  [default: -0.5,3]")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="FROM,TO", help="Pupil: the baseline's seconds.  [default: -0.2,0]")
    ] = None,
    reflex: Annotated[
        bool, typer.Option("--reflex", help="Pupil: the markers are lights; measure each reflex.")
    ] = False,
    outlier_mads: Annotated[
        float | None, typer.Option(metavar="N", help="Pupil: the outlier limit.  [default: 16]")
    ] = None,
    pad_s: Annotated[
        float | None, typer.Option(metavar="S", help="Pupil: drop this much around blinks.  [default: 0.05]")
    ] = None,
    max_gap_s: Annotated[
        float | None, typer.Option(metavar="S", help="Pupil: bridge gaps up to this.  [default: 0.5]")
    ] = None,
    lowpass_hz: Annotated[
        float | None, typer.Option(metavar="HZ", help="Pupil: the filter's cut-off; 0 for none.  [default: 4]")
    ] = None,
    regions: Annotated[
        Path | None, _file("Gaze: a table of name, x_px, y_px, width_px, height_px, and maybe start_s, end_s.")
    ] = None,
    targets: Annotated[
        Path | None, _file("Gaze: a table of x_px, y_px, and frame or start_s, end_s, to score against.")
    ] = None,
    background: Annotated[
        Path | None, _file("Gaze: the picture on the screen, to go under the heatmap and scanpath.")
    ] = None,
    min_fixation_s: Annotated[
        float | None, typer.Option(metavar="S", help="Gaze: the shortest fixation.  [default: 0.05]")
    ] = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Find blinks, clean the pupil trace and cut epochs, or find fixations, dwell times and heatmaps.

    Writes plain tables and summary.json. Many recordings get a folder each, and one summary.csv.
    In any FILE, {} stands for each recording's path without its suffix, as in --markers {}_markers.csv.
    """
    from oculet.analysis.cleaning import Cleaning
    from oculet.analysis.saving import Plan, analyse_file

    def given(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}

    cleaning = Cleaning(**given(outlier_mads=outlier_mads, pad_s=pad_s, max_gap_s=max_gap_s, lowpass_hz=lowpass_hz))
    periods = given(
        window_s=None if window is None else parse_numbers(window, "--window", "-0.5,3"),
        baseline_s=None if baseline is None else parse_numbers(baseline, "--baseline", "-0.2,0"),
        min_fixation_s=min_fixation_s,
    )
    plan = Plan(markers, tuple(label or ()), regions, targets, background, reflex, cleaning, **periods)
    if output.exists() and not output.is_dir():
        raise OculetError(f"{output} is a file; the results need a folder")
    if is_study(recordings):
        _analyse_study(recordings, output, plan, worker_count(workers), overwrite)
        return
    figures, names = analyse_file(recordings[0], output, plan, overwrite=overwrite)
    for name in figures[0]:
        values = (f"{eye[name]:>10.5g}" if isinstance(eye[name], float) else f"{eye[name]:>10}" for eye in figures)
        print(f"{name:32}", *values)
    print(f"{output}: {', '.join(names)}")


def _analyse_study(recordings: list[Path], output: Path, plan: "Plan", workers: int, overwrite: bool) -> None:
    import pandas as pd

    from oculet.analysis.saving import analyse_member
    from oculet.analysis.study import find_recordings, work_through
    from oculet.files import check_output
    from oculet.tables import write_table

    members = find_recordings(recordings)
    inputs = [*(member.path for member in members), plan.markers, plan.regions, plan.targets]
    summary = check_output(output / "summary.csv", inputs, overwrite=overwrite)
    work = partial(analyse_member, folder=output, plan=plan, overwrite=overwrite)
    rows: list[dict[str, Any]] = []
    for member, outcome in zip(members, work_through(work, members, "Recordings", workers), strict=True):
        if isinstance(outcome, OculetError):
            print(f"oculet: {outcome}", file=sys.stderr)
            outcome = [{"error": str(outcome)}]
        rows += [{"recording": member.name.as_posix(), **figures} for figures in outcome]
    write_table(summary, pd.DataFrame(rows), overwrite=overwrite)
    failed = sum("error" in row for row in rows)
    print(f"{summary}: {len(members) - failed} recordings analysed")
    if failed:
        raise OculetError(f"{failed} of {len(members)} recordings could not be analysed")
