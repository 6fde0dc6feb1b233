"""The choice of detector, and the fixations between its saccades."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oculet.analysis.movements.spans import Saccades, bridged_s
from oculet.analysis.movements.steps import find_by_steps
from oculet.analysis.movements.velocity import find_by_speed, velocity_deg_per_s
from oculet.analysis.series import Flags, Floats, Indices, check_settings, covered, median
from oculet.analysis.timeline import Timeline, rising
from oculet.errors import OculetError

MIN_FIXATION_S = 0.05

_SLOWEST_FOR_SPEED_HZ = 100.0
_NOISIEST_FOR_SPEED_DEG_PER_S = 25.0


class Movements(NamedTuple):
    method: str
    """`velocity` or `steps`."""
    saccades: Saccades
    fixation_starts: Indices
    fixation_stops: Indices
    speed_deg_per_s: Floats
    """For each sample; NaN throughout where the data cannot show a saccade's speed."""


def classify_gaze(
    time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, *, min_fixation_s: float = MIN_FIXATION_S
) -> NDArray[np.object_]:
    """Label each sample `fixation`, `saccade`, `oscillation` (the wobble after a saccade), `lost` or `other`.

    Missing samples are NaN. Smooth pursuit is not told apart from fixation.
    """
    times_s, x, y = (np.asarray(values, np.float64) for values in (time_s, x_deg, y_deg))
    if times_s.ndim != 1 or not times_s.shape == x.shape == y.shape:
        raise OculetError("time_s, x_deg and y_deg must be flat arrays of one length")
    usable = rising(times_s)
    timeline = Timeline(times_s[usable])
    labels = np.full(times_s.size, "other", object)
    labels[usable] = sample_labels(timeline, detect_movements(timeline, x[usable], y[usable], min_fixation_s))
    return labels


def detect_movements(
    timeline: Timeline, x_deg: Floats, y_deg: Floats, min_fixation_s: float = MIN_FIXATION_S
) -> Movements:
    check_settings(min_fixation_s=min_fixation_s)
    position_deg = np.where(np.isfinite(x_deg) & np.isfinite(y_deg), [x_deg, y_deg], np.nan)
    velocity = velocity_deg_per_s(timeline, position_deg)
    speed = np.hypot(*velocity)
    if 1 / timeline.step_s > _SLOWEST_FOR_SPEED_HZ - 1 and median(speed) < _NOISIEST_FOR_SPEED_DEG_PER_S:
        method, saccades = "velocity", find_by_speed(timeline, position_deg, velocity)
    else:
        method, saccades, speed = "steps", find_by_steps(timeline, position_deg), np.full(speed.size, np.nan)
    return Movements(method, saccades, *_fixations(timeline, saccades, min_fixation_s), speed)


def sample_labels(timeline: Timeline, movements: Movements) -> NDArray[np.object_]:
    saccades = movements.saccades
    labels = np.full(timeline.time_s.size, "other", object)
    labels[covered(labels.size, movements.fixation_starts, movements.fixation_stops)] = "fixation"
    labels[timeline.within(saccades.end_s, saccades.settled_s)] = "oscillation"
    labels[timeline.within(saccades.start_s, saccades.end_s)] = "saccade"
    labels[saccades.unusable] = "lost"
    return labels


def _fixations(timeline: Timeline, saccades: Saccades, min_fixation_s: float) -> tuple[Indices, Indices]:
    """What lies between saccades, even those that fall between two frames. A brief loss does not end a fixation."""
    resting: Flags = ~saccades.unusable & ~timeline.within(saccades.start_s, saccades.settled_s)
    rest = np.flatnonzero(resting)
    time_s = timeline.time_s[rest]
    saccades_so_far = np.searchsorted(saccades.start_s, time_s, side="right")
    apart = (np.diff(saccades_so_far) > 0) | (np.diff(time_s) > bridged_s(timeline))
    if not rest.size:
        return rest, rest
    starts, stops = rest[np.r_[True, apart]], rest[np.r_[apart, True]] + 1
    long = timeline.until_s[stops - 1] - timeline.time_s[starts] >= min_fixation_s - 1e-9
    return starts[long], stops[long]
