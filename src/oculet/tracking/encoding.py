"""Pictures into H.264 video that any player opens."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from math import isnan
from pathlib import Path
from typing import Any

import av
import cv2
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import atomic_path
from oculet.images import Image

SUFFIXES = (".mp4", ".mkv", ".mov")

_TICK_S = Fraction(1, 90_000)
_UNTIMED_INTERVAL_S = 0.1
_LONGEST_INTERVAL_S = 10.0


@contextmanager
def video_encoder(path: Path, *, crf: int = 23, preset: str = "superfast") -> Iterator["Encoder"]:
    """Replaces `path` when the block ends well."""
    if path.suffix.lower() not in SUFFIXES:
        raise OculetError(f"{path} must end in one of {', '.join(SUFFIXES)}")
    with atomic_path(path, overwrite=True) as temporary, av.open(f"file:{temporary.absolute()}", "w") as container:
        encoder = Encoder(container, {"preset": preset, "crf": str(crf)})
        yield encoder
        encoder.finish()


class Encoder:
    def __init__(self, container: av.container.OutputContainer, options: dict[str, str]) -> None:
        self._container = container
        self._stream = container.add_stream("libx264", options=options)
        self._stream.time_base = self._stream.cctx.time_base = _TICK_S
        self._stream.cctx.thread_type = "AUTO"
        self._last_s: float | None = None
        self._elapsed_s = 0.0

    def add(self, rgb: Image, time_s: float) -> None:
        """The video starts at zero and keeps the source's intervals, where those are playable."""
        if self._last_s is None:
            self._stream.cctx.height, self._stream.cctx.width = (side + side % 2 for side in rgb.shape[:2])
        else:
            interval_s = _UNTIMED_INTERVAL_S if isnan(time_s - self._last_s) else time_s - self._last_s
            self._elapsed_s += min(max(interval_s, 2 / _TICK_S.denominator), _LONGEST_INTERVAL_S)
        self._last_s = time_s
        planes: NDArray[Any] = cv2.cvtColor(self._fitted(rgb), cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts, frame.time_base = round(self._elapsed_s * _TICK_S.denominator), _TICK_S
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())

    def _fitted(self, rgb: NDArray[Any]) -> NDArray[Any]:
        height, width = self._stream.cctx.height, self._stream.cctx.width
        if rgb.shape[:2] == (height, width):
            return rgb
        scale = min(height / rgb.shape[0], width / rgb.shape[1])
        if not 1 <= scale < 1.1:
            rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cv2.copyMakeBorder(rgb, 0, height - rgb.shape[0], 0, width - rgb.shape[1], cv2.BORDER_CONSTANT)
