"""Ctrl-C as the ordinary end of a camera."""

import signal
import threading
from collections.abc import Generator, Iterable

from oculet.samples.frame import Frame


def until_interrupted(frames: Iterable[Frame]) -> Generator[Frame, None, None]:
    """End between two frames at the first Ctrl-C, so that the recording and its pictures are finished whole."""
    if threading.current_thread() is not threading.main_thread():
        yield from frames
        return

    def note_and_restore(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)

    interrupted = threading.Event()
    usual = signal.signal(signal.SIGINT, note_and_restore)
    try:
        for frame in frames:
            yield frame
            if interrupted.is_set():
                return
    finally:
        signal.signal(signal.SIGINT, usual)
