"""Frames that the library's user supplies."""

from collections.abc import Generator, Iterable

import numpy as np

from oculet.errors import OculetError
from oculet.samples.frame import Frame
from oculet.sources.source import FrameSource, Picture


class GivenFrames(FrameSource):
    kind = "frames"

    def __init__(self, frames: Iterable[Frame], *, fps: float | None, grey: bool) -> None:
        super().__init__("the sequence of frames", fps=fps, grey=grey)
        if not isinstance(frames, Iterable):
            raise OculetError(f"a source is a path, a camera number or a sequence of frames, not {frames!r:.40}")
        self._given = frames

    def _pictures(self) -> Generator[Picture, None, None]:
        index = -1
        for frame in self._given:
            if not isinstance(frame, Frame) or not isinstance(frame.image, np.ndarray):
                raise OculetError("give each picture as oculet.Frame(image, time_s, index), with a NumPy image")
            if frame.index and frame.index <= index:
                raise OculetError(f"frame index {frame.index} follows {index}; number the frames upward from 0")
            index = frame.index or index + 1
            # Copied, since overlays are drawn a few frames later and callers often refill one buffer.
            yield frame.image.copy(), frame.time_s, index, frame.file
