"""Small operations on arrays of samples, which every analysis needs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oculet.errors import OculetError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


def runs(flags: Flags) -> tuple[Indices, Indices]:
    """The first index of each run of true values, and the index after its last."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def covered(size: int, starts: Indices, stops: Indices) -> Flags:
    """True in each of the ranges, which may overlap."""
    return np.cumsum(np.bincount(starts, minlength=size + 1) - np.bincount(stops, minlength=size + 1))[:size] > 0


def joined(starts: Indices, stops: Indices, join: Flags) -> tuple[Indices, Indices]:
    """Merge each range with the next where `join` says so."""
    if not starts.size:
        return starts, stops
    return starts[np.r_[True, ~join]], stops[np.r_[~join, True]]


def totals(values: ArrayLike, starts: Indices, stops: Indices) -> Floats:
    """The sum over each range. Missing values count as nothing."""
    running = np.r_[0.0, np.nancumsum(values)]
    return np.asarray(running[stops] - running[starts])


def means(values: Floats, starts: Indices, stops: Indices) -> Floats:
    return ratio(totals(values, starts, stops), totals(np.isfinite(values), starts, stops))


def maxima(values: Floats, starts: Indices, stops: Indices) -> Floats:
    """The largest value in each of the ranges, which are in order. NaN where there is none."""
    largest = np.fmax.reduceat(np.r_[values, np.nan], np.column_stack([starts, stops]).ravel())[::2]
    return np.where(stops > starts, largest, np.nan)


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """Division that gives NaN for nothing to divide by."""
    return np.asarray(np.divide(above, np.where(np.equal(below, 0), np.nan, below)))


def median(values: Floats) -> float:
    """Of the values that are there; NaN if none is."""
    present = values[np.isfinite(values)]
    return float(np.median(present)) if present.size else np.nan


def local_median(values: Floats, block: int) -> Floats:
    """The median of each block of samples, interpolated to every sample. Missing values are passed over."""
    present = np.flatnonzero(np.isfinite(values))
    count = present.size // max(block, 1)
    if count < 2:
        return np.full(values.size, median(values))
    blocks = present[: count * block].reshape(count, block)
    return np.asarray(np.interp(np.arange(values.size), blocks[:, block // 2], np.median(values[blocks], axis=1)))


def check_settings(**settings: float | None) -> None:
    """Durations, rates and sizes are finite and not negative."""
    for name, value in settings.items():
        if value is not None and not 0 <= value < np.inf:
            raise OculetError(f"{name} must be zero or more, not {value}")
