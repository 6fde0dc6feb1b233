"""Decoding on one core while another tracks."""

import threading
from collections.abc import Generator, Iterable
from queue import Queue

from oculet.samples.frame import Frame

# Handing over frames in bundles keeps the two threads from waking each other for every frame.
_BUNDLE_BYTES = 2 << 20
_BUNDLE_FRAMES = 32
_BUNDLES_AHEAD = 3


def prefetch(frames: Iterable[Frame]) -> Generator[Frame, None, None]:
    """The same frames, read ahead by a thread that has ended by the time this generator closes."""
    bundles: Queue[tuple[list[Frame], BaseException | None]] = Queue(_BUNDLES_AHEAD)
    unwanted = threading.Event()

    def read() -> None:
        bundle: list[Frame] = []
        end: BaseException = StopIteration()
        try:
            for frame in frames:
                if unwanted.is_set():
                    break
                bundle.append(frame)
                if len(bundle) >= min(_BUNDLE_FRAMES, _BUNDLE_BYTES // frame.image.nbytes):
                    bundles.put((bundle, None))
                    bundle = []
        except BaseException as error:
            end = error
        bundles.put((bundle, end))

    reader = threading.Thread(target=read, name="oculet-decode", daemon=True)
    reader.start()
    try:
        end = None
        while end is None:
            bundle, end = bundles.get()
            yield from bundle
        if not isinstance(end, StopIteration):
            raise end
    finally:
        unwanted.set()
        while not bundles.empty():
            bundles.get()
        reader.join()
