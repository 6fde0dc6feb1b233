"""A live recording, written by its own thread so that the disk never holds up tracking."""

import json
import time
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from oculet.errors import OculetError
from oculet.files import PathLike, check_output
from oculet.images import to_rgb
from oculet.recording import RecordingWriter
from oculet.samples.frame import Frame
from oculet.streams.events import Marker, Sample

VIDEO_SUFFIX = ".mkv"
WRITE_EVERY_S = 0.25
# Saving a marker rewrites all of them, so a stream of markers is saved less often.
MARKERS_EVERY_S = 0.7
# Half of what a sidecar may hold and still be read.
MAX_MARKER_BYTES = 16 << 20
MAX_WAITING_VIDEO_BYTES = 128 << 20

_MARKER_OVERHEAD_BYTES = 70


class Recorder:
    """Keeps what was captured from `start_s` on. `error` says why it stopped early, if it did."""

    def __init__(
        self, path: PathLike, kind: str, metadata: Mapping[str, Any], start_s: float, *, video: bool, overwrite: bool
    ) -> None:
        self.path = Path(path)
        self.start_s = start_s
        self.markers: list[dict[str, Any]] = []
        self.error: OculetError | None = None
        self._video_path = check_output(self.path.with_suffix(VIDEO_SUFFIX), overwrite=overwrite) if video else None
        self._writer = RecordingWriter(path, kind, {**metadata, "markers": []}, overwrite=overwrite)
        self._samples: SimpleQueue[Sample] = SimpleQueue()
        self._changes: SimpleQueue[Mapping[str, Any]] = SimpleQueue()
        self._frames: SimpleQueue[Frame | None] = SimpleQueue()
        self._marker_bytes = 0
        self._stop = Event()
        self._threads = [Thread(target=self._write_table, name="oculet recorder", daemon=True)]
        if self._video_path:
            self._threads += [
                Thread(target=self._write_video, args=[self._video_path], name="oculet video", daemon=True)
            ]
        for thread in self._threads:
            thread.start()

    @property
    def ended(self) -> bool:
        return self._stop.is_set()

    def add(self, frame: Frame, samples: tuple[Sample, ...]) -> None:
        if self.ended or frame.time_s < self.start_s:
            return
        for sample in samples:
            self._samples.put(sample._replace(detail=None))
        if self._video_path and self._frames.qsize() * frame.image.nbytes < MAX_WAITING_VIDEO_BYTES:
            self._frames.put(frame)

    def mark(self, marker: Marker) -> None:
        self._marker_bytes += len(json.dumps(marker.label)) + _MARKER_OVERHEAD_BYTES
        if self._marker_bytes > MAX_MARKER_BYTES:
            raise OculetError(f"this recording has reached the limit of {MAX_MARKER_BYTES >> 20} MB of markers")
        self.markers.append(marker._asdict())

    def describe(self, metadata: Mapping[str, Any]) -> None:
        self._changes.put(metadata)

    def finish(self) -> None:
        """May be called more than once."""
        self._frames.put(None)
        for thread in self._threads[1:]:
            thread.join()
        self._stop.set()
        self._threads[0].join()
        if self.error:
            raise self.error

    def _write_table(self) -> None:
        writer, saved_markers, markers_due_s = self._writer, 0, 0.0
        try:
            with writer:
                stopping = False
                while not stopping:
                    stopping = self._stop.wait(WRITE_EVERY_S)
                    for _ in range(self._samples.qsize()):
                        writer.append(self._samples.get())
                    writer.flush()
                    changes: dict[str, Any] = {}
                    for _ in range(self._changes.qsize()):
                        changes |= self._changes.get()
                    if len(self.markers) > saved_markers and (stopping or time.monotonic() >= markers_due_s):
                        markers_due_s = time.monotonic() + MARKERS_EVERY_S
                        changes["markers"] = sorted(self.markers, key=lambda marker: marker["time_s"])
                        saved_markers = len(changes["markers"])
                    if changes:
                        writer.update_metadata(**changes)
        except OculetError as error:
            self.error = OculetError(f"the recording stopped: {error}; its rows so far are in {writer.partial_path}")
            self._stop.set()
            self._frames.put(None)

    def _write_video(self, path: Path) -> None:
        """Straight to its own name, in short clusters, so that a video that is cut off still plays."""
        import av

        from oculet.tracking.encoding import Encoder

        if (first := self._frames.get()) is None:
            return
        self.describe({"video": {"file": path.name, "start_s": first.time_s}})
        try:
            options = {"cluster_time_limit": "250", "flush_packets": "1"}
            with av.open(f"file:{path.absolute()}", "w", container_options=options) as container:
                encoder = Encoder(container, {"preset": "superfast", "tune": "zerolatency"})
                for frame in chain([first], iter(self._frames.get, None)):
                    encoder.add(to_rgb(frame.image), frame.time_s)
                encoder.finish()
        except (OSError, av.FFmpegError) as error:
            self.error = OculetError(f"the recording stopped: cannot write {path}: {error}")
            self._stop.set()
