"""Saccades as steps between resting places, for data too slow or noisy to show their speed."""

import math

import numpy as np

from oculet.analysis.movements.spans import Saccades, bridged_s
from oculet.analysis.series import Flags, Floats, Indices, joined, local_median, runs
from oculet.analysis.timeline import Timeline

_NOISE_BLOCK_S = 10.0
_LEAST_NOISE_DEG = 0.1
# A chi-square with two degrees of freedom. Noise alone passes it about once a minute at 30 fps.
_EVIDENCE = 22.0
_ABRUPT_EVIDENCE = 14.0
_WHITE_BELOW = 0.9
_FLIGHT_S = 0.033
# The width of the means that are compared, and the gap between them, in times of flight.
_SCALES = ((1, 0), (1, 1), (2, 1), (4, 1))
_MIN_STEP_DEG = 0.7
_MIN_REST_S = 0.06
_WOBBLE_S = 0.02
_LID_LOSS_S = 0.05
_LID_MARGIN_S = 0.05
_PLACE_S = 0.13
# A saccade slows down for longer than it speeds up, so it is half way after this share of its time.
_HALF_WAY = 0.4
_TIMING_TRIALS = 25
_TIMING_SAMPLES = 16
_CHUNK_STEPS = 4096


def saccade_duration_s(amplitude_deg: Floats) -> Floats:
    """The main sequence: 21 ms, and 2.2 ms more for each degree."""
    return 0.021 + 0.0022 * amplitude_deg


