"""Telling the frames in which the eyes were on the target from travel, blinks and glances away.

Gaze comes as (n, 2) yaw and pitch in degrees, not yet calibrated, so it is compared only with itself.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from oculet.geometry.directions import Floats

# Reaction time, the saccade and the camera's delay. Gaze that is still elsewhere counts as travel a while longer.
TRAVEL_S = 0.4
LATE_ARRIVAL_S = 0.8
BLINK_MARGIN_S = 0.1
GLANCE_MIN_DEG = 2.0
GLANCE_SDS = 4.0
SD_PER_MAD = 1.4826
LAGS_S = np.linspace(0, TRAVEL_S, 21)


def near_blinks(time_s: Floats, closed_s: Floats) -> NDArray[np.bool_]:
    """Half-closed lids on either side of a blink read as looking down."""
    closed_s = np.sort(closed_s)
    return np.searchsorted(closed_s, time_s - BLINK_MARGIN_S) < np.searchsorted(closed_s, time_s + BLINK_MARGIN_S)


def strays_from_fixation(gaze_deg: Floats, showings: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Frames far from the median of their showing. `showings` is in order."""
    _, firsts, counts = np.unique(showings, return_index=True, return_counts=True)
    medians = [along[np.lexsort((along, showings))][firsts + counts // 2] for along in gaze_deg.T]
    return _far(gaze_deg - np.repeat(np.transpose(medians), counts, axis=0))


def strays_from_pursuit(gaze_deg: Floats, shown_px: Floats) -> NDArray[np.bool_]:
    """Frames far from a linear function of the target's position, itself fitted without them."""
    design = np.column_stack([shown_px - shown_px.mean(axis=0), np.ones(len(shown_px))])
    strays = np.zeros(len(design), bool)
    for _ in range(3):
        strays = _far(gaze_deg - design @ np.linalg.lstsq(design[~strays], gaze_deg[~strays], rcond=None)[0])
    return strays


def late_arrivals(on_target: NDArray[np.bool_], showings: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The frames of each showing before its first one on target."""
    so_far = np.cumsum(on_target)
    return np.asarray(so_far == (so_far - on_target)[np.searchsorted(showings, showings)])


def pursuit_lag_s(gaze_deg: Floats, time_s: Floats, path_px: Callable[[Floats], Floats]) -> float:
    """The delay at which gaze follows the path best.

    Each axis is compared with its own alone, or on a circle a delay could not be told from a rotation.
    """
    gaze_deg = gaze_deg - gaze_deg.mean(axis=0)

    def misfit(lag_s: float) -> float:
        shown_px = path_px(time_s - lag_s)
        shown_px -= shown_px.mean(axis=0)
        gains = (gaze_deg * shown_px).sum(axis=0) / ((shown_px**2).sum(axis=0) + 1)
        return float(np.abs(gaze_deg - gains * shown_px).mean())

    return round(float(min(LAGS_S, key=misfit)), 3)


def _far(residuals_deg: Floats) -> NDArray[np.bool_]:
    limits_deg = np.maximum(GLANCE_MIN_DEG, GLANCE_SDS * SD_PER_MAD * np.median(np.abs(residuals_deg), axis=0))
    return np.asarray(np.hypot(*(residuals_deg / limits_deg).T) > 1)
