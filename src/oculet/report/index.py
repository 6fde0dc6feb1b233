"""A report for each recording of a study, and an index with the worst first."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import partial
from math import inf
from pathlib import Path
from urllib.parse import quote

from oculet.analysis.outputs import atomic_paths
from oculet.analysis.study import Member, find_recordings, work_through
from oculet.errors import OculetError
from oculet.files import PathLike, check_output
from oculet.recording import Recording, sidecar_path
from oculet.report.markup import Markup, document, table, tag
from oculet.report.page import value_cell, write_report
from oculet.report.verdict import MEASURES, Verdict

_COLUMNS = ("duration_s", "data_loss_percent", "median_confidence", "diameter_noise_percent", "calibration_error_deg")


def index_path(out: PathLike) -> Path:
    return Path(out) if Path(out).suffix.lower() in (".html", ".htm") else Path(out, "index.html")


def write_index(
    paths: Iterable[PathLike], out: PathLike, *, faces: bool = False, overwrite: bool = False, workers: int = 1
) -> list[tuple[Path, Verdict | OculetError]]:
    """Report on the files named and the recordings under the folders named. Gives their verdicts, worst first.

    The folder `out` gets `index.html` and a tree of reports. If `out` is `NAME.html`, they go in `NAME_reports`.
    A recording that cannot be read gives its error instead of a verdict, and heads the index.
    """
    members = find_recordings(paths)
    index = check_output(index_path(out), [member.path for member in members], overwrite=overwrite)
    folder = index.with_name(f"{index.stem}_reports") if index == Path(out) else Path(out)
    work = partial(_report, folder=folder, faces=faces, overwrite=overwrite)
    outcomes = list(zip(members, work_through(work, members, "Reports", workers), strict=True))
    outcomes.sort(key=lambda pair: (isinstance(pair[1], Verdict), -getattr(pair[1], "severity", inf)))

    verdicts = [outcome for _, outcome in outcomes if isinstance(outcome, Verdict)]
    columns = [name for name in _COLUMNS if any(name in verdict.figures[0] for verdict in verdicts)]
    rows = [
        _row(member, outcome, _page(folder, member).relative_to(index.parent), columns) for member, outcome in outcomes
    ]
    counts = Counter(getattr(outcome, "level", "failed") for _, outcome in outcomes)
    page = document(
        f"{len(members)} recording{'s' * (len(members) != 1)}, worst first",
        ", ".join(f"{count} {level}" for level, count in counts.items()),
        tag(
            "section",
            table(["Recording", "Verdict", *(MEASURES[name].label for name in columns), "Main concern"], rows),
        ),
    )
    with atomic_paths([index], (), overwrite=overwrite) as (temporary,):
        temporary.write_bytes(page)
    return [(member.path, outcome) for member, outcome in outcomes]


def _page(folder: Path, member: Member) -> Path:
    return folder / f"{member.name}.html"


def _report(member: Member, folder: Path, faces: bool, overwrite: bool) -> Verdict:
    return write_report(
        Recording.load(member.path),
        _page(folder, member),
        title=member.name.as_posix(),
        faces=faces,
        overwrite=overwrite,
        inputs=(member.path, sidecar_path(member.path)),
    )


def _row(member: Member, outcome: Verdict | OculetError, link: Path, columns: list[str]) -> list[Markup]:
    name = member.name.as_posix()
    if isinstance(outcome, OculetError):
        failed = tag("td", tag("span", "failed", class_="tag poor"))
        return [tag("td", name), failed, *(tag("td") for _ in columns), tag("td", outcome, class_="note")]
    cells = [
        tag("td", tag("a", name, href="./" + quote(os.fsencode(link.as_posix())))),
        tag("td", tag("span", outcome.level, class_=f"tag {outcome.level}")),
    ]
    for column in columns:
        values = [figures[column] for figures in outcome.figures if column in figures]
        cells.append(value_cell(column, max(values, key=MEASURES[column].severity)) if values else tag("td"))
    return [*cells, tag("td", *outcome.concerns[:1], class_="note")]
