"""The cleaned pupil trace around each marker."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from oculet.analysis.cleaning import clean_column, cleaned
from oculet.analysis.markers import Markers, markers_inside
from oculet.analysis.series import Floats, means, ratio, totals
from oculet.analysis.tracks import Table, Track, diameter_column, per_eye
from oculet.errors import OculetError
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

WINDOW_S = (-0.5, 3.0)
BASELINE_S = (-0.2, 0.0)
STEP_S = 0.02
MAX_EPOCH_ROWS = 20_000_000


def cut_epochs(
    recording: Recording,
    labels: Collection[str] | None = None,
    *,
    window_s: tuple[float, float] = WINDOW_S,
    baseline_s: tuple[float, float] = BASELINE_S,
    step_s: float = STEP_S,
) -> "pd.DataFrame":
    """A row for each marker (or each with one of the `labels`) and each step of the window, on a common time axis.

    Gives the diameter, its mean over `baseline_s`, and the change from that, in the diameter's unit and in percent.
    A recording that has not been through `clean_pupil` is cleaned with the default settings.
    """
    check_period("window_s", window_s)
    check_period("baseline_s", baseline_s)
    if not 0 < step_s < np.inf:
        raise OculetError(f"step_s must be more than zero, not {step_s}")
    recording = cleaned(recording)
    markers = markers_inside(recording, labels)
    first, last = np.ceil(window_s[0] / step_s - 1e-9), np.floor(window_s[1] / step_s + 1e-9)
    if (last - first + 1) * markers.time_s.size > MAX_EPOCH_ROWS:
        raise OculetError(f"the epochs would have more than the limit of {MAX_EPOCH_ROWS:,} rows; shorten the window")
    offsets_s = (np.arange(first, last + 1) * step_s).round(9)
    return per_eye(recording, lambda track: _epoch_table(track, markers, offsets_s, baseline_s))


def check_period(name: str, period_s: tuple[float, float]) -> None:
    if not -np.inf < period_s[0] < period_s[1] < np.inf:
        raise OculetError(f"{name} must end after it starts, not run from {period_s[0]} to {period_s[1]}")


def baselines(track: Track, marker_s: Floats, baseline_s: tuple[float, float]) -> Floats:
    """The mean clean diameter in the period around each marker; NaN unless half of the period has data."""
    clean = track[clean_column(track.recording)]
    starts, stops = (np.searchsorted(track.time_s, marker_s + edge_s) for edge_s in baseline_s)
    length_s = baseline_s[1] - baseline_s[0]
    if length_s < 2 * track.step_s:
        return resample(track, clean, marker_s + np.mean(baseline_s))
    # Each frame vouches for the time up to the next, across the few that a camera drops.
    vouched_s = np.minimum(np.r_[track.intervals_s, track.step_s], max(length_s / 2, track.step_s))
    enough = totals(vouched_s * np.isfinite(clean), starts, stops) >= length_s / 2
    return np.where(enough, means(clean, starts, stops), np.nan)


def resample(track: Track, values: Floats, at_s: Floats) -> Floats:
    """Straight lines between frames; NaN beside a missing value, and in a gap that cleaning would not bridge."""
    before = np.clip(np.searchsorted(track.time_s, at_s, side="right") - 1, 0, track.time_s.size - 2)
    max_gap_s = track.recording.metadata.get("cleaning", {}).get("max_gap_s", 0)
    unbridged = track.gap_after[before] & (track.intervals_s[before] - track.step_s > max_gap_s)
    near = slice(before.min(), before.max() + 2)
    return np.where(unbridged, np.nan, np.interp(at_s, track.time_s[near], values[near], left=np.nan, right=np.nan))


def _epoch_table(track: Track, markers: Markers, offsets_s: Floats, baseline_s: tuple[float, float]) -> Table:
    unit = diameter_column(track.recording)[1]
    at_s = (markers.time_s[:, None] + offsets_s).ravel()
    diameter = resample(track, track[clean_column(track.recording)], at_s)
    baseline = baselines(track, markers.time_s, baseline_s).repeat(offsets_s.size)
    frames = track.nearest(at_s)
    interpolated = np.isfinite(diameter) & ((frames < 0) | (track["interpolated"][frames] == 1))
    return {
        "epoch": np.arange(markers.time_s.size).repeat(offsets_s.size),
        "label": markers.label.repeat(offsets_s.size),
        "marker_s": markers.time_s.repeat(offsets_s.size),
        "time_s": np.tile(offsets_s, markers.time_s.size),
        f"diameter_{unit}": diameter,
        f"baseline_{unit}": baseline,
        f"change_{unit}": diameter - baseline,
        "change_percent": 100 * ratio(diameter - baseline, baseline),
        "interpolated": interpolated.astype(np.int8),
    }
