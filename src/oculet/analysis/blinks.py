"""Blinks, and the other stretches without data."""

from typing import TYPE_CHECKING

import numpy as np

from oculet.analysis.series import (
    Flags,
    Floats,
    Indices,
    check_settings,
    covered,
    joined,
    local_median,
    maxima,
    median,
    ratio,
    runs,
    totals,
)
from oculet.analysis.tracks import Table, Track, per_eye
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

MIN_BLINK_S = 0.05
MAX_BLINK_S = 1.0

_PARTIAL_COVER = 0.5
_OPEN_COVER = 0.3
_JOIN_OPEN_S = 0.05
_JOIN_LOST_S = 0.2
_OPEN_LEVEL_S = 5.0


def find_blinks(
    recording: Recording, *, min_duration_s: float = MIN_BLINK_S, max_duration_s: float = MAX_BLINK_S
) -> "pd.DataFrame":
    """One row for each blink: `start_s`, `end_s`, `duration_s`, `completeness` (0 to 1) and `truncated`.

    A blink lasts while the status is `closed` or, in a pupil recording, while the lid hides half of the pupil that
    usually shows. A lost pupil or face is never a blink. `truncated` is 1 where only one end was seen.
    """
    check_settings(min_duration_s=min_duration_s, max_duration_s=max_duration_s)
    return per_eye(recording, lambda track: blink_table(track, min_duration_s, max_duration_s))


def find_losses(recording: Recording, *, max_blink_s: float = MAX_BLINK_S) -> "pd.DataFrame":
    """One row for each stretch without data that is not a blink: `start_s`, `end_s`, `duration_s` and `cause`.

    The cause is the frames' status (`closed` for a closure too long to be a blink), or `no_frames`.
    """
    check_settings(max_blink_s=max_blink_s)
    return per_eye(recording, lambda track: loss_table(track, blink_table(track, MIN_BLINK_S, max_blink_s)))


def blink_table(track: Track, min_duration_s: float = MIN_BLINK_S, max_duration_s: float = MAX_BLINK_S) -> Table:
    closure = _closure(track)
    # Lids also drop when the eyes look down, so a face's blinks are left to the tracker, which sees both.
    cover = np.nan_to_num(closure) if track.recording.kind == "pupil" else np.zeros(closure.size)
    shut = track.closed | (cover >= _PARTIAL_COVER)
    starts, stops = runs(shut)
    pause_s = track.time_s[starts[1:]] - track.until_s[stops[:-1] - 1]
    open_s = totals(track.held_s * track.ok, stops[:-1], starts[1:])
    starts, stops = joined(starts, stops, (open_s <= _JOIN_OPEN_S) & (pause_s <= _JOIN_LOST_S))
    start_s, end_s = track.time_s[starts], track.until_s[stops - 1]

    # A closed frame amid lost ones is the tracker guessing: the open eye must have been seen at one end at least.
    # A lid that never closed must be open at both, or a squint that hovers at half would be a string of blinks.
    seen_s = track.held_s * (track.ok & (cover < _OPEN_COVER))
    reach_s = _JOIN_LOST_S + track.step_s
    seen_before = totals(seen_s, np.searchsorted(track.time_s, start_s - reach_s), starts) > _JOIN_OPEN_S
    seen_after = totals(seen_s, stops, np.searchsorted(track.time_s, end_s + reach_s)) > _JOIN_OPEN_S
    duration_s = (end_s - start_s).round(9)
    seen = np.where(totals(track.closed, starts, stops) > 0, seen_before | seen_after, seen_before & seen_after)
    keep = seen & (duration_s >= min_duration_s) & (duration_s <= max_duration_s)
    return {
        "start_s": start_s[keep],
        "end_s": end_s[keep],
        "duration_s": duration_s[keep],
        "completeness": maxima(closure, starts, stops)[keep],
        "truncated": (~(seen_before & seen_after))[keep].astype(np.int64),
    }


def blink_rate_per_min(track: Track, blinks: int) -> float:
    """Over the time in which a blink could have been seen, so that tracking loss does not lower the rate."""
    # Frames dropped for less than a blink's length hide none.
    brief = np.r_[track.intervals_s < _JOIN_LOST_S, False]
    watched_s = np.where(brief, np.r_[track.intervals_s, 0], track.held_s)[track.ok | track.closed].sum()
    return float(ratio(60 * blinks, watched_s)) if track.ok.any() else np.nan


def _closure(track: Track) -> Floats:
    """From 0 for the eye as it usually is, to 1 for shut."""
    if track.recording.kind == "pupil":
        openness = ratio(track.measured("area_px2"), np.pi / 4 * track["major_px"] * track["minor_px"])
        usual = np.full(openness.size, median(openness))
        openness[track.closed] = 0
    elif "left_openness" in track.recording and "right_openness" in track.recording:
        openness = np.fmax(track["left_openness"], track["right_openness"])
        usual = local_median(np.where(track.ok, openness, np.nan), track.count(_OPEN_LEVEL_S))
    else:
        return np.full(track.time_s.size, np.nan)
    return np.clip(1 - ratio(openness, usual), 0, 1)


def loss_table(track: Track, blinks: Table) -> Table:
    blinking = track.within(blinks["start_s"], blinks["end_s"])
    lost = ~track.ok & ~blinking
    starts, stops = _runs_of_one_status(track, lost)
    spanned = covered(lost.size, starts, stops - 1) | (blinking & np.r_[blinking[1:], False])
    gaps = np.flatnonzero(track.gap_after & ~spanned)
    start_s = np.r_[track.time_s[starts], track.until_s[gaps]]
    end_s = np.r_[track.until_s[stops - 1], track.time_s[gaps + 1]]
    cause = np.r_[track["status"][starts], np.full(gaps.size, "no_frames", dtype=object)]
    order = np.argsort(start_s)
    return {
        "start_s": start_s[order],
        "end_s": end_s[order],
        "duration_s": (end_s - start_s).round(9)[order],
        "cause": cause[order],
    }


def _runs_of_one_status(track: Track, chosen: Flags) -> tuple[Indices, Indices]:
    status = np.where(chosen, track["status"], "")
    edges = np.flatnonzero(np.r_[True, status[1:] != status[:-1], True])
    return edges[:-1][chosen[edges[:-1]]], edges[1:][chosen[edges[:-1]]]
