"""What the time-series formats have in common: each eye's position and size, and a regular clock."""

from typing import Literal, NamedTuple

import numpy as np

from oculet.analysis.blinks import blink_table
from oculet.analysis.events import GazeEvents
from oculet.analysis.series import Floats, Indices
from oculet.analysis.timeline import Timeline
from oculet.analysis.tracks import Table, Track, diameter_column, tracks
from oculet.analysis.viewing import screen_of
from oculet.errors import OculetError
from oculet.recording import Recording

Side = Literal["left", "right"]


class Axes(NamedTuple):
    """The columns that give a position."""

    x: str
    y: str
    unit: Literal["pixel", "deg"]
    description: str


IN_IMAGE = Axes("x_px", "y_px", "pixel", "pupil centre in the camera image, from its top left; x right, y down")
ON_SCREEN = Axes("screen_x_px", "screen_y_px", "pixel", "gaze on the screen, from its top left; x right, y down")
AS_ANGLES = Axes(
    "yaw_deg",
    "pitch_deg",
    "deg",
    "uncalibrated gaze direction, zero along the camera's axis; x is yaw to the subject's right, y is pitch up",
)


class Signal(NamedTuple):
    track: Track
    x: Floats
    y: Floats
    diameter: Floats | None
    events: dict[str, Table]
    """Tables with `start_s` and `end_s`, under the names `blink`, `fixation` and `saccade`."""


class Grid(NamedTuple):
    rate_hz: float
    time_s: Floats
    frames: list[Indices]
    """For each signal, the frame that fills each sample, or -1."""
    notes: list[str]


def axes_of(recording: Recording) -> Axes:
    if recording.kind == "pupil":
        return IN_IMAGE
    return ON_SCREEN if screen_of(recording) else AS_ANGLES


def axes_notes(recording: Recording) -> list[str]:
    if axes_of(recording) is AS_ANGLES and np.isfinite(recording.columns.get("screen_x_px", np.nan)).any():
        return ["angles were written, not screen points: those are uncalibrated, or lack their .json file"]
    return []


def signals_of(recording: Recording) -> list[Signal]:
    axes = axes_of(recording)
    if recording.kind == "gaze":
        found = GazeEvents(recording)
        events = {"blink": blink_table(track := found.track), "fixation": found.fixations, "saccade": found.saccades}
        return [Signal(track, track.measured(axes.x), track.measured(axes.y), None, events)]
    columns = (axes.x, axes.y, diameter_column(recording)[0])
    return [
        Signal(track, x, y, diameter, {"blink": blink_table(track)})
        for track in tracks(recording)
        for x, y, diameter in [map(track.measured, columns)]
    ]


def sides_of(signals: list[Signal], eye: Side | None) -> tuple[list[Side], list[str]]:
    """Which of the subject's eyes each signal is, with a note if that had to be assumed. `eye` names the first."""
    if eye not in (None, "left", "right"):
        raise OculetError(f"the eye is left or right, not {eye!r}")
    if len(signals) > 2:
        raise OculetError(f"this format holds two eyes at most, and the recording has {len(signals)}; use nwb")
    first: Side = eye or ("right" if len(signals) == 2 else "left")
    sides: list[Side] = [first, "left" if first == "right" else "right"]
    subject = "the first of the two eyes" if len(signals) == 2 else "the eye"
    return sides[: len(signals)], [] if eye else [f"{subject} is labelled {first}; say which it is with --eye"]


def regular_grid(signals: list[Signal]) -> Grid:
    """Each sample takes the nearest frame's values as they are; nothing is interpolated."""
    rate_hz = float(f"{max(1 / signal.track.step_s for signal in signals):.7g}")
    time_s = np.unique(np.concatenate([signal.track.time_s for signal in signals]))
    # Times rounded to milliseconds make a 30 fps file look like 30.0003; snap to it if no frame would move for that.
    if abs(rate_hz - round(rate_hz)) * (time_s[-1] - time_s[0]) < 0.1 and rate_hz > 0.5:
        rate_hz = float(round(rate_hz))
    grid_s = Timeline(time_s).grid_s(rate_hz)
    frames = [signal.track.nearest(grid_s) for signal in signals]
    empty = sum(np.count_nonzero(chosen < 0) for chosen in frames)
    used = sum(np.count_nonzero(np.diff(chosen[chosen >= 0], prepend=-1)) for chosen in frames)
    repeated, left_out = grid_s.size * len(frames) - empty - used, len(signals[0].track.recording) - used
    note = (
        f"the format needs a regular clock, so frames were placed on a {rate_hz:g} Hz grid: {empty:,} samples are "
        f"empty, {repeated:,} repeat a frame, and {left_out:,} frames were left out; nwb keeps the true times"
    )
    return Grid(rate_hz, grid_s, frames, [note] if empty or repeated or left_out else [])


def on_grid(values: Floats, frames: Indices) -> Floats:
    return np.where(frames >= 0, values[frames], np.nan)
