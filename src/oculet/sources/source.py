"""What every source has in common."""

from collections.abc import Generator, Sequence
from math import isnan
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.images import Image, to_8_bit, to_grey, to_rgb, white_level
from oculet.samples.frame import Frame
from oculet.sources.clock import ClockWatch

# Pixels of any depth, seconds, index and file name.
Picture = tuple[NDArray[Any], float, int, str | None]

MAX_FPS = 100_000

_MAX_NAMED = 5


def name_some(items: list[Any]) -> str:
    more = f" and {len(items) - _MAX_NAMED} more" if len(items) > _MAX_NAMED else ""
    return ", ".join(map(str, items[:_MAX_NAMED])) + more


class FrameSource:
    """An iterator of upright 8-bit frames, and a context manager. It closes itself at its end.

    `count` is the expected number of frames, if known. Once it has ended, `notes` says what was lost, and
    `sequence_notes` what is odd about the clock or the frame sizes. `files` are the files that it reads.
    """

    kind: str
    count: int | None = None
    live = False
    files: Sequence[Path] = ()

    def __init__(self, name: str, *, fps: float | None, grey: bool) -> None:
        if fps is not None and not 0 < fps <= MAX_FPS:
            raise OculetError(f"the frame rate must be above 0 and at most {MAX_FPS}, not {fps:g}")
        self.name = name
        self.notes: list[str] = []
        self.sequence_notes: list[str] = []
        self._fps = fps
        self._grey = grey
        self._size_px: tuple[int, int] | None = None
        self._white = 0
        self._frames = self._generate()

    def _pictures(self) -> Generator[Picture, None, None]:
        raise NotImplementedError

    def _release(self) -> None:
        """Let go of the file or device. May be called more than once."""

    def describe(self) -> dict[str, Any]:
        width_px, height_px = self._size_px or (None, None)
        return {"kind": self.kind, "path": self.name, "fps": self._fps, "width_px": width_px, "height_px": height_px}

    def close(self) -> None:
        self._frames.close()
        self._release()

    def _generate(self) -> Generator[Frame, None, None]:
        clock = ClockWatch()
        resized: list[int] = []
        shape: tuple[int, ...] = ()
        untimed = 0
        pictures = self._pictures()
        try:
            for pixels, time_s, index, file in pictures:
                image = self._convert(pixels)
                if image.shape != shape:
                    resized += [index] * bool(shape)
                    shape = image.shape
                    self._size_px = self._size_px or (shape[1], shape[0])
                if self._fps:
                    time_s = index / self._fps
                elif isnan(time_s):
                    untimed += 1
                else:
                    clock.see(time_s, index)
                yield Frame(image, time_s, index, file)
        finally:
            pictures.close()
            self._release()
            self._note(clock, resized, untimed)
        if not shape:
            raise OculetError(f"{self.name} holds no frame that can be read")

    def _convert(self, pixels: NDArray[Any]) -> Image:
        if pixels.dtype != np.uint8:
            # The scale never goes back up, or a dark frame would be taken for a shallower one.
            self._white = max(self._white, white_level(pixels))
            pixels = to_8_bit(pixels, self._white)
        return to_grey(pixels) if self._grey else to_rgb(pixels)

    def _note(self, clock: ClockWatch, resized: list[int], untimed: int) -> None:
        if clock.backward:
            self.sequence_notes.append(f"the clock stands still or runs backwards at frame {name_some(clock.backward)}")
        if clock.jumps:
            self.sequence_notes.append(f"the clock jumps at frame {name_some(clock.jumps)}")
        if resized:
            self.sequence_notes.append(f"the frame size changes at frame {name_some(resized)}")
        if untimed:
            self.sequence_notes.append(
                f"the source has no clock for {untimed} frames, so their time_s is empty; give --fps"
            )

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        return next(self._frames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
