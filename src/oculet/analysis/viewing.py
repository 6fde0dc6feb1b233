"""The screen that a gaze recording refers to, and its gaze in degrees."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from oculet.analysis.series import Floats, median
from oculet.analysis.tracks import require_kind
from oculet.errors import OculetError
from oculet.geometry.screen import Screen
from oculet.recording import Recording


def with_screen(recording: Recording, screen: Screen, distance_mm: float) -> Recording:
    """State the screen and the viewing distance, for points that came without a calibration's metadata."""
    if not 0 < distance_mm < np.inf:
        raise OculetError(f"the viewing distance must be more than zero, not {distance_mm}")
    return recording.with_metadata(screen=asdict(screen), distance_mm=distance_mm)


def section(metadata: Any, *names: str) -> dict[str, Any]:
    """A nested part of the metadata; empty where there is none."""
    for name in names:
        metadata = metadata.get(name) if isinstance(metadata, dict) else None
    return metadata if isinstance(metadata, dict) else {}


def number(metadata: dict[str, Any], name: str) -> float:
    value = metadata.get(name)
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else np.nan


def is_calibrated(recording: Recording) -> bool:
    """Whether the recording has screen points, other than the rough ones that a screen size alone gives."""
    rough = section(recording.metadata, "calibration").get("method") == "uncalibrated"
    if rough or "screen_x_px" not in recording or "screen_y_px" not in recording:
        return False
    # A live recording has these columns, empty, even when it was never calibrated.
    return bool(section(recording.metadata, "screen")) or bool(np.isfinite(recording["screen_x_px"]).any())


def screen_of(recording: Recording) -> Screen | None:
    """The screen of a calibrated recording that has its metadata."""
    stated = section(recording.metadata, "screen")
    if not (stated and is_calibrated(recording)):
        return None
    return Screen(*(stated.get(field.name) for field in fields(Screen)))  # type: ignore[arg-type]


def require_screen(recording: Recording, what: str) -> Screen:
    require_calibrated(recording, what)
    if (screen := screen_of(recording)) is None:
        raise OculetError(f"{what} needs the screen's size, which is in the .json file that belongs beside the table")
    return screen


def require_calibrated(recording: Recording, what: str) -> None:
    require_kind(recording, "gaze", what)
    if not is_calibrated(recording):
        raise OculetError(f"{what} needs calibrated screen points; run oculet gaze with --calibration")


def viewing_distance_mm(recording: Recording) -> float:
    """As stated, or else the median from the eyes to the screen; NaN if the face was never seen."""
    if (stated_mm := number(recording.metadata, "distance_mm")) > 0:
        return stated_mm
    if "mapping" in (calibration := section(recording.metadata, "calibration")):
        from oculet.calibration import Calibration

        return float(Calibration.from_dict(calibration).distance_mm(recording))
    return median(recording["eye_z_mm"].astype(np.float64)) if "eye_z_mm" in recording else np.nan


def with_distance(recording: Recording) -> Recording:
    """Work the viewing distance out once, for the many steps that need it."""
    return recording.with_metadata(distance_mm=viewing_distance_mm(recording)) if screen_of(recording) else recording


def screen_points_px(recording: Recording) -> Floats:
    """Shape (n, 2); missing wherever the status is not ok."""
    points_px = np.column_stack([recording["screen_x_px"], recording["screen_y_px"]]).astype(np.float64, copy=False)
    points_px[(recording["status"] != "ok") | ~np.isfinite(points_px[:, 0] + points_px[:, 1])] = np.nan
    return points_px


def gaze_deg(recording: Recording) -> Floats:
    """Shape (n, 2), right and down: Fick angles from the screen's centre, or else the ray's own yaw and pitch."""
    require_kind(recording, "gaze", "finding eye movements in degrees")
    if screen := screen_of(recording):
        if (distance_mm := viewing_distance_mm(recording)) > 0:
            return screen.to_deg(screen_points_px(recording), distance_mm)
        if np.isfinite(screen_points_px(recording)).any():
            raise OculetError("the recording has screen points but no viewing distance; state one with with_screen")
    angles_deg = np.column_stack([recording["yaw_deg"], -recording["pitch_deg"]])
    return np.where((recording["status"] == "ok")[:, None], angles_deg, np.nan)
