"""A job written to a recording file as it runs, or skipped if that file already holds its result."""

import hashlib
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from oculet.errors import OculetError
from oculet.files import check_output, explaining, json_text, sha256
from oculet.recording import Recording, RecordingWriter, sidecar_path
from oculet.recording.storage import read_metadata
from oculet.recording.writer import partial_path
from oculet.tracking.job import Job
from oculet.tracking.run import DecodeIn, Run
from oculet.version import __version__


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with a message that says what was kept."""


@dataclass(frozen=True)
class Outcome:
    output: Path
    rows: int = 0
    ok_rows: int = 0
    notes: tuple[str, ...] = ()
    skipped: bool = False
    error: str | None = None


def track_to_file(job: Job, output: Path, *, progress: bool = False, decode_in: DecodeIn = "thread") -> Outcome:
    with closing(Run(job, progress=progress, decode_in=decode_in)) as run:
        fingerprint = _fingerprint(job, run)
        same = _holds(output, fingerprint) and not job.overwrite
        if same and all(path is None or path.exists() for path in (output, job.overlay, job.masks)):
            return Outcome(output, skipped=True)
        unfinished = partial_path(output)
        resumed = _holds(unfinished, fingerprint)
        inputs = (*run.files, *job.inputs)
        if output.suffix.lower() != ".csv" and output.suffix:
            raise OculetError(f"{output} must end in .csv")
        if job.masks and job.masks.resolve() == output.resolve():
            raise OculetError(f"{output} cannot be both the table and the masks' folder")
        check_output(output, inputs, overwrite=job.overwrite or same)
        check_output(sidecar_path(output), inputs, overwrite=True)
        check_output(unfinished, inputs, overwrite=job.overwrite or resumed)
        run.check_pictures(overwrite=job.overwrite or same or resumed)
        return _write(job, run, output, fingerprint)


def _write(job: Job, run: Run, output: Path, fingerprint: str | None) -> Outcome:
    ok_rows = 0
    with closing(run.samples()) as samples:
        first = list(islice(samples, 1))
        with RecordingWriter(output, job.kind, {**run.metadata(), "job": fingerprint}, overwrite=True) as writer:
            try:
                for sample in chain(first, samples):
                    writer.append(sample)
                    ok_rows += sample.status == "ok"
            except KeyboardInterrupt:
                raise Interrupted(f"interrupted; the rows so far are in {writer.partial_path}") from None
            except OculetError as error:
                raise OculetError(f"{error}; the rows so far are in {writer.partial_path}") from error
            metadata = run.metadata()
            if job.confidence == "paper":
                writer.flush()
                judged = run.judged(Recording.load(writer.partial_path))
                writer.rewrite(judged.columns)
                ok_rows = int((judged["status"] == "ok").sum())
            writer.finish(**metadata)
    return Outcome(output, writer.rows, ok_rows, tuple(metadata["notes"]))


def _holds(path: Path, fingerprint: str | None) -> bool:
    with suppress(OculetError):
        return fingerprint is not None and read_metadata(path).get("job") == fingerprint
    return False


def _fingerprint(job: Job, run: Run) -> str | None:
    """Everything that decides the result. A camera has none, since it never gives the same frames twice."""
    if run.live or run.path is None:
        return None
    with explaining("read", run.path):
        stats = [(path.name, path.stat()) for path in run.files if path.exists()]
    content = {
        "oculet": __version__,
        "tracker": run.tracker.describe(),
        "inputs": [sha256(path) for path in job.inputs],
        "source": [run.path.resolve(), [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]],
        "job": [job.fps, job.confidence, *(path and path.resolve() for path in (job.masks, job.overlay))],
    }
    return hashlib.sha256(json_text(content).encode()).hexdigest()
