"""A report's figures. Their size does not depend on the recording's length."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from oculet.analysis.cleaning import clean_column
from oculet.analysis.pictures import screen_figure
from oculet.analysis.series import Floats, Indices, covered
from oculet.analysis.timeline import Timeline
from oculet.analysis.tracks import Table, diameter_column
from oculet.analysis.viewing import is_calibrated, number
from oculet.geometry.screen import Screen
from oculet.recording import Recording

_COLUMNS = 1400
_DPI = 140
_RAW, _MAIN, _SECOND, _LOSS, _MARKER = "#a9b6c6", "#1b5fb0", "#0f8b7d", "#d64545", "#7a4fb5"
_SHADES = {"no frames": "#8793a3", "blink": "#f0b429", "closed": "#a8652a", "lost": _LOSS}


class Traces(NamedTuple):
    """One eye's frames along a rising axis, with what to shade."""

    recording: Recording
    axis: Timeline
    axis_label: str
    periods: Table
    """`start_s`, `end_s` and `kind`: blink, closed, lost or no frames."""
    marker_s: Floats


def png(figure: Figure, dpi: int = _DPI) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, pil_kwargs={"compress_level": 3}, metadata={"Software": None})
    return buffer.getvalue()


def trace_figure(traces: Traces, start: float, end: float) -> Figure:
    panels = _panels(traces.recording)
    figure = Figure(figsize=(11.5, 0.9 + 1.35 * len(panels) + 0.7))
    heights = [2.0] * len(panels) + [1.0]
    edges = {"left": 0.065, "right": 0.99, "top": 0.91, "bottom": 0.125, "hspace": 0.12}
    stack = figure.subplots(len(heights), sharex=True, height_ratios=heights, gridspec_kw=edges)
    rows = slice(*traces.axis.time_s.searchsorted([start, end]))
    ok = traces.recording["status"][rows] == "ok"
    keys: dict[str, Any] = {}
    for axes, (label, lines) in zip(stack, [*panels, ("Confidence", [("confidence", "", "#56657a")])], strict=True):
        for name, key, colour in lines:
            values = traces.recording[name][rows]
            _draw(axes, traces.axis, rows, values if key == "cleaned" else np.where(ok, values, np.nan), colour)
            keys |= {key: Line2D([], [], color=colour)} if key else {}
        axes.set_ylabel(label)
        axes.spines[["top", "right"]].set_visible(False)
        if label.startswith("Screen y"):
            axes.invert_yaxis()
    for key, colour in _SHADES.items():
        chosen = (
            (traces.periods["kind"] == key) & (traces.periods["end_s"] >= start) & (traces.periods["start_s"] <= end)
        )
        if chosen.any():
            _shade(stack, traces.periods["start_s"][chosen], traces.periods["end_s"][chosen], start, end, key)
            keys[key] = Patch(color=colour, alpha=0.45, linewidth=0)
    if (marker_s := traces.marker_s[(traces.marker_s >= start) & (traces.marker_s <= end)]).size:
        marker_s = marker_s[np.unique(_column(marker_s, start, end), return_index=True)[1]]
        stack[0].plot(
            marker_s,
            np.ones(marker_s.size),
            "|",
            color=_MARKER,
            transform=stack[0].get_xaxis_transform(),
            clip_on=False,
        )
        keys["marker"] = Line2D([], [], color=_MARKER, marker="|", linestyle="")
    stack[-1].set(xlim=(start, end), ylim=(0, 1.05), xlabel=traces.axis_label)
    stack[-1].ticklabel_format(axis="x", useOffset=False, style="plain")
    if keys:
        figure.legend(keys.values(), keys, loc="upper right", ncols=len(keys), frameon=False, borderaxespad=0.1)
    return figure


