"""A tracker's samples as named columns, with how they were made."""

from oculet.recording.recording import Recording
from oculet.recording.storage import sidecar_path
from oculet.recording.writer import RecordingWriter

__all__ = ["Recording", "RecordingWriter", "sidecar_path"]
