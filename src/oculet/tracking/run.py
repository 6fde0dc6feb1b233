"""One job under way: its sources, its tracker, and the pictures that it saves."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

from oculet.errors import OculetError
from oculet.files import check_output, explaining
from oculet.progress import with_progress
from oculet.recording import Recording
from oculet.samples.frame import Frame
from oculet.sources import FrameSource, read_frames
from oculet.sources.apart import DecodedApart
from oculet.sources.given import GivenFrames
from oculet.sources.pupil_core import eye_videos
from oculet.tracking.interrupt import until_interrupted
from oculet.tracking.job import Job
from oculet.tracking.kinds import Sink, drawer, make_tracker
from oculet.tracking.masks import check_masks_folder, mask_sink
from oculet.tracking.overlay import overlay_sink
from oculet.tracking.prefetch import prefetch
from oculet.tracking.subject import FRAMES_TO_JUDGE, nothing_found_note, refuse_face_video

# Only a program whose main module can be imported again, as the command line's can, may ask for a process.
DecodeIn = Literal["place", "thread", "process"]

# Starting one takes about a quarter of a second.
_FRAMES_WORTH_A_PROCESS = 3000


class Run:
    """Opening a run checks its source and settings, and writes nothing. Close it when done."""

    def __init__(self, job: Job, *, progress: bool = False, decode_in: DecodeIn = "thread") -> None:
        self._job = job
        self._progress = progress
        self._decode_in = decode_in
        self._stills = bool(job.tracker_options.get("stills"))
        self._statuses: set[str] = set()
        self.path = Path(job.source) if isinstance(job.source, str | os.PathLike) else None
        self.tracker = make_tracker(job.kind, {**job.tracker_options, **({"masks": True} if job.masks else {})})
        self._sources = self._open_sources()
        self.live = any(source.live for source in self._sources.values())
        self.files = [path for source in self._sources.values() for path in source.files]

    def close(self) -> None:
        for source in self._sources.values():
            source.close()

    def check_pictures(self, *, overwrite: bool) -> None:
        """Refuse an overlay or masks that would replace an input, or earlier results unless `overwrite`."""
        job = self._job
        if job.overlay:
            check_output(job.overlay, (*self.files, *job.inputs), overwrite=overwrite)
        if job.masks:
            check_masks_folder(job.masks, self.files, overwrite=overwrite)

    def samples(self) -> Generator[Any, None, None]:
        """Every sample in order; a Pupil Core folder gives all of one camera's, then the other's."""
        with ExitStack() as outputs:
            sinks: list[Sink] | None = None
            for eye, source in self._sources.items():
                self.tracker.reset()
                frames = self._frames(source, outputs)
                # Only once frames have come, so that a bad source leaves earlier pictures as they were.
                sinks = self._open_sinks(outputs) if sinks is None else sinks
                for sample in self._track(frames, eye, sinks):
                    self._statuses.add(sample.status)
                    yield sample

    def metadata(self) -> dict[str, Any]:
        job, description = self._job, self.tracker.describe()
        rule = {"confidence": job.confidence} if job.kind == "pupil" else {}
        notes = [
            note if eye is None else f"eye {eye}: {note}"
            for eye, source in self._sources.items()
            for note in (*source.notes, *(() if self._stills else source.sequence_notes))
        ]
        return {
            **description,
            "settings": {**description["settings"], **rule},
            "source": next(iter(self._sources.values())).describe(),
            "notes": notes + nothing_found_note(job.kind, self._statuses),
            **({"masks": str(job.masks.absolute())} if job.masks else {}),
        }

    def recording(self) -> Recording:
        with closing(self.samples()) as samples:
            recording = Recording.from_samples(self._job.kind, samples)
        return self.judged(recording.with_metadata(**self.metadata()))

    def judged(self, recording: Recording) -> Recording:
        """The paper's rule needs the whole recording, so it comes last."""
        if self._job.confidence != "paper":
            return recording
        from oculet.pupil.confidence import apply_paper_rule

        return apply_paper_rule(recording)

    def _open_sources(self) -> dict[int | None, FrameSource]:
        """Keyed by eye number where each eye has its own camera."""
        job = self._job
        if not isinstance(job.source, str | os.PathLike | int):
            if isinstance(job.source, FrameSource) and not job.fps:
                return {None: job.source}
            return {None: GivenFrames(job.source, fps=job.fps, grey=job.kind == "pupil")}
        eyes: list[int | None] = [None]
        with explaining("read", str(job.source)):
            if self.path and self.path.is_dir() and len(cameras := eye_videos(self.path)) > 1:
                if job.kind != "pupil" or job.tracker_options.get("roi") or job.tracker_options.get("eyes", 1) != 1:
                    raise OculetError(f"{self.path} holds two eye cameras; for these settings, name one eye's video")
                eyes = list(cameras)
        open_source = partial(read_frames, job.source, fps=job.fps, grey=job.kind == "pupil")
        sources = {eye: open_source(eye=eye) for eye in eyes}
        for eye, source in sources.items():
            if self._decode_in == "process" and (source.count or 0) >= _FRAMES_WORTH_A_PROCESS:
                source.close()
                sources[eye] = DecodedApart(partial(open_source, eye=eye))
        return sources

    def _frames(self, source: FrameSource, cleanup: ExitStack) -> Iterator[Frame]:
        frames: Iterator[Frame] = source
        if source.live:
            frames = cleanup.enter_context(closing(until_interrupted(source)))
        elif self._decode_in != "place" and source.files and not isinstance(source, DecodedApart):
            frames = cleanup.enter_context(closing(prefetch(source)))
        first = list(islice(frames, FRAMES_TO_JUDGE))
        options = self._job.tracker_options
        if self._job.kind == "pupil" and options.get("roi") is None and options.get("eyes", 1) == 1:
            refuse_face_video(first, source.name)
        shown = with_progress(chain(first, frames), Path(source.name).name, source.count, show=self._progress)
        return cleanup.enter_context(closing(shown))

    def _open_sinks(self, outputs: ExitStack) -> list[Sink]:
        job = self._job
        sinks = [outputs.enter_context(overlay_sink(job.overlay, drawer(job.kind)))] if job.overlay else []
        return [*sinks, mask_sink(job.masks)] if job.masks else sinks

    def _track(self, frames: Iterable[Frame], eye: int | None, sinks: list[Sink]) -> Iterator[Any]:
        waiting: deque[Frame] = deque()

        def remembered() -> Iterator[Frame]:
            for frame in frames:
                waiting.append(frame)
                yield frame

        samples = self.tracker.track(remembered() if sinks else frames)
        if eye is not None:
            samples = (sample._replace(eye=eye) for sample in samples)
        if not sinks:
            yield from samples
            return
        for _, group in groupby(samples, attrgetter("frame")):
            frame, of_frame = waiting.popleft(), list(group)
            for sink in sinks:
                sink(frame, of_frame)
            yield from of_frame
