"""Videos whose times are in a `NAME_timestamps.npy` beside them, as Pupil Core records them."""

import re
from collections.abc import Generator
from math import nan
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import check_input
from oculet.sources.source import FrameSource, Picture
from oculet.sources.video import VideoSource

MAX_TIMESTAMPS_BYTES = 1 << 30

_EYE_VIDEO = re.compile(r"eye([01])(?:_(\d+))?\.(?:mp4|mjpeg|avi|mkv|h264)", re.IGNORECASE)


def timestamps_path(video: Path) -> Path:
    return video.with_name(f"{video.stem}_timestamps.npy")


def eye_videos(folder: Path) -> dict[int, list[Path]]:
    """Each eye's parts in order; empty unless this is a Pupil Core folder."""
    matches = (match for path in folder.iterdir() if (match := _EYE_VIDEO.fullmatch(path.name)))
    eyes: dict[int, list[Path]] = {}
    for match in sorted(matches, key=lambda match: (match[1], int(match[2] or 0))):
        eyes.setdefault(int(match[1]), []).append(folder / match[0])
    stamped = any(timestamps_path(part).exists() for parts in eyes.values() for part in parts)
    return eyes if stamped or (folder / "info.player.json").exists() else {}


def _read_times_s(video: Path) -> NDArray[np.float64]:
    path = check_input(timestamps_path(video), MAX_TIMESTAMPS_BYTES)
    try:
        # Mapping checks the header's shape against the file's size before any memory is taken.
        times_s = np.array(np.lib.format.open_memmap(path, "r"), dtype=np.float64)
    except Exception as error:  # NumPy's header parser lets the tokenizer's errors through
        raise OculetError(f"{path} is not a NumPy file of times") from error
    if times_s.ndim != 1 or np.isinf(times_s).any():
        raise OculetError(f"{path} does not hold one time for each frame")
    return times_s


class StampedSource(FrameSource):
    """The parts as one sequence. The container's own times are nominal in these files, and are not used."""

    kind = "pupil-core"

    def __init__(self, name: Path, parts: list[Path], *, fps: float | None, grey: bool) -> None:
        super().__init__(str(name.absolute()), fps=fps, grey=grey)
        self._parts = [(part, np.empty(0) if fps else _read_times_s(part)) for part in parts]
        self.files = [*parts, *map(timestamps_path, parts)]
        self.count = sum(len(times_s) for _, times_s in self._parts) or None

    def _pictures(self) -> Generator[Picture, None, None]:
        first_index = 0
        for part, times_s in self._parts:
            try:
                video = VideoSource(part, fps=None, grey=self._grey)
            except OculetError as error:
                if len(self._parts) == 1:
                    raise
                self.notes.append(f"{len(times_s)} frames were lost: {error}")
                first_index += len(times_s)
                continue
            with video:
                for pixels, _, index, _ in video._pictures():
                    yield pixels, float(times_s[index]) if index < len(times_s) else nan, first_index + index, None
            self.notes += [f"{part.name}: {note}" for note in video.notes]
            if video.packets != len(times_s) and not self._fps:
                self.notes.append(
                    f"{part.name} has {video.packets} frames for {len(times_s)} timestamps; "
                    "they were matched from the start"
                )
            first_index += max(video.packets, len(times_s))
