"""What `oculet analyse` leaves in a folder."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oculet.analysis import epochs, reflex
from oculet.analysis.cleaning import FLAGS, Cleaning, clean_column
from oculet.analysis.markers import markers_of, with_markers
from oculet.analysis.movements import MIN_FIXATION_S
from oculet.analysis.outputs import atomic_paths
from oculet.analysis.pictures import plot_heatmap, scanpath_figure
from oculet.analysis.quality import target_quality
from oculet.analysis.regions import dwell_table, read_regions
from oculet.analysis.results import Figures, Results
from oculet.analysis.study import Member
from oculet.analysis.text import Field, write_csv
from oculet.analysis.tracks import diameter_column, stacked, tracks
from oculet.analysis.viewing import require_calibrated, require_screen, screen_of
from oculet.files import check_output, explaining, read_versioned, versioned_text
from oculet.recording import Recording, sidecar_path
from oculet.tables import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUMMARY = "summary.json"
FORMAT_VERSION = 1

_TABLES = ("blinks", "losses", "clean", "epochs", "reflexes", "fixations", "saccades", "dwell", "quality")
_OWN_FILES = {*(f"{name}.csv" for name in _TABLES), "heatmap.png", "scanpath.png"}


@dataclass(frozen=True)
class Plan:
    """What to work out, beyond what every recording gets. In a file's name, `{}` stands for the recording's."""

    markers: Path | None = None
    labels: tuple[str, ...] = ()
    regions: Path | None = None
    targets: Path | None = None
    background: Path | None = None
    reflex: bool = False
    cleaning: Cleaning = field(default_factory=Cleaning)
    window_s: tuple[float, float] = epochs.WINDOW_S
    baseline_s: tuple[float, float] = epochs.BASELINE_S
    min_fixation_s: float = MIN_FIXATION_S


def analyse_file(path: Path, folder: Path, plan: Plan, *, overwrite: bool = False) -> tuple[list[Figures], list[str]]:
    """Write the results of the recording at `path` into `folder`. Gives the figures and the files' names."""
    named = {name: _own_file(getattr(plan, name), path) for name in ("markers", "regions", "targets", "background")}
    inputs = [path, sidecar_path(path), *named.values()]
    summary_path = check_output(folder / SUMMARY, inputs, overwrite=overwrite)
    recording = Recording.load(path)
    if named["markers"]:
        recording = with_markers(recording, named["markers"])
    results = Results(recording, plan.cleaning, plan.min_fixation_s)
    tables = _tables(results, plan, named["markers"] is not None, named["regions"], named["targets"])
    figures = _pictures(results, named["background"])
    names = [*(f"{name}.csv" for name in tables), *(f"{name}.png" for name in figures)]
    summary = {
        "recording": path.absolute(),
        "kind": recording.kind,
        "figures": results.figures,
        "settings": asdict(plan) | named,
        "files": names,
    }
    earlier = read_versioned(summary_path, "analysis", FORMAT_VERSION).get("files") if summary_path.exists() else []
    with atomic_paths([summary_path, *(folder / name for name in names)], inputs, overwrite=overwrite) as temporaries:
        temporaries[0].write_text(versioned_text("analysis", FORMAT_VERSION, summary), encoding="utf-8")
        for temporary, (name, table) in zip(temporaries[1:], tables.items(), strict=False):
            (write_csv if name == "clean" else write_table)(temporary, table)
        for temporary, figure in zip(temporaries[1 + len(tables) :], figures.values(), strict=True):
            figure.savefig(temporary, dpi=130, pil_kwargs={"compress_level": 3})
    _remove_stale(folder, earlier if isinstance(earlier, list) else [], names, inputs)
    return results.figures, [SUMMARY, *names]


def analyse_member(member: Member, folder: Path, plan: Plan, overwrite: bool) -> list[Figures]:
    return analyse_file(member.path, folder / member.name, plan, overwrite=overwrite)[0]


def _own_file(pattern: Path | None, recording_path: Path) -> Path | None:
    return pattern and Path(str(pattern).replace("{}", str(recording_path.with_suffix(""))))


def _tables(
    results: Results, plan: Plan, markers_given: bool, regions: Path | None, targets: Path | None
) -> dict[str, Any]:
    recording = results.recording
    tables: dict[str, Any] = {}
    if results.timed:
        tables = {"blinks": stacked(results.tracks, results.blinks), "losses": stacked(results.tracks, results.losses)}
        if recording.kind == "pupil":
            decimals = {"frame": 0, "eye": 0, "time_s": 6, diameter_column(recording)[0]: 5, clean_column(recording): 5}
            decimals |= dict.fromkeys(FLAGS, 0)
            tables["clean"] = {
                name: Field(recording[name], places) for name, places in decimals.items() if name in recording
            }
        else:
            tables |= {"fixations": results.events.fixations, "saccades": results.events.saccades}
    elif not targets and not screen_of(recording):
        tracks(recording)  # Stills leave nothing else to work out, and this says why.
    own_markers = results.timed and recording.kind == "pupil" and _has_marker_inside(recording)
    if markers_given or plan.labels or own_markers:
        tables["epochs"] = epochs.cut_epochs(recording, plan.labels, window_s=plan.window_s, baseline_s=plan.baseline_s)
    if plan.reflex:
        tables["reflexes"] = reflex.light_reflex(recording, plan.labels, baseline_s=plan.baseline_s)
    if regions:
        require_calibrated(recording, "dwell time")
        tables["dwell"] = dwell_table(results.events, read_regions(regions))
    if targets:
        tables["quality"] = target_quality(recording, targets)
    return tables


def _has_marker_inside(recording: Recording) -> bool:
    marker_s = markers_of(recording).time_s
    return bool(((marker_s >= np.nanmin(recording["time_s"])) & (marker_s <= np.nanmax(recording["time_s"]))).any())


def _pictures(results: Results, background: Path | None) -> "dict[str, Figure]":
    recording = results.recording
    screen = require_screen(recording, "a background") if background else screen_of(recording)
    if not screen or np.isnan(results.figures[0]["off_screen_percent"]):
        return {}
    figures = {"heatmap": plot_heatmap(recording, background=background)}
    if results.timed:
        figures["scanpath"] = scanpath_figure(results.events.fixations, screen, background)
    return figures


def _remove_stale(folder: Path, earlier: list[Any], current: list[str], inputs: Iterable[Path | None]) -> None:
    """An earlier run's tables would pass for this run's."""
    kept = {path.resolve() for path in inputs if path}
    for name in _OWN_FILES.intersection(map(str, earlier)).difference(current):
        if (path := folder / name).resolve() not in kept:
            with explaining("remove", path):
                path.unlink(missing_ok=True)
