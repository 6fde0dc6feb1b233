"""BIDS eye tracking, as specified since version 1.11."""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from oculet.analysis.markers import markers_of
from oculet.analysis.outputs import atomic_paths
from oculet.analysis.series import Indices
from oculet.analysis.text import Field, text_chunks
from oculet.analysis.tracks import diameter_column
from oculet.analysis.viewing import number, screen_of, section, viewing_distance_mm, with_distance
from oculet.errors import OculetError
from oculet.export.outputs import Exported
from oculet.export.signals import (
    ON_SCREEN,
    Grid,
    Side,
    Signal,
    axes_notes,
    axes_of,
    on_grid,
    regular_grid,
    sides_of,
    signals_of,
)
from oculet.files import PathLike, explaining, json_text
from oculet.recording import Recording
from oculet.tables.writing import FORMULA_START
from oculet.version import __version__

_PHYSIO_EVENTS = {
    "Description": "Blinks and eye movements that oculet found in the raw samples.",
    "Columns": ["onset", "duration", "trial_type"],
    "OnsetSource": "timestamp",
    "onset": {"Description": "Start, on the clock of the timestamp column.", "Units": "s"},
    "duration": {"Description": "Length of the event.", "Units": "s"},
    "trial_type": {"Description": "Kind of event: blink, fixation or saccade."},
}


def to_bids(
    recording: Recording,
    out: PathLike,
    *,
    subject: str = "01",
    task: str = "eyetracking",
    session: str | None = None,
    run: int | None = None,
    eye: Side | None = None,
    overwrite: bool = False,
    inputs: Iterable[PathLike] = (),
) -> Exported:
    """Add the recording to the data set in the folder `out`, which is begun if need be."""
    root = Path(out)
    stem = _stem(root, subject, task, session, run)
    recording = with_distance(recording)
    signals = signals_of(recording)
    sides, notes = sides_of(signals, eye) if recording.kind == "pupil" else (("cyclopean",), [])
    contents: dict[Path, Iterable[bytes]] = {}
    first_s = min(signal.track.time_s[0] for signal in signals)
    for count, (signal, side) in enumerate(zip(signals, sides, strict=True), start=1):
        grid, name = regular_grid([signal]), f"{stem}_recording-eye{count}_physio"
        notes += grid.notes
        fields, columns = _columns(recording, signal, grid, grid.frames[0])
        about = {"TaskName": task, "StartTime": round(grid.time_s[0] - first_s, 6), "RecordedEye": side}
        contents[Path(f"{name}.tsv.gz")] = (chunk for _, chunk in text_chunks(fields, "\t", "n/a"))
        contents[Path(f"{name}.json")] = _json(about | _description(recording, grid) | columns)
        if rows := _physio_events(signal):
            contents[Path(f"{name}events.tsv.gz")] = [rows.encode()]
            contents[Path(f"{name}events.json")] = _json({"TaskName": task} | _PHYSIO_EVENTS)
    contents |= _task_events(recording, stem, task, first_s)
    if not (description := root / "dataset_description.json").exists():
        made_by = [{"Name": "oculet", "Version": __version__}]
        contents[description] = _json(
            {"Name": task, "BIDSVersion": "1.11.0", "DatasetType": "raw", "GeneratedBy": made_by}
        )

    with atomic_paths(list(contents), inputs, overwrite=overwrite) as temporaries:
        for temporary, chunks in zip(temporaries, contents.values(), strict=True):
            # BIDS asks for no name or time in a gzip header.
            with (
                temporary.open("wb") as file,
                gzip.GzipFile("", "wb", 1, file, mtime=0) if temporary.suffix == ".gz" else file as sink,
            ):
                sink.writelines(chunks)
    if overwrite:
        with explaining("tidy", stem.parent):
            for stale in set(stem.parent.glob(f"{stem.name}_recording-eye[12]_physio*")) - set(contents):
                stale.unlink()
    return Exported(list(contents), notes + axes_notes(recording))


def _stem(root: Path, subject: str, task: str, session: str | None, run: int | None) -> Path:
    entities = {}
    for key, what, label in (("sub", "subject", subject), ("ses", "session", session), ("task", "task", task)):
        if label is not None:
            if not re.fullmatch(r"[0-9a-zA-Z]{1,50}", bare := str(label).removeprefix(f"{key}-")):
                raise OculetError(f"a BIDS {what} is made of letters and digits only, unlike {label!r:.60}")
            entities[key] = f"{key}-{bare}"
    if run is not None:
        if not isinstance(run, int) or run < 0:
            raise OculetError(f"a BIDS run is a whole number, not {run!r:.60}")
        entities["run"] = f"run-{run}"
    return root.joinpath(entities["sub"], entities.get("ses", ""), "beh", "_".join(entities.values()))


