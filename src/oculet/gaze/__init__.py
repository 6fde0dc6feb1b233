"""Gaze from a webcam: face, head pose, normalised eye crops, the eye network, and a ray in camera axes."""

from oculet.gaze.tracker import GazeTracker

__all__ = ["GazeTracker"]
