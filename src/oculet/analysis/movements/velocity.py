"""Saccades from their speed, for data quick and clean enough to show it."""

import numpy as np

from oculet.analysis.movements.spans import Saccades
from oculet.analysis.series import Flags, Floats, covered, joined, local_median, maxima, runs, totals
from oculet.analysis.timeline import Timeline

_SPAN_S = 0.004
_NOISE_BLOCK_S = 0.5
_PEAK_TIMES_NOISE = 5.0
_EDGE_TIMES_NOISE = 3.0
_MIN_PEAK_DEG_PER_S = 40.0
_MIN_EDGE_DEG_PER_S = 20.0
_MIN_SACCADE_S = 0.008
_MIN_AMPLITUDE_DEG = 0.3
_PAUSE_S = 0.012
_WOBBLE_S = 0.05
_LID_LOSS_S = 0.01
_LID_PAUSE_S = 0.03
_LID_REACH_S = 0.3


def velocity_deg_per_s(timeline: Timeline, position_deg: Floats) -> Floats:
    """Central differences over a few milliseconds; shape (2, n)."""
    reach, index = timeline.count(_SPAN_S), np.arange(timeline.time_s.size)
    before, after = np.maximum(index - reach, 0), np.minimum(index + reach, index.size - 1)
    span_s = np.maximum(timeline.time_s[after] - timeline.time_s[before], (after - before) * timeline.step_s)
    return np.asarray((position_deg[:, after] - position_deg[:, before]) / span_s)


def find_by_speed(timeline: Timeline, position_deg: Floats, velocity: Floats) -> Saccades:
    time_s, size = timeline.time_s, timeline.time_s.size
    speed = np.hypot(*velocity)
    noise = local_median(speed, timeline.count(_NOISE_BLOCK_S))
    moving = ~(speed <= np.maximum(_EDGE_TIMES_NOISE * noise, _MIN_EDGE_DEG_PER_S))
    unusable = _lid_artefacts(timeline, np.isnan(position_deg[0]), moving)

    # A burst is a saccade with the wobbles that follow it, between which the speed dips for an instant.
    starts, stops = runs(moving & ~unusable)
    peak = maxima(speed, starts, stops)
    strong = (peak > np.maximum(_PEAK_TIMES_NOISE * noise[starts], _MIN_PEAK_DEG_PER_S)) & (
        timeline.until_s[stops - 1] - time_s[starts] >= _MIN_SACCADE_S - 1e-9
    )
    first, last, peak_first = starts[strong], stops[strong], peak[strong]
    shift = np.hypot(*(position_deg[:, np.minimum(last, size - 1)] - position_deg[:, np.maximum(first - 1, 0)]))
    large = shift >= _MIN_AMPLITUDE_DEG
    first, last, peak_first = first[large], last[large], peak_first[large]
    echo = np.zeros(first.size, bool)
    echo[1:] = (time_s[first[1:]] - time_s[last[:-1] - 1] < _WOBBLE_S * 0.6) & (peak_first[1:] < peak_first[:-1])
    first, last, peak_first = first[~echo], last[~echo], peak_first[~echo]

    # The saccade proper ends where the eye stops advancing along the direction of its fastest moment.
    owner = np.repeat(np.arange(first.size), last - first)
    inside = np.flatnonzero(covered(size, first, last))
    fastest = inside[speed[inside] == peak_first[owner]]
    fastest = fastest[np.searchsorted(fastest, first)]
    advance = np.einsum("ij,ij->j", velocity[:, inside], (velocity[:, fastest] / peak_first)[:, owner])
    halted = np.r_[inside[(inside > fastest[owner]) & (advance < _MIN_EDGE_DEG_PER_S)], size]
    ends = np.minimum(halted[np.searchsorted(halted, fastest)], last)

    bursts = joined(starts, stops, time_s[starts[1:]] - timeline.until_s[stops[:-1] - 1] <= _PAUSE_S + 1e-9)
    burst_end_s = timeline.until_s[bursts[1][np.searchsorted(bursts[0], first, side="right") - 1] - 1]
    start_s, end_s = time_s[first], timeline.until_s[ends - 1]
    settled_s = np.minimum(np.minimum(burst_end_s, end_s + _WOBBLE_S), np.r_[start_s[1:], np.inf][: start_s.size])
    return Saccades(start_s, end_s, settled_s, unusable)


def _lid_artefacts(timeline: Timeline, missing: Flags, moving: Flags) -> Flags:
    """A closing lid drags the measured gaze with it, so movement that runs into a loss belongs to the loss."""
    time_s, until_s = timeline.time_s, timeline.until_s
    lost = runs(missing)
    long = until_s[lost[1] - 1] - time_s[lost[0]] >= _LID_LOSS_S
    near = timeline.within(time_s[lost[0][long]] - _LID_REACH_S, until_s[lost[1][long] - 1] + _LID_REACH_S)
    starts, stops = runs(moving & near | missing)
    starts, stops = joined(starts, stops, time_s[starts[1:]] - until_s[stops[:-1] - 1] <= _LID_PAUSE_S)
    touching = totals(covered(missing.size, lost[0][long], lost[1][long]), starts, stops) > 0
    return missing | covered(missing.size, starts[touching], stops[touching])
