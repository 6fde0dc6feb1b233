"""Sources that deliver their frames in real time."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, takewhile
from math import isnan
from pathlib import Path
from threading import Event, Thread
from typing import Any

from oculet.errors import OculetError
from oculet.images import to_8_bit
from oculet.samples.frame import Frame
from oculet.sources import FrameSource
from oculet.sources.camera import CameraSource

Frames = Generator[Frame, None, None]

# Frames that have waited longer than this for the tracker are dropped.
MAX_LATE_S = 0.5

_POLL_S = 0.05
_RELEASE_S = 2.0


class Feed:
    """A frame's `time_s` plus `zero_s` is the `time.perf_counter()` of its capture."""

    def __init__(self, kind: str, name: str) -> None:
        self.kind = kind
        self.name = name
        self.zero_s = time.perf_counter()

    def frames(self, stop: Event) -> Frames:
        """Runs until `stop` is set or the source ends, and lets go of the camera or file when closed."""
        raise NotImplementedError

    def _elapsed_s(self) -> float:
        return time.perf_counter() - self.zero_s

    def _read_ahead(self, frames: Frames, stop: Event) -> Frames:
        """Keep a device drained from another thread, so that a busy tracker loses frames and never lags behind."""
        waiting: deque[Frame] = deque()
        arrived, leaving = Event(), Event()

        def read() -> None:
            try:
                with closing(frames):
                    for frame in takewhile(lambda _: not leaving.is_set(), frames):
                        with suppress(IndexError):
                            while waiting[0].time_s < frame.time_s - MAX_LATE_S:
                                waiting.popleft()
                        waiting.append(frame)
                        arrived.set()
            except Exception as error:
                failures.append(error)

        failures: list[Exception] = []
        reader = Thread(target=read, name="oculet camera", daemon=True)
        reader.start()
        try:
            while not stop.is_set() and (reader.is_alive() or waiting):
                arrived.clear()
                try:
                    frame = waiting.popleft()
                except IndexError:
                    arrived.wait(_POLL_S)
                else:
                    yield frame
            if failures:
                raise failures[0]
        finally:
            leaving.set()
            reader.join(_RELEASE_S)


class CameraFeed(Feed):
    def __init__(self, camera: CameraSource) -> None:
        super().__init__("camera", camera.name)
        self.zero_s = camera.clock_start_s
        self._camera = camera
        # A busy camera often opens, and fails only when it is read.
        self._first = next(camera)

    def frames(self, stop: Event) -> Frames:
        return self._read_ahead(self._pictures(), stop)

    def _pictures(self) -> Frames:
        with self._camera:
            yield self._first
            yield from self._camera


class OwnFeed(Feed):
    """The caller's frames or arrays, stamped as they arrive."""

    def __init__(self, pictures: Iterable[Any]) -> None:
        super().__init__("frames", "frames")
        self._pictures = pictures

    def frames(self, stop: Event) -> Frames:
        return self._read_ahead(self._stamped(), stop)

    def _stamped(self) -> Frames:
        index = -1
        for picture in self._pictures:
            frame = picture if isinstance(picture, Frame) else Frame(picture)
            time_s, index = self._elapsed_s(), max(index + 1, frame.index)
            # Camera libraries reuse their buffers.
            yield Frame(to_8_bit(frame.image).copy(), time_s, index)


class ReplayFeed(Feed):
    """A file at the pace of its own timestamps. Times and frame numbers keep rising when it loops."""

    def __init__(self, open_source: Callable[[], FrameSource], *, loop: bool) -> None:
        self._open_source = open_source
        self._loop = loop
        self._source = open_source()
        self._first = next(self._source)
        if isnan(self._first.time_s):
            self._source.close()
            raise OculetError(f"{self._source.name} has no clock to replay it by; give its frame rate with --fps")
        super().__init__("replay", self._source.name)
        self.zero_s -= self._first.time_s

    def frames(self, stop: Event) -> Frames:
        given_s = -MAX_LATE_S
        try:
            for frame in self._rising():
                early_s = frame.time_s - self._elapsed_s()
                if stop.wait(max(early_s, 0)):
                    return
                # Some are kept even if decoding alone cannot keep up.
                if early_s > -MAX_LATE_S or time.perf_counter() - given_s > MAX_LATE_S:
                    yield frame
                    given_s = time.perf_counter()
        finally:
            self._source.close()

    def _rising(self) -> Frames:
        frames: Iterable[Frame] = chain([self._first], self._source)
        last = Frame(self._first.image, float("-inf"), -1)
        shift_s, first_index, step_s = 0.0, 0, 1 / 30
        while True:
            for frame in frames:
                time_s = frame.time_s + shift_s
                if not time_s > last.time_s:
                    time_s = last.time_s + step_s
                    shift_s = shift_s if isnan(frame.time_s) else time_s - frame.time_s
                elif last.index >= 0:
                    step_s = min(time_s - last.time_s, 1.0)
                last = replace(frame, time_s=time_s, index=first_index + frame.index)
                yield last
            if not self._loop:
                return
            frames = self._source = self._open_source()
            first_index = last.index + 1


def list_cameras() -> dict[int, str]:
    """Cameras by number, without switching any on. Only Linux names them; elsewhere the first four are offered."""
    if not Path("/sys/class").is_dir():
        return {number: f"Camera {number}" for number in range(4)}
    # Each camera also has a metadata device, whose index is not 0.
    devices = [path for path in Path("/sys/class/video4linux").glob("video*") if int((path / "index").read_text()) == 0]
    return dict(sorted((int(path.name[5:]), (path / "name").read_text(errors="replace").strip()) for path in devices))
