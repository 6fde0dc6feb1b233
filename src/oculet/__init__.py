"""Pupil size, blinks and on-screen gaze from ordinary cameras, on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oculet.errors import OculetError
from oculet.version import __version__

if TYPE_CHECKING:
    from oculet.calibration import Calibration
    from oculet.gaze import GazeTracker
    from oculet.geometry.screen import Screen
    from oculet.live import LiveTracker
    from oculet.pupil import PupilTracker
    from oculet.recording import Recording
    from oculet.samples.frame import Frame
    from oculet.samples.gaze import GazeSample
    from oculet.samples.pupil import PupilSample
    from oculet.sources import read_frames
    from oculet.tracking import track_gaze, track_pupil

# Loaded on first use, so that a pupil run never pays for the gaze half's imports.
_HOMES = {
    "Calibration": "calibration",
    "Frame": "samples.frame",
    "GazeSample": "samples.gaze",
    "GazeTracker": "gaze",
    "LiveTracker": "live",
    "PupilSample": "samples.pupil",
    "PupilTracker": "pupil",
    "Recording": "recording",
    "Screen": "geometry.screen",
    "read_frames": "sources",
    "track_gaze": "tracking",
    "track_pupil": "tracking",
}

__all__ = [
    "Calibration",
    "Frame",
    "GazeSample",
    "GazeTracker",
    "LiveTracker",
    "OculetError",
    "PupilSample",
    "PupilTracker",
    "Recording",
    "Screen",
    "__version__",
    "read_frames",
    "track_gaze",
    "track_pupil",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'oculet' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"oculet.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
