"""A whole source through a tracker: into a Recording, or into files."""

from oculet.tracking.whole import track_gaze, track_pupil

__all__ = ["track_gaze", "track_pupil"]
