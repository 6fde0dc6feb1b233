"""Shifting a mapping to where the user is looking now."""

from dataclasses import replace

import numpy as np

from oculet.calibration.looks import Looks
from oculet.calibration.mapping import ScreenMapping, points_mm
from oculet.errors import OculetError
from oculet.geometry.directions import Floats
from oculet.geometry.screen import Screen

_PROBE = 0.01


def recentred(mapping: ScreenMapping, looks: Looks, screen: Screen, error_mm: float | None) -> ScreenMapping:
    """Take out the mean miss, less the share of it that the calibration's usual error, `error_mm`, explains.

    A miss no larger than usual is half drift and half this one look's own error; a much larger one is all drift.
    """
    seen = looks.usable_frames > 0
    shown_mm = screen.to_mm(looks.shown_px)

    def miss_mm(offset: Floats) -> Floats:
        shifted = replace(mapping, offset=tuple(offset))
        return np.asarray(looks.means(points_mm(shifted, looks.columns) - shown_mm)[seen].mean(axis=0))

    offset = np.array(mapping.offset)
    miss = miss_mm(offset)
    if not np.linalg.norm(miss) < np.hypot(screen.width_mm, screen.height_mm):
        raise OculetError("gaze is more than a screen away from the target; look at it, or calibrate again")
    usual_mm2 = (error_mm or 0.0) ** 2
    noise_mm2 = usual_mm2 / seen.sum()
    drift_mm2 = max(usual_mm2, miss @ miss - noise_mm2, 1e-9)
    remaining_mm = miss * noise_mm2 / (noise_mm2 + drift_mm2)
    for _ in range(3):
        slopes = np.transpose([miss_mm(offset + probe) - miss for probe in _PROBE * np.eye(2)]) / _PROBE
        offset = offset + np.linalg.solve(slopes, remaining_mm - miss)
        miss = miss_mm(offset)
    return replace(mapping, offset=tuple(offset.tolist()))
