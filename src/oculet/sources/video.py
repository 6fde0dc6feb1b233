"""Video files, with their own timestamps, through damage."""

import heapq
from collections.abc import Generator, Iterator
from math import nan
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from oculet.errors import OculetError
from oculet.images import MAX_PIXELS, check_size
from oculet.sources.pixels import PixelReader
from oculet.sources.source import FrameSource, Picture, name_some

# Bare streams, for which FFmpeg would make up 25 fps.
_CLOCKLESS = ("h264", "hevc", "m4v", "mjpeg", "jpeg_pipe", "mpjpeg")
_TIMED = (
    "asf",
    "avi",
    "dv",
    "flv",
    "gif",
    "ivf",
    "matroska",
    "mov",
    "mpeg",
    "mpegts",
    "mxf",
    "nut",
    "ogg",
    "yuv4mpegpipe",
)
_SOUND = ("aac", "aiff", "flac", "mp3", "wav")
# No playlist format and no protocol but files, so that nothing inside a file can make FFmpeg open anything else.
_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": ",".join(_TIMED + _CLOCKLESS + _SOUND)}


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    try:
        container = av.open(
            f"file:{path.absolute()}", container_options=_OPTIONS, options={"max_pixels": str(MAX_PIXELS)}
        )
    except av.FFmpegError as error:
        if isinstance(error, PermissionError):
            raise OculetError(f"cannot read {path}: {error.strerror}") from error
        raise OculetError(f"{path} is not a video, or its header is damaged or was never written") from error
    try:
        stream = next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)
        if stream is None:
            raise OculetError(f"{path} holds {'only sound and ' if container.streams.audio else ''}no video")
        if stream.cctx is None:
            raise OculetError(f"{path} uses a video codec that FFmpeg does not know")
        if stream.cctx.width:
            check_size(stream.cctx.width, stream.cctx.height, path)
    except OculetError:
        container.close()
        raise
    stream.cctx.options = {"max_pixels": str(MAX_PIXELS)}
    # Frame threads lose the good frames that are in flight when a damaged one fails.
    stream.cctx.thread_count = 1
    return container, stream


class VideoSource(FrameSource):
    kind = "video"

    def __init__(self, path: Path, *, fps: float | None, grey: bool) -> None:
        super().__init__(str(path.absolute()), fps=fps, grey=grey)
        self._container, self._stream = open_video(path)
        self.count = self._stream.frames or round(self._declared_s() * (self._stream.average_rate or 0)) or None
        self.files = [path]
        self.packets = 0
        self._lost: list[int] = []
        self._broke_off = False

    def _release(self) -> None:
        self._container.close()

    def _pictures(self) -> Generator[Picture, None, None]:
        stream = self._stream
        timed = self._container.format.name not in _CLOCKLESS
        numerator, denominator = (stream.time_base.num, stream.time_base.den) if stream.time_base else (0, 1)
        layout = None
        damaged: list[int] = []
        time_s = nan
        for frame, index, ticks in self._decode():
            if layout != (layout := (frame.width, frame.height, frame.format.name)):
                reader = PixelReader(frame, stream.sample_aspect_ratio, grey=self._grey)
            if frame.is_corrupt:
                damaged.append(index)
            time_s = ticks * numerator / denominator if timed and ticks is not None else nan
            yield reader.read(frame), time_s, index, None
        if layout and reader.stretched:
            self.notes.append(f"pixels of aspect {stream.sample_aspect_ratio} were made square by scaling the width")
        self._note_losses(damaged, time_s)

    def _packets(self) -> "Iterator[av.Packet[av.VideoStream] | None]":
        """Every packet that can be read, then None to drain the decoder."""
        try:
            for packet in self._container.demux(self._stream):
                if packet.size:
                    self._broke_off |= packet.is_corrupt
                    yield packet
        except (av.FFmpegError, IndexError):  # PyAV raises IndexError when damage invents a new stream
            self._broke_off = True
        yield None

    def _avi_ticks(self, packet: "av.Packet[av.VideoStream]") -> list[int]:
        """This packet's time, after those of any chunks that damage hid before it.

        FFmpeg times an AVI by counting the chunks it finds, so only the file's index keeps later frames in place.
        """
        entries = self._stream.index_entries
        ticks: list[int] = []
        while self.packets + len(ticks) < len(entries):
            entry = entries[self.packets + len(ticks)]
            if entry.pos > (packet.pos or 0):
                break
            ticks.append(entry.timestamp)
        return ticks or [packet.dts or 0]

    def _decode(self) -> Iterator[tuple[av.VideoFrame, int, int | None]]:
        """Frames with their index and timestamp. A packet that gives no frame still uses up its index."""
        decoder = self._stream.cctx
        # AVI stores no presentation times: frames are shown at the packets' own times, in order.
        avi = self._container.format.name == "avi"
        waiting: list[int] = []
        index = 0
        for packet in self._packets():
            if packet is not None and not packet.is_discard:
                stamps = self._avi_ticks(packet) if avi else [packet.pts] if packet.pts is not None else []
                self.packets += len(stamps) or 1
                for stamp in stamps:
                    heapq.heappush(waiting, stamp)
                    packet.pts = stamp
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                continue
            for number, frame in enumerate(frames):
                ticks = frame.pts
                if ticks is not None and waiting and (avi or ticks in waiting):
                    # Earlier times will never get a frame, but for those that an AVI's decoder is holding back.
                    held = decoder.reorder_depth + len(frames) - number if avi else 1
                    while len(waiting) > held and waiting[0] < ticks:
                        heapq.heappop(waiting)
                        self._lost.append(index)
                        index += 1
                    ticks = heapq.heappop(waiting)
                elif waiting:
                    heapq.heappop(waiting)
                yield frame, index, ticks
                index += 1
        self._lost += range(index, index + len(waiting))

    def _declared_s(self) -> float:
        stream = self._stream
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        # Sound may go on after the picture, so the container's duration is only a hint.
        return (self._container.duration or 0) / av.time_base

    def _note_losses(self, damaged: list[int], last_s: float) -> None:
        stream = self._stream
        if self._lost:
            self.notes.append(f"{len(self._lost)} damaged frames were lost: frame {name_some(self._lost)}")
        if damaged:
            self.notes.append(f"the decoder patched over damage in frame {name_some(damaged)}")
        interval_s = 1 / float(stream.average_rate or 30)
        # Matroska's duration counts from zero, and a stream's own from its start.
        start_s = float((stream.start_time or 0) * (stream.time_base or 0)) if stream.duration else 0.0
        read_s = last_s + interval_s - start_s
        slack_s = 1.0 if self._container.streams.audio and not stream.duration else 2.5 * interval_s
        declared_s = max(self._declared_s(), stream.frames * interval_s if self._container.format.name == "avi" else 0)
        if read_s < declared_s - slack_s and self.packets != stream.frames:
            self.notes.append(
                f"the video declares {declared_s:.2f} s and ends after {read_s:.2f} s: "
                "it is truncated, or its header is wrong"
            )
        elif self._broke_off:
            self.notes.append("the file is truncated or damaged, and frames may be missing")
