"""Table 1 and Figure 5: the calibration methods with many points, and how they gain from each further one."""

from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter

from oculet.progress import with_progress
from oculet.training.experiments.gudi.conditions import METHODS, TURNED_RIG, Condition, conditions
from oculet.training.experiments.gudi.trials import error_mm
from oculet.training.experiments.study import Result, Row, Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS_ACROSS = 3
_LEAST_DRAWN = 0.1


def table(study: Study) -> Result:
    rows = [_row(study, one, _counts(study, one)[-1]) for one in conditions(study) if _counts(study, one)]
    return Result(rows, _notes(study))


def curves(study: Study) -> Result:
    steps = [(one, count) for one in conditions(study) if one.data != TURNED_RIG for count in _counts(study, one)]
    rows = [_row(study, *step) for step in with_progress(steps, "Calibrating", len(steps))]
    return Result(rows, _notes(study), partial(_draw, rows))


def _notes(study: Study) -> list[str]:
    return [
        "Mean error on the points not used, over the draws that the method accepts.",
        "A dash: the method needs more points, or a sitting with a static head.",
        f"The 30x18 network has the {study.size.small_network} architecture, and is the one from gudi-inputs.",
    ]


def _counts(study: Study, condition: Condition) -> list[int]:
    """Those that at least half of the trials have enough points for."""
    inputs = *condition[:3], condition.inputs
    most = study.remember("most", inputs, lambda: np.median([trial.most_points for trial in condition.trials()]))
    return [count for count in study.size.point_counts if count <= most]


def _row(study: Study, condition: Condition, count: int) -> Row:
    def measure() -> Row:
        errors: Row = {}
        for method in condition.methods:
            # Every method gets the same draws.
            draws = [
                error_mm(trial, method, count, np.random.default_rng([study.seed, number, draw]))
                for number, trial in enumerate(condition.trials())
                for draw in range(study.size.draws)
            ]
            errors[method] = round(float(np.nanmean(draws)), 2) if np.isfinite(draws).any() else None
        return errors

    errors = study.remember("errors", (*condition[:3], condition.inputs, count), measure)
    names = dict(zip(("data", "gaze", "head"), condition[:3], strict=True))
    return {**names, "points": count, **{method: errors.get(method) for method in METHODS}, "unit": condition.unit}


def _draw(rows: list[Row], figure: "Figure") -> None:
    groups = [list(group) for _, group in groupby(rows, lambda row: (row["data"], row["gaze"], row["head"]))]
    down = -(-len(groups) // _PANELS_ACROSS)
    figure.set_size_inches(10, 2.6 * down + 0.4)
    for place, group in enumerate(groups, start=1):
        axes = figure.add_subplot(down, _PANELS_ACROSS, place)
        for method in METHODS:
            errors = np.array([row[method] for row in group], float).clip(_LEAST_DRAWN)
            axes.plot([row["points"] for row in group], errors, marker=".", label=method)
        axes.set_title("{data}\ngaze: {gaze}, head: {head}".format(**group[0]).replace("$", r"\$"), fontsize=9)
        axes.set(xscale="log", yscale="log", xlabel="Points", ylabel=f"Error ({group[0]['unit']})", xlim=(0.9, 110))
        axes.xaxis.set_major_formatter("{x:g}")
        low, high = axes.get_ylim()
        steps = (1,) if high > 30 * low else (1, 1.5, 2, 3, 4, 5, 7)
        axes.yaxis.set(major_locator=LogLocator(subs=steps), major_formatter="{x:g}", minor_formatter=NullFormatter())
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
