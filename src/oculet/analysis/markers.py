"""Moments of interest: from the recording itself, a table file, a DataFrame or a list of times."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oculet.analysis.inputs import numbers, user_table
from oculet.analysis.series import Floats
from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

MAX_MARKERS = 100_000

_LABEL_NAMES = ("label", "marker", "event", "message", "trial_type", "condition", "name")

MarkerSource: TypeAlias = "PathLike | pd.DataFrame | Sequence[float] | Sequence[Mapping[str, Any]] | Floats"


class Markers(NamedTuple):
    """In order of time."""

    time_s: Floats
    label: NDArray[np.object_]


def with_markers(recording: Recording, markers: MarkerSource) -> Recording:
    """The recording with these markers in place of its own. A table has `time_s` and may have `label`."""
    read = _read(markers, "the markers")
    listed = [
        {"time_s": time_s, "label": label} for time_s, label in zip(read.time_s.tolist(), read.label, strict=True)
    ]
    return recording.with_metadata(markers=listed)


def markers_of(recording: Recording, labels: Collection[str] | None = None) -> Markers:
    """The recording's markers, or those with one of the `labels`."""
    markers = _read(recording.metadata.get("markers", []), "the recording's markers")
    labels = [labels] if isinstance(labels, str) else labels
    if not labels:
        return markers
    known = dict.fromkeys(markers.label)
    if unknown := [label for label in labels if label not in known]:
        others = ", ".join(map(repr, list(known)[:10]))
        raise OculetError(f"no marker is labelled {unknown[0]!r}" + (f"; the labels are {others}" if others else ""))
    chosen = np.isin(markers.label, list(labels))
    return Markers(markers.time_s[chosen], markers.label[chosen])


def markers_inside(recording: Recording, labels: Collection[str] | None = None) -> Markers:
    """As `markers_of`, but refusing none at all, and markers that are plainly on another clock."""
    markers = markers_of(recording, labels)
    if not markers.time_s.size:
        raise OculetError("the recording has no markers; give a table with time_s and label (--markers)")
    first_s, last_s = np.nanmin(recording["time_s"]), np.nanmax(recording["time_s"])
    if not ((markers.time_s >= first_s) & (markers.time_s <= last_s)).any():
        raise OculetError(
            f"no marker lies in the recording: it runs from {first_s:.3f} to {last_s:.3f} s, and the markers from "
            f"{markers.time_s[0]:.3f} to {markers.time_s[-1]:.3f} s; they must be seconds on the recording's clock"
        )
    return markers


def _read(source: Any, what: str) -> Markers:
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "columns"):
        rows = [row if isinstance(row, Mapping) else {"time_s": row} for row in source]
        if not rows:
            return Markers(np.empty(0), np.empty(0, object))
        source = rows
    table, where = user_table(source, what, ["time_s"], _LABEL_NAMES, MAX_MARKERS)
    time_s = numbers(table, "time_s", where)
    name = next((name for name in _LABEL_NAMES if name in table), None)
    labels = table[name].to_numpy(object) if name else np.full(time_s.size, "", object)
    order = np.argsort(time_s, kind="stable")
    return Markers(time_s[order], np.where(labels == "", "marker", labels)[order])
