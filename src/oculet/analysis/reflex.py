"""Measures of the pupil's answer to a light."""

from collections.abc import Collection
from math import nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oculet.analysis.cleaning import clean_column, cleaned
from oculet.analysis.epochs import BASELINE_S, baselines, check_period, resample
from oculet.analysis.markers import Markers, markers_inside
from oculet.analysis.series import Floats
from oculet.analysis.tracks import Table, Track, diameter_column, per_eye
from oculet.errors import OculetError
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

REFLEX_WINDOW_S = 6.0

_MAX_WINDOW_S = 600.0
_STEP_S = 0.005
_LEVEL_S = 0.1
_ONSET_TRIALS = 100
_ONSET_SAMPLES = 80
_LATEST_FASTEST_S = 1.5
_SMALLEST_RESPONSE = 0.03
_MOST_INTERPOLATED = 0.25


class _Reflex(NamedTuple):
    outcome: str
    latency_s: float = nan
    amplitude: float = nan
    time_to_peak_s: float = nan
    peak_speed: float = nan
    mean_speed: float = nan
    recovery_50_s: float = nan
    recovery_75_s: float = nan


def light_reflex(
    recording: Recording,
    labels: Collection[str] | None = None,
    *,
    window_s: float = REFLEX_WINDOW_S,
    baseline_s: tuple[float, float] = BASELINE_S,
) -> "pd.DataFrame":
    """Latency, amplitude, constriction speed and recovery after each marker (or each with one of the `labels`).

    A marker is the light's onset. Each response is followed for `window_s`, or until the next of these markers.
    `outcome` is `ok`, or why there are no measures: `no_baseline`, `data_missing`, `no_response` or `unfinished`.
    """
    check_period("baseline_s", baseline_s)
    if not 0 < window_s <= _MAX_WINDOW_S:
        raise OculetError(f"window_s must be between 0 and {_MAX_WINDOW_S:g}, not {window_s}")
    recording = cleaned(recording)
    markers = markers_inside(recording, labels)
    return per_eye(recording, lambda track: _reflex_table(track, markers, window_s, baseline_s))


def _reflex_table(track: Track, markers: Markers, window_s: float, baseline_s: tuple[float, float]) -> Table:
    unit = diameter_column(track.recording)[1]
    baseline = baselines(track, markers.time_s, baseline_s)
    following_s = np.r_[markers.time_s, np.inf][np.searchsorted(markers.time_s, markers.time_s, side="right")]
    length_s = np.minimum(window_s, following_s - markers.time_s)
    clean = track[clean_column(track.recording)]
    raw = np.where(
        (track["interpolated"] == 0) & np.isfinite(clean), track[diameter_column(track.recording)[0]], np.nan
    )
    reflexes = [_measure(track, raw, clean, *values) for values in zip(markers.time_s, length_s, baseline, strict=True)]
    found = dict(zip(_Reflex._fields, map(np.array, zip(*reflexes, strict=True)), strict=True))
    return {
        "label": markers.label,
        "marker_s": markers.time_s,
        "outcome": found["outcome"],
        f"baseline_{unit}": baseline,
        "latency_s": found["latency_s"].round(4),
        f"amplitude_{unit}": found["amplitude"],
        "amplitude_percent": 100 * found["amplitude"] / baseline,
        "time_to_peak_s": found["time_to_peak_s"].round(4),
        f"peak_speed_{unit}_per_s": found["peak_speed"],
        f"mean_speed_{unit}_per_s": found["mean_speed"],
        "recovery_50_s": found["recovery_50_s"].round(4),
        "recovery_75_s": found["recovery_75_s"].round(4),
    }


