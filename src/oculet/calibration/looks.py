"""A recording matched with its targets: which frames looked at what, and which of them a fit may use."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oculet.calibration.cues import sight_deg
from oculet.calibration.mapping import RAY_COLUMNS, gaze_columns
from oculet.calibration.screening import (
    LATE_ARRIVAL_S,
    TRAVEL_S,
    late_arrivals,
    near_blinks,
    pursuit_lag_s,
    strays_from_fixation,
    strays_from_pursuit,
)
from oculet.calibration.targets import Targets, TargetsLike, read_targets
from oculet.errors import OculetError
from oculet.geometry.directions import Floats
from oculet.geometry.quality import group_means
from oculet.geometry.screen import Screen
from oculet.recording import Recording

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

MAX_TARGETS = 20_000
# A target moves, and does not jump, if its rows come this close together. Lengths are in screen diagonals.
MOVING_STEP_S = 0.25
MOVING_DIAGONALS_PER_S = 2.0
MOVING_DIAGONALS_PER_FRAME = 0.025
MOVING_MIN_STEPS = 20
STRETCH_DIAGONALS = 0.08
REGIONS = (4, 3)
RAY_LIMITS = {
    "yaw_deg": (-180, 180),
    "pitch_deg": (-90, 90),
    "eye_x_mm": (-10_000, 10_000),
    "eye_y_mm": (-10_000, 10_000),
    "eye_z_mm": (20, 10_000),
}


@dataclass(frozen=True)
class Dropped:
    """Frames kept out of the fit. `lost` frames had no gaze for another reason than a blink, such as no face."""

    travel: int = 0
    blink: int = 0
    glance: int = 0
    lost: int = 0


@dataclass(frozen=True)
class Looks:
    """The frames in which the eyes should have been on a target. A moving target is cut into short stretches.

    `columns`, `shown_px`, `labels` and `usable` have a row per frame; the rest have one per target. Targets at one
    position share a number in `places`, as do the stretches of a path in one region of the screen.
    """

    columns: dict[str, Floats]
    shown_px: Floats
    labels: Indices
    usable: Mask
    targets_px: Floats
    places: Indices
    perpendicular: Mask
    dropped: Dropped
    lag_s: float | None
    unmatched_rows: int

    @property
    def usable_frames(self) -> Indices:
        return np.bincount(self.labels[self.usable], minlength=len(self.targets_px))

    def means(self, values: Floats) -> Floats:
        """Per-frame `values` (n, k), averaged over each target's usable frames."""
        return group_means(values[self.usable], self.labels[self.usable], len(self.targets_px))


class _Match(NamedTuple):
    """The recording's rows during targets, in order. A showing lasts from one jump of the target to the next."""

    rows: Indices
    target_rows: Indices
    showings: Indices
    unmatched_rows: int


def find_looks(recording: Recording, table: TargetsLike, screen: Screen) -> Looks:
    columns = gaze_columns(recording)
    targets = read_targets(table, screen)
    match = _match(recording, targets, screen)
    columns = {name: column[match.rows] for name, column in columns.items()}
    valid: Mask = np.isfinite(sum(columns[name] for name in RAY_COLUMNS))
    _check_rays(columns, valid, recording["frame"][match.rows])
    blink = recording["status"][match.rows] == "closed"
    shown_px = targets.points_px[match.target_rows]
    moves = (np.diff(shown_px, axis=0) != 0).any(axis=1) & (np.diff(match.showings) == 0)
    moving = np.isin(match.showings, match.showings[1:][moves])
    travel, glance = np.zeros_like(valid), np.zeros_like(valid)
    lag_s = None

    if not targets.by_frame:
        time_s = recording["time_s"][match.rows]
        shown_for_s = time_s - targets.start[np.searchsorted(number_showings(targets, screen), match.showings)]
        travel = shown_for_s < TRAVEL_S
        blink = blink | (valid & near_blinks(time_s, recording["time_s"][recording["status"] == "closed"]))
        # Measured from the line to the camera, gaze at one spot hardly changes as the head moves.
        sight = sight_deg(columns.__getitem__)
        gaze_deg = np.stack([columns["yaw_deg"] - sight[0], columns["pitch_deg"] - sight[1]], axis=1)
        steady = valid & ~travel & ~blink
        if (fixating := steady & ~moving).any():
            glance[fixating] = strays_from_fixation(gaze_deg[fixating], match.showings[fixating])
        if (following := steady & moving).any():
            lag_s = pursuit_lag_s(gaze_deg[following], time_s[following], lambda times: _path_px(targets, times))
            shown_px[moving] = _path_px(targets, time_s[moving] - lag_s)
            glance[following] = strays_from_pursuit(gaze_deg[following], shown_px[following])
        travel |= glance & (shown_for_s < LATE_ARRIVAL_S) & late_arrivals(steady & ~glance, match.showings)

    kept = ~travel
    usable = valid & kept & ~blink & ~glance
    dropped = Dropped(
        *(int(np.sum(frames)) for frames in (travel, kept & blink, kept & glance, kept & ~valid & ~blink))
    )
    if not usable.any():
        raise OculetError(_why_nothing(recording["status"][match.rows][kept]))
    perpendicular = targets.perpendicular[match.target_rows][kept]
    shown_px, moving = shown_px[kept], moving[kept]
    labels = _labels(shown_px, match.showings[kept], screen)
    first_frames = np.flatnonzero(np.diff(labels, prepend=-1))
    targets_px = shown_px[first_frames]
    moving = moving[first_frames]
    targets_px[moving] = group_means(shown_px, labels, len(targets_px))[moving]
    return Looks(
        columns={name: column[kept] for name, column in columns.items()},
        shown_px=shown_px,
        labels=labels,
        usable=usable[kept],
        targets_px=targets_px,
        places=_places(targets_px, moving, screen),
        perpendicular=np.logical_or.reduceat(perpendicular, first_frames),
        dropped=dropped,
        lag_s=lag_s,
        unmatched_rows=match.unmatched_rows,
    )


