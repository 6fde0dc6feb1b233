"""Videos, image folders, TIFF stacks, Pupil Core folders and cameras, as frames. Only a source knows the clock."""

from oculet.sources.opening import camera_number, read_frames
from oculet.sources.source import FrameSource

__all__ = ["FrameSource", "camera_number", "read_frames"]
