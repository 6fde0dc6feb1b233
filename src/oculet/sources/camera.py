"""Cameras, timed on the `time.perf_counter` clock."""

import time
from collections.abc import Generator
from itertools import count

import cv2

from oculet.errors import OculetError
from oculet.sources.source import FrameSource, Picture

MAX_CAMERA_NUMBER = 99

_MAX_CAPTURE_AGE_S = 1.0


class CameraSource(FrameSource):
    """A frame's `time_s` plus `clock_start_s` is the `time.perf_counter()` of its capture."""

    kind = "camera"
    live = True

    def __init__(self, number: int, *, fps: float | None, grey: bool) -> None:
        # A camera's times are measured; `fps` only asks it for a rate.
        super().__init__(f"camera {number}", fps=None, grey=grey)
        if not 0 <= number <= MAX_CAMERA_NUMBER:
            raise OculetError(f"there is no camera {number}; cameras are numbered from 0")
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self._capture = cv2.VideoCapture(number)
        if not self._capture.isOpened():
            raise OculetError(
                f"cannot open camera {number}: it is not plugged in, another program is using it, "
                "or this program has no permission to use cameras"
            )
        if fps:
            self._capture.set(cv2.CAP_PROP_FPS, fps)
        self.clock_start_s = time.perf_counter()

    def _release(self) -> None:
        self._capture.release()

    def _pictures(self) -> Generator[Picture, None, None]:
        for index in count():
            grabbed = self._capture.grab()
            arrived_s = time.perf_counter()
            decoded, pixels = self._capture.retrieve() if grabbed else (False, None)
            if not decoded or pixels is None:
                raise OculetError(f"{self.name} gives no pictures: it was unplugged, or another program is using it")
            # Linux drivers stamp each frame on this same clock, which stays right when frames wait in a buffer.
            stamped_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            captured_s = stamped_s if 0 <= arrived_s - stamped_s < _MAX_CAPTURE_AGE_S else arrived_s
            if pixels.ndim == 3:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if self._grey else cv2.COLOR_BGR2RGB)
            yield pixels, captured_s - self.clock_start_s, index, None
