"""Accuracy, precision and data loss at known targets."""

from typing import TYPE_CHECKING

import numpy as np

from oculet.analysis.series import ratio
from oculet.analysis.viewing import gaze_deg, require_screen, viewing_distance_mm
from oculet.errors import OculetError
from oculet.geometry.quality import data_quality
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

    from oculet.calibration import TargetsLike


def target_quality(recording: Recording, targets: "TargetsLike") -> "pd.DataFrame":
    """One row each time a target was shown, with ETDQualitizer's measures.

    `targets` has `x_px`, `y_px`, and `frame` or `start_s` and `end_s`. Every frame in those periods counts, so start
    each after the eyes have arrived. `Calibration.validate` finds that moment by itself.
    """
    import pandas as pd

    from oculet.calibration.targets import read_targets

    screen = require_screen(recording, "scoring against targets")
    shown = read_targets(targets, screen)
    clock = recording["frame" if shown.by_frame else "time_s"]
    rows = np.maximum(np.searchsorted(shown.start, clock, side="right") - 1, 0)
    during = (clock >= shown.start[rows]) & (clock < shown.end[rows])
    if not during.any():
        raise OculetError("no frame of the recording was taken while a target was shown; they must share a clock")
    new = np.r_[True, (np.diff(shown.points_px, axis=0) != 0).any(axis=1) | (shown.start[1:] > shown.end[:-1])]
    labels, points_px = (np.cumsum(new) - 1)[rows[during]], shown.points_px[new]
    angles_deg = gaze_deg(recording)[during]
    quality = data_quality(angles_deg, screen.to_deg(points_px, viewing_distance_mm(recording)), labels)

    time_s = pd.Series(recording["time_s"][during]).groupby(labels)
    duration_s = time_s.max() - time_s.min() + time_s.diff().groupby(labels).median()
    measured = np.bincount(labels, np.isfinite(angles_deg[:, 0]), len(points_px))
    return pd.DataFrame(
        {
            "x_px": points_px[:, 0],
            "y_px": points_px[:, 1],
            "frames": np.bincount(labels, minlength=len(points_px)),
            **quality._asdict(),
            "effective_rate_hz": ratio(measured, duration_s.reindex(range(len(points_px))).to_numpy()),
        }
    )
