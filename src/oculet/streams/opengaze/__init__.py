"""Gazepoint's Open Gaze API, as PsychoPy, PyGaze and OpenSesame speak it."""

from oculet.streams.opengaze.server import OpenGazeServer

__all__ = ["OpenGazeServer"]
