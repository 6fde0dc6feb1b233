"""A recording as one timed series for each eye."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from oculet.analysis.series import Flags, Floats, Indices
from oculet.analysis.timeline import Timeline, rising
from oculet.errors import OculetError
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

MAX_EYES = 64

Table = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Track(Timeline):
    """The `rows` of a recording that belong to one eye. `eye` is None where the recording has no such column."""

    recording: Recording
    rows: Indices
    eye: int | None

    def __getitem__(self, name: str) -> NDArray[Any]:
        column = self.recording[name]
        return column if self.rows.size == column.size else column[self.rows]

    @cached_property
    def ok(self) -> Flags:
        return np.asarray(self["status"] == "ok")

    @cached_property
    def closed(self) -> Flags:
        return np.asarray(self["status"] == "closed")

    def measured(self, name: str) -> Floats:
        """A column, missing wherever the status is not ok."""
        return np.where(self.ok, self[name], np.nan)


def eye_rows(recording: Recording) -> dict[int | None, Indices]:
    if "eye" not in recording or not len(recording):
        return {None: np.arange(len(recording))}
    if recording["eye"].dtype.kind not in "iu":
        raise OculetError("the column eye must hold a whole number in every row")
    eyes = np.unique(recording["eye"]).tolist()
    if len(eyes) > MAX_EYES:
        raise OculetError(f"the recording has more than the limit of {MAX_EYES} eyes")
    return {eye: np.flatnonzero(recording["eye"] == eye) for eye in eyes}


def is_timed(recording: Recording) -> bool:
    """Whether there is a series in time to analyse, and not a set of stills or a single frame."""
    return int(np.isfinite(recording["time_s"]).sum()) > len(eye_rows(recording))


def tracks(recording: Recording) -> list[Track]:
    found = []
    for eye, rows in eye_rows(recording).items():
        time_s = recording["time_s"][rows].astype(np.float64, copy=False)
        usable = rising(time_s)
        found.append(Track(time_s[usable], recording, rows[usable], eye))
    return found


def per_eye(recording: Recording, measure: Callable[[Track], Table]) -> "pd.DataFrame":
    import pandas as pd

    found = tracks(recording)
    return pd.DataFrame(stacked(found, [measure(track) for track in found]))


def stacked(found: list[Track], tables: list[Table]) -> Table:
    """One table from each eye's, with an `eye` column first if the recording has one."""
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    if found[0].eye is None:
        return columns
    sizes = [next(iter(table.values())).size for table in tables]
    return {"eye": np.repeat([track.eye or 0 for track in found], sizes), **columns}


def require_kind(recording: Recording, kind: str, what: str) -> None:
    if recording.kind != kind:
        raise OculetError(f"{what} needs a {kind} recording, and this is a {recording.kind} recording")


def diameter_column(recording: Recording) -> tuple[str, str]:
    """The column that holds the pupil's size, and its unit."""
    return ("diameter_mm", "mm") if "diameter_mm" in recording else ("major_px", "px")