def calibration_figure(targets: Sequence[Any], screen: Screen) -> Figure:
    names = ("x_px", "y_px", "gaze_x_px", "gaze_y_px", "error_deg")
    rows = [[number(target, name) for name in names] for target in targets[:500] if isinstance(target, dict)]
    x_px, y_px, gaze_x_px, gaze_y_px, error_deg = np.array(rows).reshape(-1, len(names)).T
    figure, axes = screen_figure(screen)
    axes.plot([x_px, gaze_x_px], [y_px, gaze_y_px], color=_LOSS, linewidth=1)
    axes.scatter(x_px, y_px, 90, "#1c2733", marker="+")
    axes.scatter(gaze_x_px, gaze_y_px, 22, _LOSS)
    for x, y, error in zip(x_px, y_px, error_deg, strict=True) if len(rows) <= 30 else ():
        if np.isfinite(error):
            axes.annotate(f"{error:.1f}°", (x, y), xytext=(6, 6), textcoords="offset points", fontsize=10)
    axes.set_title("Calibration: each target (+), and where its gaze landed")
    return figure


def _panels(recording: Recording) -> list[tuple[str, list[tuple[str, str, str]]]]:
    """Each panel's label, and its lines as column, key and colour."""
    if recording.kind == "pupil":
        (name, unit), clean = diameter_column(recording), clean_column(recording)
        sizes = [(name, "raw", _RAW), (clean, "cleaned", _MAIN)] if clean in recording else [(name, "", _MAIN)]
        return [(f"Diameter ({unit})", sizes), ("Centre (px)", [("x_px", "x", _SECOND), ("y_px", "y", "#33475b")])]
    if is_calibrated(recording):
        return [(f"Screen {axis} (px)", [(f"screen_{axis}_px", "", _MAIN)]) for axis in "xy"]
    return [(f"{angle.title()} (°)", [(f"{angle}_deg", "", _MAIN)]) for angle in ("yaw", "pitch")]


def _draw(axes: Axes, axis: Timeline, rows: slice, values: Floats, colour: str) -> None:
    """With more frames than pixels, each pixel's range is drawn, so that a one-frame spike still shows."""
    place = axis.time_s[rows]
    if place.size <= 2 * _COLUMNS:
        gaps = np.flatnonzero(axis.gap_after[rows]) + 1
        place, values = np.insert(place, gaps, np.nan), np.insert(values, gaps, np.nan)
        present = np.pad(np.isfinite(values), 1)
        alone = present[1:-1] & ~present[:-2] & ~present[2:]
        axes.plot(place, values, color=colour, linewidth=1, marker=".", markersize=2, markevery=alone)
        return
    edges = np.linspace(place[0], place[-1], _COLUMNS, endpoint=False)
    starts = place.searchsorted(edges)
    empty = np.diff(starts, append=place.size) == 0
    low, high = (np.where(empty, np.nan, extreme.reduceat(values, starts)) for extreme in (np.fmin, np.fmax))
    axes.fill_between(edges, low, high, color=colour, linewidth=0.8)


def _shade(stack: Any, start_s: Floats, end_s: Floats, start: float, end: float, kind: str) -> None:
    """Every period gets a pixel at least. Where those would tint the whole figure, they get a strip of their own."""
    shaded = covered(_COLUMNS, _column(start_s, start, end), _column(end_s, start, end) + 1).repeat(2)
    place = np.linspace(start, end, _COLUMNS + 1).repeat(2)[1:-1]
    bottom, height, alpha = 0.0, 1.0, 0.35
    if kind == "no frames" or shaded.mean() > 0.05 + 2 * (end_s - start_s).sum() / (end - start):
        stack, bottom, height, alpha = stack[-1:], 0.12 * list(_SHADES).index(kind), 0.12, 0.8
    for axes in stack:
        style = {"color": _SHADES[kind], "alpha": alpha, "linewidth": 0, "zorder": 0}
        axes.fill_between(place, bottom, bottom + height * shaded, transform=axes.get_xaxis_transform(), **style)


def _column(at: Floats, start: float, end: float) -> Indices:
    return np.clip((at - start) / (end - start) * _COLUMNS, 0, _COLUMNS - 1).astype(np.intp)
