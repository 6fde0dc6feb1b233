"""A recording written as it grows, so that a kill or a full disk keeps what was finished."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple, Self

from oculet.errors import OculetError
from oculet.files import PathLike, atomic_path, check_output, explaining
from oculet.recording.columns import Columns, column_names, empty_columns, to_columns
from oculet.recording.storage import sidecar_path, sidecar_text
from oculet.tables import csv_header, csv_rows, write_table

FLUSH_EVERY_S = 0.25


def partial_path(path: PathLike) -> Path:
    """`eye.csv` is `eye.partial.csv` until it is finished."""
    path = Path(path)
    return path.with_name(f"{path.stem}.partial{path.suffix}")


class RecordingWriter:
    """Appends samples to the partial file, which `Recording.load` opens at any moment; `finish` renames it.

    As a context manager it finishes if the block ends well, and otherwise leaves the partial file.
    The first sample decides the columns. One thread at a time may use it.
    """

    def __init__(self, path: PathLike, kind: str, metadata: Mapping[str, Any], *, overwrite: bool = False) -> None:
        self.path = check_output(path, overwrite=overwrite)
        self.partial_path = check_output(partial_path(path), overwrite=overwrite)
        self.rows = 0
        self._ended = False
        self._kind = kind
        self._metadata = dict(metadata)
        self._names: list[str] = []
        self._pending: list[NamedTuple] = []
        self._flushed_s = float("-inf")
        self.update_metadata()
        with explaining("write", self.partial_path):
            self._file = self.partial_path.open("w", encoding="utf-8", errors="backslashreplace", newline="")

    def append(self, sample: NamedTuple) -> None:
        self._pending.append(sample)
        if time.monotonic() - self._flushed_s > FLUSH_EVERY_S:
            self.flush()

    def update_metadata(self, **metadata: Any) -> None:
        """Add to the sidecar, on disk at once."""
        self._metadata |= metadata
        self._write_sidecar(self.partial_path, {**self._metadata, "partial": True})

    def flush(self) -> None:
        self._flushed_s = time.monotonic()
        samples, self._pending = self._pending, []
        if not samples:
            return
        header = ""
        if not self._names:
            self._names = column_names(samples[0])
            header = csv_header(self._names)
        self._write(header + csv_rows(to_columns(samples, samples[0]._fields, self._names)))
        self.rows += len(samples)

    def rewrite(self, columns: Columns) -> None:
        """Replace every row, for a rule that needs the whole recording. Only `finish` may follow."""
        self.flush()
        self._file.close()
        write_table(self.partial_path, columns, overwrite=True)

    def finish(self, **metadata: Any) -> None:
        """Give the recording its name, with any last metadata."""
        if self._ended:
            return
        self.flush()
        if not self._names:
            self._write(csv_header(empty_columns(self._kind)))
        self._file.close()
        with explaining("write", self.path):
            # In this order, a table is never left beside another run's sidecar.
            self.path.unlink(missing_ok=True)
            self._write_sidecar(self.path, self._metadata | metadata)
            self.partial_path.replace(self.path)
            sidecar_path(self.partial_path).unlink()
        self._ended = True

    def abandon(self) -> None:
        """Keep the rows so far in the partial file; with none, leave nothing behind."""
        if self._ended:
            return
        self._ended = True
        with suppress(OculetError):
            self.flush()
        with suppress(OSError):
            self._file.close()
        if not self._names:
            self.partial_path.unlink(missing_ok=True)
            sidecar_path(self.partial_path).unlink(missing_ok=True)

    def _write(self, text: str) -> None:
        with explaining("write", self.partial_path):
            self._file.write(text)
            self._file.flush()

    def _write_sidecar(self, path: Path, metadata: Mapping[str, Any]) -> None:
        with atomic_path(sidecar_path(path), overwrite=True) as temporary:
            temporary.write_text(sidecar_text(self._kind, metadata), encoding="utf-8")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        try:
            if error is None:
                self.finish()
        finally:
            self.abandon()
