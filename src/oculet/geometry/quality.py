"""Accuracy, precision and data loss of gaze at a target, as ETDQualitizer (Niehorster et al.) defines them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oculet.geometry.directions import Floats, angle_between_deg, direction_from_angles

BCEA_SHARE = 0.68


class DataQuality(NamedTuple):
    """One value per target, NaN where there are too few samples to tell."""

    accuracy_deg: Floats
    rms_s2s_deg: Floats
    std_deg: Floats
    bcea_deg2: Floats
    data_loss_percent: Floats


def group_means(values: ArrayLike, labels: ArrayLike, count: int) -> Floats:
    """The mean of each column of `values` (n, k) for each label under `count`, leaving NaN out."""
    table = np.asarray(values, np.float64)
    known = np.isfinite(table)
    width = table.shape[1]
    cells = (np.asarray(labels, np.intp)[:, None] * width + np.arange(width))[known]
    with np.errstate(invalid="ignore"):
        means = np.bincount(cells, table[known], count * width) / np.bincount(cells, minlength=count * width)
    return np.asarray(means, np.float64).reshape(count, width)


def data_quality(gaze_deg: ArrayLike, targets_deg: ArrayLike, labels: ArrayLike | None = None) -> DataQuality:
    """Score successive samples (n, 2) of Fick angles from `Screen.to_deg`, NaN where missing, against targets (k, 2).

    `labels` gives each sample's row of `targets_deg`; without it there is one target. Accuracy is the angle between the
    mean gaze vector and the target, not the mean of the samples' errors.
    """
    gaze = np.asarray(gaze_deg, np.float64).reshape(-1, 2)
    targets = np.asarray(targets_deg, np.float64).reshape(-1, 2)
    groups = np.zeros(len(gaze), np.intp) if labels is None else np.asarray(labels, np.intp)
    count = len(targets)
    valid = np.isfinite(gaze.sum(axis=1))
    gaze = np.where(valid[:, None], gaze, np.nan)

    accuracy_deg = angle_between_deg(group_means(_vectors(gaze), groups, count), _vectors(targets))
    same_target = groups[1:] == groups[:-1]
    steps = group_means(np.diff(gaze, axis=0)[same_target] ** 2, groups[1:][same_target], count)
    x, y = (gaze - group_means(gaze, groups, count)[groups]).T
    xx, yy, xy, lost = group_means(np.stack([x * x, y * y, x * y, ~valid], axis=1), groups, count).T
    samples = np.bincount(groups[valid], minlength=count)
    samples_or_nan = np.where(samples > 1, samples, np.nan)
    spread_deg2 = np.sqrt(np.maximum(xx * yy - xy * xy, 0)) * samples_or_nan / (samples_or_nan - 1)
    return DataQuality(
        accuracy_deg=accuracy_deg,
        rms_s2s_deg=np.sqrt(steps.sum(axis=1)),
        std_deg=np.where(samples > 1, np.sqrt(xx + yy), np.nan),
        bcea_deg2=-2 * np.log(1 - BCEA_SHARE) * np.pi * spread_deg2,
        data_loss_percent=100 * lost,
    )


def _vectors(angles_deg: Floats) -> Floats:
    azimuth_rad, elevation_rad = np.radians(angles_deg).T
    return direction_from_angles(elevation_rad, azimuth_rad)