def _measure(track: Track, raw: Floats, clean: Floats, marker_s: float, length_s: float, baseline: float) -> _Reflex:
    from scipy.interpolate import CubicSpline

    if np.isnan(baseline):
        return _Reflex("no_baseline")
    time_s = np.arange(0, length_s, _STEP_S)
    missing = np.isnan(resample(track, clean, marker_s + time_s))
    time_s = time_s[: np.argmax(np.r_[missing, True])]
    first, last = np.searchsorted(track.time_s, [marker_s, marker_s + _STEP_S * time_s.size])
    frames = np.arange(max(first - 3, 0), min(last + 3, clean.size))
    frames = frames[np.isfinite(clean[frames])]
    if time_s.size < 2 or frames.size < 4:
        return _Reflex("data_missing" if missing.any() else "unfinished")

    # A spline finds the peak and the top speed between frames.
    curve = CubicSpline(track.time_s[frames] - marker_s, clean[frames])
    diameter = curve(time_s)
    peak = int(np.argmin(diameter))
    amplitude = baseline - diameter[peak]
    speed = -curve(time_s[: peak + 1], 1)
    fastest = int(np.argmax(speed))
    if missing.any() and (amplitude < _SMALLEST_RESPONSE * baseline or diameter[-1] < baseline - 0.9 * amplitude):
        return _Reflex("data_missing")
    if amplitude < _SMALLEST_RESPONSE * baseline or not 0 < time_s[fastest] <= _LATEST_FASTEST_S:
        return _Reflex("no_response")
    if peak == time_s.size - 1 and speed[peak] > 0.05 * speed[fastest]:
        return _Reflex("unfinished")
    half_way = int(np.argmax(diameter <= baseline - amplitude / 2))
    onset_s = _onset_s(
        track, raw, marker_s, time_s[min(half_way, fastest)], time_s[max(half_way, fastest)] + track.step_s
    )
    onset = min(round(np.nan_to_num(onset_s) / _STEP_S), peak - 1)

    # Interpolation draws a straight line through whatever the pupil did, so it must not decide a measure.
    filled = np.isnan(raw[np.minimum(np.searchsorted(track.time_s, marker_s + time_s), raw.size - 1)])
    if filled[peak] or filled[onset : peak + 1].mean() > _MOST_INTERPOLATED:
        return _Reflex("data_missing")
    latency_s = nan if filled[onset : fastest + 1].any() else onset_s
    recovered = (np.flatnonzero(diameter[peak:] >= diameter[peak] + share * amplitude) for share in (0.5, 0.75))
    return _Reflex(
        "ok",
        latency_s,
        amplitude,
        time_s[peak],
        nan if np.isnan(latency_s) else speed[fastest],
        amplitude / (time_s[peak] - latency_s),
        *(steps[0] * _STEP_S if steps.size else nan for steps in recovered),
    )


def _onset_s(track: Track, raw: Floats, marker_s: float, latest_s: float, until_s: float) -> float:
    """When the constriction began, from unfiltered samples, since a filter smears the very corner that is sought.

    The model is level until the onset, and then falls away at once (t, t^2) or gradually (t^2, t^3). The result is the
    mean of the trial onsets, weighted by how well each fits.
    """
    trials_s = np.linspace(0, latest_s, _ONSET_TRIALS)
    frames = np.arange(*np.searchsorted(track.time_s, [marker_s - _LEVEL_S, marker_s + until_s]))
    frames = frames[np.isfinite(raw[frames])]
    if frames.size < 6:
        return nan
    pooled = frames[frames.size % (pool := 1 + frames.size // _ONSET_SAMPLES) :].reshape(-1, pool)
    time_s, fall = track.time_s[pooled].mean(axis=1) - marker_s, -raw[pooled].mean(axis=1)
    since = np.maximum(time_s - trials_s[:, None], 0)
    first, second = (
        power - power.mean(axis=2, keepdims=True)
        for power in (np.array([since, since**2]), np.array([since**2, since**3]))
    )
    fall = fall - fall.mean()
    ff, fs, ss = ((a * b).sum(axis=2) for a, b in ((first, first), (first, second), (second, second)))
    fy, sy = first @ fall, second @ fall
    determinant = ff * ss - fs**2 + 1e-18
    gain, bend = (ss * fy - fs * sy) / determinant, (ff * sy - fs * fy) / determinant
    # The second term may only slow the fall; otherwise an abrupt start could pass for a gradual one.
    explained = np.where((gain > 0) & (bend <= 0), gain * fy + bend * sy, np.maximum(fy, 0) ** 2 / (ff + 1e-18))
    misfit = fall @ fall - explained
    variance = max(misfit.min() / (time_s.size - 4), (0.002 * np.ptp(fall)) ** 2, 1e-24)
    weights = np.exp((misfit.min() - misfit) / (2 * variance))
    return float((weights * trials_s).sum() / weights.sum())
