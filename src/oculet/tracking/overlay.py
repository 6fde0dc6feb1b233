"""A video of the frames with their fit drawn on, for checking by eye."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from math import isnan
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import atomic_path
from oculet.images import Image, to_rgb
from oculet.samples.frame import Frame
from oculet.tracking.kinds import Draw, Sink

OVERLAY_SUFFIXES = (".mp4", ".mkv", ".mov")

_TICK_S = Fraction(1, 90_000)
_UNTIMED_INTERVAL_S = 0.1
_LONGEST_INTERVAL_S = 10.0


@contextmanager
def video_encoder(path: Path, *, crf: int = 23, preset: str = "superfast") -> Iterator["Encoder"]:
    """Write H.264 that any player opens, replacing `path` when the block ends well."""
    if path.suffix.lower() not in OVERLAY_SUFFIXES:
        raise OculetError(f"{path} must end in {' or '.join(OVERLAY_SUFFIXES)}")
    with atomic_path(path, overwrite=True) as temporary, av.open(f"file:{temporary.absolute()}", "w") as container:
        stream = container.add_stream("libx264", options={"preset": preset, "crf": str(crf)})
        stream.time_base = stream.codec_context.time_base = _TICK_S
        stream.thread_type = "AUTO"
        encoder = Encoder(container, stream)
        yield encoder
        container.mux(stream.encode())


class Encoder:
    def __init__(self, container: av.container.OutputContainer, stream: av.VideoStream) -> None:
        self._container = container
        self._stream = stream
        self._last_s: float | None = None
        self._elapsed_s = 0.0

    def add(self, rgb: Image, time_s: float) -> None:
        """The video starts at zero and keeps the source's intervals, where those are playable."""
        if self._last_s is None:
            self._stream.height, self._stream.width = (side + side % 2 for side in rgb.shape[:2])
        else:
            interval_s = _UNTIMED_INTERVAL_S if isnan(time_s - self._last_s) else time_s - self._last_s
            self._elapsed_s += min(max(interval_s, 2 / _TICK_S.denominator), _LONGEST_INTERVAL_S)
        self._last_s = time_s
        planes: NDArray[Any] = cv2.cvtColor(self._fitted(rgb), cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts, frame.time_base = round(self._elapsed_s * _TICK_S.denominator), _TICK_S
        self._container.mux(self._stream.encode(frame))

    def _fitted(self, rgb: NDArray[Any]) -> NDArray[Any]:
        height, width = self._stream.height, self._stream.width
        if rgb.shape[:2] == (height, width):
            return rgb
        scale = min(height / rgb.shape[0], width / rgb.shape[1])
        if not 1 <= scale < 1.1:
            rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cv2.copyMakeBorder(rgb, 0, height - rgb.shape[0], 0, width - rgb.shape[1], cv2.BORDER_CONSTANT)


@contextmanager
def overlay_sink(path: Path, draw: Draw) -> Iterator[Sink]:
    with video_encoder(path) as encoder:

        def add(frame: Frame, samples: Sequence[Any]) -> None:
            canvas = to_rgb(frame.image)
            canvas = canvas.copy() if np.may_share_memory(canvas, frame.image) else canvas
            for sample in samples:
                draw(canvas, sample)
            encoder.add(canvas, frame.time_s)

        yield add