def number_showings(targets: Targets, screen: Screen) -> Indices:
    """Number the table's rows by showing."""
    steps = np.hypot(*np.diff(targets.points_px, axis=0).T) / screen.diagonal_px
    if targets.by_frame:
        moving = (
            np.count_nonzero(steps) >= MOVING_MIN_STEPS and np.median(steps[steps > 0]) < MOVING_DIAGONALS_PER_FRAME
        )
        jumps = steps > (MOVING_DIAGONALS_PER_FRAME if moving else 0)
    else:
        waits_s = np.diff(targets.start)
        jumps = (waits_s > MOVING_STEP_S) | (steps > MOVING_DIAGONALS_PER_S * np.maximum(waits_s, 1 / 60))
    return np.cumsum(np.append(False, jumps))


def _match(recording: Recording, targets: Targets, screen: Screen) -> _Match:
    name = "frame" if targets.by_frame else "time_s"
    clock = np.asarray(recording[name], np.float64)
    if not np.isfinite(clock).any():
        raise OculetError(
            "the recording has no times; give the targets by frame" if len(clock) else "the recording has no frames"
        )
    showings = number_showings(targets, screen)
    end = targets.end.copy()
    if not targets.by_frame:
        continues = np.flatnonzero(np.diff(showings) == 0)
        end[continues] = targets.start[continues + 1]
    order = np.argsort(clock, kind="stable")
    target_rows = np.searchsorted(targets.start, clock[order], side="right") - 1
    during = (target_rows >= 0) & (clock[order] < end[target_rows])
    if not during.any():
        raise OculetError(
            f"no frame falls on a target: {name} runs from {np.nanmin(clock):.10g} to {np.nanmax(clock):.10g} in the "
            f"recording, and from {targets.start[0]:.10g} to {targets.end.max() - targets.by_frame:.10g} in the targets"
        )
    target_rows = target_rows[during]
    unmatched_rows = len(showings) - int(np.isin(showings, showings[target_rows]).sum())
    return _Match(order[during], target_rows, showings[target_rows], unmatched_rows)


def _check_rays(columns: dict[str, Floats], valid: Mask, frames: Indices) -> None:
    """A table from another program may use metres, other axes, or zero for a missing value."""
    for name, (low, high) in RAY_LIMITS.items():
        if (wrong := valid & ((columns[name] < low) | (columns[name] > high))).any():
            row = wrong.argmax()
            raise OculetError(
                f"frame {frames[row]} of the recording has {name} {columns[name][row]:g}, not from {low} to {high}; "
                "check its unit and axes, and leave missing values empty"
            )


def _path_px(targets: Targets, time_s: Floats) -> Floats:
    return np.stack([np.interp(time_s, targets.start, along) for along in targets.points_px.T], axis=1)


def _labels(shown_px: Floats, showings: Indices, screen: Screen) -> Indices:
    """Number the frames by target, starting a new one at each jump and after each stretch of a path."""
    jumps = np.diff(showings) != 0
    steps = np.where(jumps, 0, np.hypot(*np.diff(shown_px, axis=0).T)) / screen.diagonal_px
    stretches = np.cumsum(np.append(0, steps)) // STRETCH_DIAGONALS
    labels = np.cumsum(np.append(False, jumps | (np.diff(stretches) != 0)))
    if labels[-1] >= MAX_TARGETS:
        raise OculetError(f"there are more than the limit of {MAX_TARGETS:,} targets")
    return labels


def _places(targets_px: Floats, moving: Mask, screen: Screen) -> Indices:
    region_px = np.divide((screen.width_px, screen.height_px), REGIONS)
    x_px, y_px = np.where(moving[:, None], (targets_px // region_px + 0.5) * region_px, targets_px).T
    return np.unique(x_px + 1j * y_px, return_inverse=True)[1]


def _why_nothing(statuses: NDArray[np.object_]) -> str:
    if not len(statuses):
        return f"every frame falls in the {TRAVEL_S} s that the eyes need to reach a target; show each for longer"
    if np.mean(statuses == "no_face") > 0.5:
        return "no face was found while the targets were shown; check the light and that the camera sees the face"
    return "no frame has gaze while the targets were shown; check that the eyes are open, lit and in view"
