"""One recording's report."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from oculet.analysis.markers import markers_of
from oculet.analysis.outputs import atomic_paths
from oculet.analysis.pictures import plot_heatmap, scanpath_figure
from oculet.analysis.results import Figures, Results
from oculet.analysis.series import runs, totals
from oculet.analysis.timeline import Timeline
from oculet.analysis.tracks import Table, eye_rows
from oculet.analysis.viewing import screen_of, section
from oculet.errors import OculetError
from oculet.files import PathLike, check_output
from oculet.recording import Recording
from oculet.report.gallery import gallery
from oculet.report.markup import Markup, document, picture, table, tag
from oculet.report.methods import methods_paragraph, settings_rows
from oculet.report.plots import Traces, calibration_figure, png, trace_figure
from oculet.report.verdict import MEASURES, Verdict, judge, level_of

_HEADLINES = {
    "good": "Good: no figure gives cause for doubt",
    "check": "Check before you use this recording",
    "poor": "Poor: do not rely on this recording as it is",
}
_CLOSE_UP_S = 10.0
_MOST_EYES_DRAWN = 4


def write_report(
    recording: Recording,
    path: PathLike,
    *,
    title: str | None = None,
    video: PathLike | None = None,
    faces: bool = False,
    overwrite: bool = False,
    inputs: Iterable[PathLike | None] = (),
) -> Verdict:
    """Write one HTML file that needs no other. `video` names the source if it has moved.

    Pictures of a face go in only with `faces`. A recording that has been through `clean_pupil` keeps that cleaning.
    """
    stated = section(recording.metadata, "source").get("path")
    source = Path(video) if video else Path(stated) if isinstance(stated, str) and stated else None
    if video and not Path(video).exists():
        raise OculetError(f"cannot read {video}: no such file or folder")
    if not len(recording):
        raise OculetError("the recording has no rows")
    inputs = [*inputs, source]
    check_output(path, inputs, overwrite=overwrite)
    results = Results(recording)
    verdict = judge(results)
    concerns = tag("ul", *(tag("li", concern) for concern in verdict.concerns)) if verdict.concerns else None
    settings = table(
        ("Setting", "Value"), ([tag("td", cell) for cell in row] for row in settings_rows(results.recording))
    )
    page = document(
        title or (source.name if source else "Recording"),
        f"oculet report on a {recording.kind} recording",
        tag("section", tag("h2", _HEADLINES[verdict.level]), concerns, class_=verdict.level),
        _section("Traces", *_traces(results)),
        _section("On the screen", *_screen_pictures(results)),
        _section("Quality", _figures_table(results.figures)),
        _section("Least confident frames", gallery(recording, source, faces=faces)),
        _section("Methods", tag("p", methods_paragraph(results)), tag("details", tag("summary", "Settings"), settings)),
    )
    with atomic_paths([Path(path)], inputs, overwrite=overwrite) as (temporary,):
        temporary.write_bytes(page)
    return verdict


def value_cell(name: str, value: float) -> Markup:
    measure = MEASURES[name]
    return tag("td", measure.show(value), class_=f"value {level_of(measure.severity(value))}")


def _section(heading: str, *content: Markup) -> Markup | None:
    return tag("section", tag("h2", heading), *content) if content else None


def _figures_table(eyes: list[Figures]) -> Markup:
    headings = [f"Eye {figures['eye']}" for figures in eyes] if len(eyes) > 1 else ["Value"]
    rows = []
    for name, measure in MEASURES.items():
        if name in eyes[0]:
            side = "under" if measure.poor > measure.check else "over"
            limit = f"{side} {measure.show(measure.check)}" if np.isfinite(measure.check) else ""
            values = (value_cell(name, figures[name]) for figures in eyes)
            rows.append(
                [
                    tag("td", measure.label),
                    *values,
                    *(tag("td", text, class_="note") for text in (limit, measure.meaning)),
                ]
            )
    return table(["Measure", *headings, "Good", "Meaning"], rows)


def _traces(results: Results) -> Iterator[Markup]:
    recording, eyes = results.recording, eye_rows(results.recording)
    for order, (eye, rows) in enumerate(list(eyes.items())[:_MOST_EYES_DRAWN]):
        if results.timed:
            track = results.tracks[order]
            own = recording if track.rows.size == len(recording) else recording.select(track.rows)
            marker_s = markers_of(recording).time_s
            traces = Traces(own, track, "Time (s)", _periods(results.blinks[order], results.losses[order]), marker_s)
        elif rows.size > 1:
            own = recording.select(rows)
            starts, stops = runs(own["status"] != "ok")
            lost = {"start_s": starts - 0.5, "end_s": stops - 0.5, "kind": np.full(starts.size, "lost")}
            traces = Traces(own, Timeline(np.arange(rows.size, dtype=np.float64)), "Image", lost, np.empty(0))
        else:
            continue
        views = {"The whole recording.": (traces.axis.time_s[0], traces.axis.until_s[-1])}
        if results.timed and traces.axis.duration_s > 4 * _CLOSE_UP_S:
            views[f"The {_CLOSE_UP_S:g} s with the most interruptions."] = _most_interrupted(traces)
        for caption, period in views.items():
            caption = f"Eye {eye}. {caption}" if len(eyes) > 1 else caption
            yield picture(png(trace_figure(traces, *period)), "image/png", "Traces over time", caption)
    if len(eyes) > _MOST_EYES_DRAWN:
        yield tag("p", f"Only the first {_MOST_EYES_DRAWN} of {len(eyes)} eyes are drawn.", class_="note")


def _periods(blinks: Table, losses: Table) -> Table:
    cause = losses["cause"]
    kinds = np.select([cause == "closed", cause == "no_frames"], ["closed", "no frames"], "lost")
    times_s = {name: np.r_[blinks[name], losses[name]] for name in ("start_s", "end_s")}
    return {**times_s, "kind": np.append(np.full(blinks["start_s"].size, "blink"), kinds)}


def _most_interrupted(traces: Traces) -> tuple[float, float]:
    """Changes of status are counted, not lost frames: a stretch with nothing in it has nothing to show."""
    time_s = traces.axis.time_s
    changes = np.diff(traces.recording["status"] == "ok", prepend=traces.recording["status"][0] == "ok")
    start_s = time_s[:: traces.axis.count(0.5)].clip(None, time_s[-1] - _CLOSE_UP_S)
    # Counted away from the edges, so that what is found shows whole.
    counts = totals(changes, time_s.searchsorted(start_s + 1), time_s.searchsorted(start_s + _CLOSE_UP_S - 1))
    return (worst_s := float(start_s[np.argmax(counts)])), worst_s + _CLOSE_UP_S


def _screen_pictures(results: Results) -> Iterator[Markup]:
    recording = results.recording
    if not (screen := screen_of(recording)):
        return
    quality = section(recording.metadata, "calibration", "quality")
    if isinstance(notes := quality.get("notes"), list | tuple):
        yield from (tag("p", note, class_="note") for note in notes[:10])
    figures = {}
    if (targets := quality.get("targets")) and isinstance(targets, list | tuple):
        figures["Calibration map"] = calibration_figure(targets, screen)
    if np.isfinite(results.figures[0]["off_screen_percent"]):
        figures["Heatmap"] = plot_heatmap(recording)
        if results.timed:
            figures["Scanpath"] = scanpath_figure(results.events.fixations, screen)
    if figures:
        yield tag(
            "div", *(picture(png(figure, 100), "image/png", name) for name, figure in figures.items()), class_="pair"
        )