def find_by_steps(timeline: Timeline, position_deg: Floats) -> Saccades:
    missing = np.isnan(position_deg[0])
    lost = runs(missing)
    lost_from_s, lost_until_s = timeline.time_s[lost[0]], timeline.until_s[lost[1] - 1]
    long = lost_until_s - lost_from_s >= _LID_LOSS_S
    margins_s = np.array([-_LID_MARGIN_S, _LID_MARGIN_S]) - timeline.step_s / 2
    unusable = missing | timeline.within(lost_from_s[long] + margins_s[0], lost_until_s[long] + margins_s[1])
    time_s, position_deg = timeline.time_s[~unusable], position_deg[:, ~unusable]
    if time_s.size < 2:
        return Saccades(np.empty(0), np.empty(0), np.empty(0), unusable)

    block = timeline.count(_NOISE_BLOCK_S)
    noise_deg = np.maximum([_noise_deg(axis, block) for axis in position_deg], _LEAST_NOISE_DEG)
    broken = np.r_[True, np.diff(time_s) > bridged_s(timeline), True]
    sums = np.pad(np.cumsum(position_deg, axis=1), ((0, 0), (1, 0)))
    edges = _merge(sums, noise_deg, broken, np.arange(time_s.size + 1), None)
    # Samples caught in mid-flight, and spikes, are too brief to be resting places of their own.
    edges = _merge(sums, noise_deg, broken, edges, timeline)

    inner = edges[1:-1]
    edges = edges[np.r_[True, broken[inner] | _abrupt(timeline, sums, inner), True]]

    # Each step as the first sample of the rest before it, its own, and the end of the rest after it.
    steps = np.array([edges[:-2], edges[1:-1], edges[2:]])[:, ~broken[edges[1:-1]]]
    chunks = np.array_split(steps, 1 + steps.shape[1] // _CHUNK_STEPS, axis=1)
    middle_s, duration_s = np.hstack([_time_steps(timeline, time_s, sums, noise_deg, *chunk) for chunk in chunks])
    start_s = np.maximum.accumulate(middle_s - _HALF_WAY * duration_s)
    end_s = np.maximum.accumulate(middle_s + (1 - _HALF_WAY) * duration_s)
    # A step that starts before the last has settled is its tail.
    order = np.arange(start_s.size)
    first, last = joined(order, order, start_s[1:] <= end_s[:-1] + _WOBBLE_S)
    return Saccades(start_s[first], end_s[last], end_s[last] + _WOBBLE_S, unusable)


def _noise_deg(position_deg: Floats, block: int) -> Floats:
    """The standard deviation of the noise, from the changes between samples. Saccades are too few to move a median."""
    change_deg = np.abs(np.diff(position_deg, prepend=np.nan))
    return local_median(change_deg, block) / (0.6745 * math.sqrt(2))


def _merge(sums: Floats, noise_deg: Floats, broken: Flags, edges: Indices, timeline: Timeline | None) -> Indices:
    """Join neighbouring stretches, the most alike first, until every edge left is a real step.

    Each pass removes every edge that is weaker than both its neighbours, so the work falls off geometrically.
    With a `timeline`, stretches too brief to be a rest are joined too.
    """
    while edges.size > 2:
        counts, inner = np.diff(edges), edges[1:-1]
        step_deg = np.diff(np.diff(sums[:, edges]) / counts)
        evidence = ((step_deg / noise_deg[:, inner]) ** 2).sum(axis=0) / (1 / counts[:-1] + 1 / counts[1:])
        weak = (evidence < _EVIDENCE) | (np.hypot(*step_deg) < _MIN_STEP_DEG)
        if timeline:
            brief = counts < max(2, timeline.count(_MIN_REST_S))
            # A long saccade can hold several frames.
            whole_deg = np.hypot(*(step_deg[:, :-1] + step_deg[:, 1:]))
            onward = (step_deg[:, :-1] * step_deg[:, 1:]).sum(axis=0) > 0
            brief[1:-1] |= onward & (counts[1:-1] * timeline.step_s < saccade_duration_s(whole_deg))
            weak |= brief[:-1] | brief[1:]
        weak &= ~broken[inner]
        if not weak.any():
            break
        # Near ties are settled by a scrambled position: a smooth drift would otherwise lose one edge a pass.
        rank = np.where(weak, np.floor(4 * np.log2(evidence + 0.01)) + inner * 0.6180339887498949 % 1, np.inf)
        weakest = (rank < np.r_[np.inf, rank[:-1]]) & (rank <= np.r_[rank[1:], np.inf])
        edges = edges[np.r_[True, ~weakest, True]]
    return edges


def _abrupt(timeline: Timeline, sums: Floats, edges: Indices) -> Flags:
    """Which edges stand out from the changes around them, on at least one time scale.

    Merging takes the noise for white, but a webcam's wanders, and pursuit drifts; both would pass for a staircase.
    """
    size, unit = sums.shape[1] - 1, timeline.count(_FLIGHT_S)
    everywhere = np.arange(0, size, unit)
    # The frame in flight may lie on either side of an edge.
    around = np.clip(edges[:, None] + np.array([-unit, -(unit // 2), 0]), 0, size - 1)
    calm, abrupt = np.ones(everywhere.size, bool), np.zeros(edges.size, bool)
    levels_deg = []
    for width, flight in _SCALES:
        change_deg = np.abs(_change_deg(sums, everywhere, width * unit, flight * unit))
        quiet = np.convolve(~calm, np.ones(2 * width + 1))[width:-width] == 0
        block = timeline.count(_NOISE_BLOCK_S) // unit
        usual_deg = [local_median(np.where(quiet, axis, np.nan), block) / 0.6745 for axis in change_deg]
        usual = np.fmax(usual_deg, _LEAST_NOISE_DEG)
        at_edges = _change_deg(sums, around, width * unit, flight * unit) / usual[:, around // unit]
        abrupt |= ((at_edges**2).sum(axis=0) > _ABRUPT_EVIDENCE).any(axis=1)
        # Plain saccades must not count towards the usual change on the longer scales.
        calm &= ((change_deg / usual) ** 2).sum(axis=0) < _EVIDENCE
        levels_deg.append(np.hypot(*usual[:, edges // unit]))
    # Where longer means are the steadier, the noise is near enough to white for merging to have been right.
    return np.asarray(abrupt | (levels_deg[-1] < _WHITE_BELOW * levels_deg[0]))


def _change_deg(sums: Floats, at: Indices, width: int, flight: int) -> Floats:
    """From the mean of `width` samples before each place, to the mean of as many after `flight` more."""
    size = sums.shape[1] - 1
    before, after = np.clip(at, 1, size), np.clip(at + flight, 0, size - 1)
    first, last = np.maximum(before - width, 0), np.minimum(after + width, size)
    return np.asarray(
        (sums[:, last] - sums[:, after]) / (last - after) - (sums[:, before] - sums[:, first]) / (before - first)
    )


def _time_steps(
    timeline: Timeline,
    time_s: Floats,
    sums: Floats,
    noise_deg: Floats,
    first: Indices,
    edge: Indices,
    last: Indices,
) -> Floats:
    """When each saccade was half done, and how long it took.

    The time is the mean of trial times, weighted by how well each explains the samples.
    """
    # The places are taken close by, since the gaze wanders, but short of the samples that may be in flight.
    near, flight = timeline.count(_PLACE_S), timeline.count(_FLIGHT_S)
    before = np.maximum(edge - flight - near, first), np.maximum(edge - flight, first + 1)
    after = np.minimum(edge + flight, last - 1), np.minimum(edge + flight + near, last)
    from_deg, to_deg = ((sums[:, stop] - sums[:, start]) / (stop - start) for start, stop in (before, after))
    reach_s = max(1.5 * timeline.step_s, 0.03)
    reach = timeline.count(reach_s + 0.03)
    offsets = np.unique(np.linspace(-reach, reach - 1, _TIMING_SAMPLES).round().astype(np.intp))
    samples = edge[:, None] + offsets
    counted = (samples >= first[:, None]) & (samples < last[:, None])
    samples = np.clip(samples, 0, time_s.size - 1)

    step = (to_deg - from_deg) / noise_deg[:, edge]
    strength = np.maximum((step**2).sum(axis=0), 1e-12)
    moved = (sums[:, samples + 1] - sums[:, samples] - from_deg[:, :, None]) / noise_deg[:, edge, None]
    progress = np.einsum("ijk,ij->jk", moved, step) / strength[:, None]

    trials_s = (time_s[edge - 1] + time_s[edge])[:, None] / 2 + np.linspace(-reach_s, reach_s, _TIMING_TRIALS)
    duration_s = saccade_duration_s(np.hypot(*(to_deg - from_deg)))
    phase = np.clip((time_s[samples][:, None] - trials_s[:, :, None]) / duration_s[:, None, None] + 0.5, 0, 1)
    misfit = (counted[:, None] * (progress[:, None] - phase**2 * (3 - 2 * phase)) ** 2).sum(axis=2)
    # Real saccades stray from the template by some 7% of their size, however clean the data.
    misfit /= 2 * (1 / strength + 0.07**2)[:, None]
    weights = np.exp(misfit.min(axis=1, keepdims=True) - misfit)
    return np.array([(weights * trials_s).sum(axis=1) / weights.sum(axis=1), duration_s])
