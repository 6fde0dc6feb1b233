"""Neurodata Without Borders, through pynwb."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import numpy as np

from oculet.analysis.markers import markers_of
from oculet.analysis.outputs import atomic_paths
from oculet.analysis.tracks import Table, diameter_column
from oculet.export.outputs import Exported, file_in
from oculet.export.signals import AS_ANGLES, ON_SCREEN, Signal, axes_notes, axes_of, signals_of
from oculet.files import PathLike, json_text
from oculet.recording import Recording
from oculet.version import __version__

_UNITS = {"pixel": "pixels", "px": "pixels", "deg": "degrees", "mm": "millimeters"}


def to_nwb(
    recording: Recording,
    out: PathLike,
    *,
    subject: str | None = None,
    task: str | None = None,
    start: datetime | None = None,
    overwrite: bool = False,
    inputs: Iterable[PathLike] = (),
) -> Exported:
    """Write the samples with their true times, counted from the first frame, which was taken at `start`."""
    import pynwb
    from pynwb.behavior import EyeTracking, PupilTracking
    from pynwb.file import Subject

    signals = signals_of(recording)
    first_s = min(signal.track.time_s[0] for signal in signals)
    made_with: dict[str, Any] = {
        name: recording.metadata[name]
        for name in ("oculet_version", "models", "settings", "screen")
        if name in recording.metadata
    }
    file = pynwb.NWBFile(
        session_description=task or f"{recording.kind} recording",
        identifier=str(uuid.uuid4()),
        session_start_time=start.astimezone() if start else datetime.fromtimestamp(0, UTC),
        subject=Subject(subject_id=subject) if subject else None,
        notes=f"Time zero is {first_s:.6f} s on the source's clock.",
        data_collection=json_text(made_with),
        was_generated_by=[["oculet", __version__]],
    )
    behavior = file.create_processing_module("behavior", "Eye measurements by oculet. Missing values are NaN.")
    positions, diameters = [], []
    for signal in signals:
        suffix = "" if len(signals) == 1 else f"_eye{signal.track.eye}"
        positions += (found := _positions(recording, signal, suffix, first_s))
        shared = {"timestamps": found[0]}
        confidence = np.array(signal.track["confidence"], np.float64)
        behavior.add(
            pynwb.TimeSeries(
                name=f"confidence{suffix}", data=confidence, unit="n.a.", description="From 0 to 1.", **shared
            )
        )
        if signal.diameter is not None:
            unit, meaning = _UNITS[diameter_column(recording)[1]], "The major axis of the fitted ellipse, uncleaned."
            diameters.append(
                pynwb.TimeSeries(
                    name=f"pupil_diameter{suffix}", data=signal.diameter, unit=unit, description=meaning, **shared
                )
            )
        for kind, table in signal.events.items():
            _add_intervals(file, f"{kind}s{suffix}", table, first_s)
    behavior.add(EyeTracking(spatial_series=positions))
    if diameters:
        behavior.add(PupilTracking(time_series=diameters))
    time_s, labels = markers_of(recording)
    texts = np.array([label.replace("\0", " ").encode(errors="replace").decode() for label in labels], object)
    _add_intervals(file, "markers", {"start_s": time_s, "end_s": time_s, "label": texts}, first_s)

    path = file_in(out, "recording.nwb")
    with atomic_paths([path], inputs, overwrite=overwrite) as (temporary,), pynwb.NWBHDF5IO(temporary, "w") as io:
        io.write(file)
    notes = [] if start else ["NWB needs the session's start, so it says 1970; give it with --start"]
    return Exported([path], notes + axes_notes(recording))


def _positions(recording: Recording, signal: Signal, suffix: str, first_s: float) -> list[Any]:
    from pynwb.behavior import SpatialSeries

    axes, track = axes_of(recording), signal.track
    series: list[Any] = []
    for each in [axes, AS_ANGLES] if axes is ON_SCREEN and "yaw_deg" in recording else [axes]:
        name = {ON_SCREEN: "gaze_on_screen", AS_ANGLES: "gaze_direction"}.get(each, "pupil_centre")
        series.append(
            SpatialSeries(
                name=name + suffix,
                description=f"The {each.description}.",
                data=np.column_stack([track.measured(each.x), track.measured(each.y)]),
                reference_frame=each.description,
                unit=_UNITS[each.unit],
                timestamps=series[0] if series else track.time_s - first_s,
            )
        )
    return series


def _add_intervals(file: Any, name: str, table: Table, first_s: float) -> None:
    from hdmf.common import VectorData
    from pynwb.epoch import TimeIntervals

    if count := table["start_s"].size:
        values = {"start_time": table["start_s"] - first_s, "stop_time": table["end_s"] - first_s}
        values |= {column: table[column] for column in table if column not in ("start_s", "end_s", "duration_s")}
        columns = [VectorData(name=column, description=column, data=data) for column, data in values.items()]
        file.add_time_intervals(
            TimeIntervals(name=name, description=f"The {name}.", columns=columns, id=np.arange(count))
        )
