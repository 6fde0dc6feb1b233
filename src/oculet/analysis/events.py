"""Fixations and saccades of a recording, as tables."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oculet.analysis.movements import MIN_FIXATION_S, detect_movements
from oculet.analysis.series import Floats, Indices, covered, maxima, means
from oculet.analysis.tracks import Table, tracks
from oculet.analysis.viewing import gaze_deg, is_calibrated, screen_points_px
from oculet.errors import OculetError
from oculet.geometry.directions import angle_between_deg, direction_from_angles
from oculet.geometry.quality import DataQuality, data_quality
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

_LANDING_S = 0.1


def find_fixations(recording: Recording, *, min_duration_s: float = MIN_FIXATION_S) -> "pd.DataFrame":
    """One row for each fixation: `start_s`, `end_s`, `duration_s`, and its mean place.

    The place is `x_deg` and `y_deg` (right and down) and, once calibrated, `x_px` and `y_px`.
    """
    import pandas as pd

    return pd.DataFrame(GazeEvents(recording, min_duration_s).fixations)


def find_saccades(recording: Recording) -> "pd.DataFrame":
    """One row for each saccade: its times, `amplitude_deg`, `direction_deg`, and where it started and ended.

    `peak_speed_deg_per_s` is missing where the data is too slow or noisy to show it, as a webcam's is. The duration
    then follows from the amplitude, by the main sequence.
    """
    import pandas as pd

    return pd.DataFrame(GazeEvents(recording).saccades)


class GazeEvents:
    """One run of the detector, and what follows from it."""

    def __init__(self, recording: Recording, min_fixation_s: float = MIN_FIXATION_S) -> None:
        angles_deg = gaze_deg(recording)
        self.track, *others = tracks(recording)
        if others:
            raise OculetError("a gaze recording has one row for each frame; select one eye's rows first")
        self._angles_deg = angles_deg[self.track.rows]
        self.movements = detect_movements(self.track, self._angles_deg[:, 0], self._angles_deg[:, 1], min_fixation_s)
        places = {"x_deg": self._angles_deg[:, 0], "y_deg": self._angles_deg[:, 1]}
        if is_calibrated(recording):
            places["x_px"], places["y_px"] = screen_points_px(recording)[self.track.rows].T
        self._places = {name: np.where(self.movements.saccades.unusable, np.nan, at) for name, at in places.items()}

    @cached_property
    def fixations(self) -> Table:
        starts, stops = self.movements.fixation_starts, self.movements.fixation_stops
        start_s, saccade_s = self.track.time_s[starts], np.r_[self.movements.saccades.start_s, np.inf]
        next_saccade_s = saccade_s[np.searchsorted(saccade_s, start_s, side="right")]
        end_s = np.minimum(self.track.until_s[stops - 1], next_saccade_s)
        return {**_times(start_s, end_s), **self._mean_places("", starts, stops)}

    @cached_property
    def saccades(self) -> Table:
        start_s, end_s, settled_s, _ = self.movements.saccades
        frames = self.track.time_s.searchsorted
        # A noisy sample or two would exaggerate the amplitude, so both ends are means over the eye's rest beside them.
        rest_s = _LANDING_S if self.movements.method == "steps" else self.track.step_s * 2
        rested_from_s = np.maximum(start_s - rest_s, np.r_[-np.inf, end_s[:-1]][: start_s.size])
        rested_until_s = np.minimum(settled_s + rest_s, np.r_[start_s[1:], np.inf][: start_s.size])
        first, last = frames(start_s), np.minimum(frames(settled_s), self.track.time_s.size - 1)
        start = self._mean_places("start_", np.clip(frames(rested_from_s), 0, first - 1), np.maximum(first, 1))
        end = self._mean_places("end_", last, np.maximum(frames(rested_until_s), last + 1))
        from_deg, to_deg = (start["start_y_deg"], start["start_x_deg"]), (end["end_y_deg"], end["end_x_deg"])
        rays = (direction_from_angles(*np.radians(angles_deg)) for angles_deg in (from_deg, to_deg))
        return {
            **_times(start_s, end_s),
            "amplitude_deg": angle_between_deg(*rays),
            "direction_deg": np.degrees(np.arctan2(*np.subtract(to_deg, from_deg))) % 360,
            "peak_speed_deg_per_s": maxima(self.movements.speed_deg_per_s, first, frames(end_s)),
            **start,
            **end,
        }

    def fixation_quality(self) -> DataQuality:
        """The precision within each fixation."""
        starts, stops = self.movements.fixation_starts, self.movements.fixation_stops
        inside = covered(self.track.time_s.size, starts, stops)
        labels = np.repeat(np.arange(starts.size), stops - starts)
        return data_quality(self._angles_deg[inside], np.zeros((starts.size, 2)), labels)

    def _mean_places(self, prefix: str, starts: Indices, stops: Indices) -> dict[str, Floats]:
        return {prefix + name: means(values, np.maximum(starts, 0), stops) for name, values in self._places.items()}


def _times(start_s: Floats, end_s: Floats) -> Table:
    return {"start_s": start_s.round(6), "end_s": end_s.round(6), "duration_s": (end_s - start_s).round(6)}