def _json(content: dict[str, Any]) -> list[bytes]:
    return [json_text(content).encode()]


def _columns(recording: Recording, signal: Signal, grid: Grid, frames: Indices) -> tuple[list[Field], dict[str, Any]]:
    axes, track = axes_of(recording), signal.track
    columns = {
        "timestamp": (Field(grid.time_s, 6), "Regular time on the source's clock.", "s"),
        "x_coordinate": (Field(on_grid(signal.x, frames), 3), f"x of the {axes.description}.", axes.unit),
        "y_coordinate": (Field(on_grid(signal.y, frames), 3), f"y of the {axes.description}.", axes.unit),
    }
    if signal.diameter is not None:
        unit = {"px": "pixel", "mm": "mm"}[diameter_column(recording)[1]]
        meaning = "Pupil diameter: the major axis of the fitted ellipse."
        columns["pupil_size"] = (Field(on_grid(signal.diameter, frames), 4), meaning, unit)
    columns["confidence"] = (Field(on_grid(track["confidence"], frames), 3), "From 0 to 1.", "arbitrary")
    if grid.notes or np.abs(track.time_s[frames] - grid.time_s).max() > 0.001:
        columns["frame_time"] = (Field(on_grid(track.time_s, frames), 6), "When the frame was taken.", "s")
    about = {name: {"Description": meaning, "Units": unit} for name, (_, meaning, unit) in columns.items()}
    return [field for field, _, _ in columns.values()], {"Columns": list(columns), **about}


def _description(recording: Recording, grid: Grid) -> dict[str, Any]:
    axes = axes_of(recording)
    about = {
        "PhysioType": "eyetrack",
        "SamplingFrequency": grid.rate_hz,
        "SampleCoordinateSystem": "gaze-on-screen" if axes is ON_SCREEN else "custom",
        "SampleCoordinateSystemDescription": f"The {axes.description}.",
        "SoftwareVersions": f"oculet {__version__}",
        "RawDataFilters": "none",
    }
    if recording.kind == "pupil":
        return about | {"EyeTrackingMethod": "pupil segmentation by a neural network", "PupilFitMethod": "ellipse"}
    quality = section(recording.metadata, "calibration", "quality")
    errors = {"AverageCalibrationError": "error_deg", "MaximalCalibrationError": "max_error_deg"}
    about |= {key: quality[name] for key, name in errors.items() if number(quality, name) >= 0}
    return about | {"EyeTrackingMethod": "appearance-based neural network"}


def _physio_events(signal: Signal) -> str:
    events = sorted(
        (start_s, duration_s, kind)
        for kind, table in signal.events.items()
        for start_s, duration_s in zip(table["start_s"].tolist(), table["duration_s"].tolist(), strict=True)
    )
    return "".join(f"{start_s:.6f}\t{duration_s:.6f}\t{kind}\n" for start_s, duration_s, kind in events)


def _task_events(recording: Recording, stem: Path, task: str, first_s: float) -> dict[Path, Iterable[bytes]]:
    """The markers, and the screen. Gaze on a screen needs these files even when there is no marker."""
    markers, screen = markers_of(recording), screen_of(recording)
    if not markers.time_s.size and not screen:
        return {}
    about: dict[str, Any] = {"TaskName": task, "trial_type": {"Description": "The marker's label."}}
    if screen:
        if not (distance_mm := viewing_distance_mm(recording)) > 0:
            raise OculetError("BIDS needs the viewing distance, and the face was not seen in any frame")
        about["StimulusPresentation"] = {
            "ScreenDistance": round(distance_mm / 1000, 4),
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": [screen.width_px, screen.height_px],
            "ScreenSize": [screen.width_mm / 1000, screen.height_mm / 1000],
        }
    rows = [f"{at_s - first_s:.6f}\t0\t{_cell(label)}\n" for at_s, label in zip(*markers, strict=True)]
    table = "onset\tduration\ttrial_type\n" + "".join(rows)
    return {Path(f"{stem}_events.tsv"): [table.encode(errors="replace")], Path(f"{stem}_events.json"): _json(about)}


def _cell(label: str) -> str:
    """One cell on one line, which neither opens a quotation nor runs in a spreadsheet."""
    text = " ".join(label.replace('"', "'").split()) or "marker"
    return f"'{text}" if re.match(FORMULA_START, text) else text
