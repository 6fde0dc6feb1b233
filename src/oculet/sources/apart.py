"""Decoding in a process of its own.

On small frames, a decoding thread and the tracker spend a third of their time handing Python's lock to and fro.
"""

import multiprocessing
import signal
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.sources.source import FrameSource, Picture

_SLOTS = 3
_SLOT_BYTES = 2 << 20
_SLOT_FRAMES = 64


class DecodedApart(FrameSource):
    """The frames of `open_source()`, which must pickle. The program's main module must be safe to import again."""

    def __init__(self, open_source: Callable[[], FrameSource]) -> None:
        with open_source() as source:
            self._slot_bytes = max(_SLOT_BYTES, next(source).image.nbytes)
        super().__init__(source.name, fps=source._fps, grey=source._grey)
        self.kind, self.count, self.files = source.kind, source.count, source.files
        self._open_source = open_source

    def _pictures(self) -> Generator[Picture, None, None]:
        context = multiprocessing.get_context("spawn")
        shared = context.RawArray("B", _SLOTS * self._slot_bytes)
        here, there = context.Pipe()
        decoder = context.Process(target=_decode, args=(self._open_source, shared, there), daemon=True)
        # The child inherits this, so Ctrl-C reaches only this process.
        usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            decoder.start()
        finally:
            signal.signal(signal.SIGINT, usual)
            there.close()
        try:
            end = None
            while end is None:
                pictures, end = here.recv()
                for place, time_s, index, file in pictures:
                    pixels = place if isinstance(place, np.ndarray) else _view(shared, *place).copy()
                    yield pixels, time_s, index, file
                if end is None:
                    here.send(None)
            if isinstance(end, OculetError):
                raise end
            self.notes += end
        except (EOFError, ConnectionError) as error:
            raise OculetError(f"the decoder crashed on {self.name}") from error
        finally:
            here.close()
            decoder.kill()
            decoder.join()


def _view(shared: Any, offset: int, shape: tuple[int, ...]) -> np.ndarray[Any, Any]:
    return np.ndarray(shape, np.uint8, shared, offset)


def _decode(open_source: Callable[[], FrameSource], shared: Any, parent: Connection) -> None:
    """Fill the slots in turn, sending what each holds. The parent answers when it has emptied one."""
    cv2.setNumThreads(1)
    slot_bytes = len(shared) // _SLOTS
    pictures: list[tuple[Any, ...]] = []
    sent = used_bytes = 0
    with suppress(EOFError, ConnectionError):
        try:
            source = open_source()
            for frame in source:
                image = frame.image
                if pictures and (used_bytes + image.nbytes > slot_bytes or len(pictures) == _SLOT_FRAMES):
                    parent.send((pictures, None))
                    pictures, used_bytes, sent = [], 0, sent + 1
                    if sent >= _SLOTS:
                        parent.recv()
                place: Any = image
                if image.nbytes <= slot_bytes:
                    place = sent % _SLOTS * slot_bytes + used_bytes, image.shape
                    _view(shared, *place)[:] = image
                used_bytes += image.nbytes
                pictures.append((place, frame.time_s, frame.index, frame.file))
            parent.send((pictures, source.notes))
        except OculetError as error:
            parent.send((pictures, error))
        # Leaving now would break the parent's remaining answers.
        while True:
            parent.recv()
