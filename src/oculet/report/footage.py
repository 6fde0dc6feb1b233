"""A few chosen frames from a recording's source, without decoding all of it."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from oculet.analysis.series import Indices
from oculet.analysis.viewing import number, section
from oculet.images import Image, to_rgb
from oculet.recording import Recording
from oculet.sources import read_frames
from oculet.sources.pixels import PixelReader
from oculet.sources.stills import read_image
from oculet.sources.video import open_video

# Where there is no seeking, about two seconds' decoding.
_READ_FRAMES = 6000
_READ_PIXELS = 1e9


def reach(recording: Recording) -> float:
    """The number of the last frame that can be had quickly."""
    if _by_file(recording) or _by_time(recording):
        return np.inf
    source = section(recording.metadata, "source")
    return float(
        np.fmin(_READ_FRAMES, _READ_PIXELS // max(number(source, "width_px") * number(source, "height_px"), 1))
    )


def fetch(recording: Recording, source: Path, rows: Indices) -> Iterator[tuple[int, Image]]:
    """The RGB picture of each row that the source still has."""
    if _by_file(recording) and source.is_dir():
        for row in rows.tolist():
            yield row, to_rgb(read_image(source / Path(recording["file"][row]).name))
    elif _by_time(recording):
        yield from _seek(source, {row: recording["time_s"][row] for row in rows.tolist()})
    else:
        cameras = recording["eye"][rows] if "eye" in recording and source.is_dir() else np.full(rows.size, None)
        for camera in set(cameras.tolist()):
            own = rows[cameras == camera]
            wanted = recording["frame"][own]
            with read_frames(source, eye=camera, grey=recording.kind == "pupil") as frames:
                for frame in frames:
                    yield from ((row, to_rgb(frame.image)) for row in own[wanted == frame.index].tolist())
                    if frame.index >= wanted.max():
                        break


def _by_file(recording: Recording) -> bool:
    return "file" in recording and section(recording.metadata, "source").get("kind") == "images"


def _by_time(recording: Recording) -> bool:
    """Whether the recording's times are the video's own."""
    source = section(recording.metadata, "source")
    return source.get("kind") == "video" and not source.get("fps") and bool(np.isfinite(recording["time_s"]).all())


def _seek(path: Path, wanted_s: dict[int, float]) -> Iterator[tuple[int, Image]]:
    container, stream = open_video(path)
    with container:
        for row, time_s in wanted_s.items():
            # Some containers land after the time asked for, so a miss is tried again from further back.
            for lead_s in (0, 10):
                try:
                    container.seek(round((time_s - lead_s) / (stream.time_base or 1)), stream=stream)
                    frame = next(
                        (f for f in container.decode(stream) if f.time is None or f.time > time_s - 1e-6), None
                    )
                except (av.FFmpegError, OverflowError):
                    continue
                if frame is not None and frame.time is not None and frame.time < time_s + 1e-6:
                    yield row, to_rgb(PixelReader(frame, stream.sample_aspect_ratio, grey=False).read(frame))
                    break
