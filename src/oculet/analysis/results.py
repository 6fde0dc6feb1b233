"""Everything that can be said of one recording, each part worked out once and only when asked for."""

from functools import cached_property
from typing import Any

import numpy as np

from oculet.analysis.blinks import blink_rate_per_min, blink_table, loss_table
from oculet.analysis.cleaning import Cleaning, clean_column, clean_pupil, cleaned
from oculet.analysis.events import GazeEvents
from oculet.analysis.movements import MIN_FIXATION_S
from oculet.analysis.series import median, ratio
from oculet.analysis.tracks import Table, Track, diameter_column, eye_rows, is_timed, tracks
from oculet.analysis.viewing import is_calibrated, number, screen_of, screen_points_px, section, with_distance
from oculet.recording import Recording

Figures = dict[str, Any]


def summarise(recording: Recording) -> list[Figures]:
    """Quality figures and event counts, for each eye. Figures that need a clock are left out for stills."""
    return Results(recording).figures


class Results:
    def __init__(
        self, recording: Recording, cleaning: Cleaning | None = None, min_fixation_s: float = MIN_FIXATION_S
    ) -> None:
        self.timed = is_timed(recording)
        if self.timed and recording.kind == "pupil":
            recording = clean_pupil(recording, cleaning) if cleaning else cleaned(recording)
        self.recording = with_distance(recording)
        self.min_fixation_s = min_fixation_s

    @cached_property
    def events(self) -> GazeEvents:
        return GazeEvents(self.recording, self.min_fixation_s)

    @cached_property
    def tracks(self) -> list[Track]:
        if not self.timed:
            return []
        return [self.events.track] if self.recording.kind == "gaze" else tracks(self.recording)

    @cached_property
    def blinks(self) -> list[Table]:
        return [blink_table(track) for track in self.tracks]

    @cached_property
    def losses(self) -> list[Table]:
        return list(map(loss_table, self.tracks, self.blinks))

    @cached_property
    def figures(self) -> list[Figures]:
        found = []
        for order, (eye, rows) in enumerate(eye_rows(self.recording).items()):
            own = self.recording if rows.size == len(self.recording) else self.recording.select(rows)
            figures = ({} if eye is None else {"eye": eye}) | _frame_figures(own)
            if self.timed:
                track = self.tracks[order]
                figures |= _time_figures(track, self.blinks[order], self.losses[order])
                figures |= _pupil_figures(track) if own.kind == "pupil" else _gaze_figures(self.events)
            found.append(figures)
        return found


def _percent(flags: Any) -> float:
    return float(ratio(100 * np.count_nonzero(flags), np.size(flags)))


def _frame_figures(recording: Recording) -> Figures:
    ok = recording["status"] == "ok"
    figures = {
        "frames": len(recording),
        "data_loss_percent": _percent(~ok),
        "median_confidence": median(recording["confidence"][ok]),
    }
    if recording.kind == "pupil":
        name, unit = diameter_column(recording)
        return figures | {f"median_diameter_{unit}": median(recording[name][ok])}
    if "faces" in recording:
        figures["other_faces_percent"] = _percent(recording["faces"] > 1)
    if screen := screen_of(recording):
        x_px, y_px = screen_points_px(recording).T
        outside = (x_px < 0) | (x_px >= screen.width_px) | (y_px < 0) | (y_px >= screen.height_px)
        figures["off_screen_percent"] = _percent(outside[np.isfinite(x_px)])
    if is_calibrated(recording):
        figures["calibration_error_deg"] = number(section(recording.metadata, "calibration", "quality"), "error_deg")
    return figures


def _time_figures(track: Track, blinks: Table, losses: Table) -> Figures:
    no_frames_s = track.duration_s - track.held_s.sum()
    return {
        "duration_s": round(track.duration_s, 6),
        "frame_rate_hz": 1 / track.step_s,
        "effective_rate_hz": np.count_nonzero(track.ok) / track.duration_s,
        "tracking_loss_percent": 100 * losses["duration_s"][losses["cause"] != "no_frames"].sum() / track.duration_s,
        "no_frames_percent": abs(round(100 * no_frames_s / track.duration_s, 6)),
        "longest_loss_s": losses["duration_s"].max(initial=0),
        "blinks": blinks["start_s"].size,
        "blink_rate_per_min": blink_rate_per_min(track, blinks["start_s"].size),
        "median_blink_s": median(blinks["duration_s"]),
    }


def _pupil_figures(track: Track) -> Figures:
    diameter = track.measured(diameter_column(track.recording)[0])
    # Second differences cancel the pupil's own slow changes; for white noise their deviation is sqrt(6) times its.
    wiggle = np.abs(ratio(np.diff(diameter, 2), diameter[1:-1]))
    return {
        "diameter_noise_percent": 100 * median(wiggle) / (0.6745 * np.sqrt(6)),
        "outlier_percent": _percent(track["outlier"][track.ok]),
        "interpolated_percent": _percent(track["interpolated"]),
        "missing_after_cleaning_percent": _percent(np.isnan(track[clean_column(track.recording)])),
    }


def _gaze_figures(events: GazeEvents) -> Figures:
    quality = events.fixation_quality()
    return {
        "rms_s2s_deg": median(quality.rms_s2s_deg),
        "std_deg": median(quality.std_deg),
        "bcea_deg2": median(quality.bcea_deg2),
        "fixations": events.fixations["start_s"].size,
        "median_fixation_s": median(events.fixations["duration_s"]),
        "saccades": events.saccades["start_s"].size,
        "median_saccade_deg": median(events.saccades["amplitude_deg"]),
    }
