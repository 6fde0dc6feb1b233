"""The Recording value."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.recording import storage
from oculet.recording.columns import BY_KIND, COMMON, Columns, as_column, collect

if TYPE_CHECKING:
    import pandas as pd


class Recording:
    """One row per frame (and eye), as read-only columns: `recording["x_px"]` is a NumPy array.

    `kind` is "pupil" or "gaze". `metadata` holds the settings, model hashes, source, notes and markers.
    Methods that change something return a new recording.
    """

    def __init__(self, kind: str, columns: Mapping[str, ArrayLike], metadata: Mapping[str, Any] | None = None) -> None:
        if kind not in BY_KIND:
            raise OculetError(f"a recording's kind is pupil or gaze, not {kind!r}")
        self.kind = kind
        self.metadata: dict[str, Any] = dict(metadata or {})
        self.columns: Columns = {name: as_column(values).view() for name, values in columns.items()}
        if missing := [name for name in COMMON if name not in self.columns]:
            raise OculetError(f"a recording needs a column named {missing[0]}")
        for name, column in self.columns.items():
            if column.shape != (self.columns["frame"].size,):
                raise OculetError(f"the column {name} does not have one value for each row")
            column.flags.writeable = False

    @classmethod
    def from_samples(
        cls, kind: str, samples: Iterable[NamedTuple], metadata: Mapping[str, Any] | None = None
    ) -> "Recording":
        return cls(kind, collect(kind, samples), metadata)

    @classmethod
    def load(cls, path: PathLike) -> "Recording":
        return cls(*storage.fetch(path))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the CSV file `path` and its sidecar. A different file of that name is kept unless `overwrite`."""
        storage.store(path, self.kind, self.columns, self.metadata, overwrite=overwrite)

    def files(self, path: PathLike) -> list[Path]:
        """What no output made from the recording at `path` may replace: its table, its sidecar and its footage."""
        source = self.metadata.get("source", {}).get("path")
        return [Path(path), storage.sidecar_path(path), *([Path(source)] if isinstance(source, str) else [])]

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns, copy=True)

    def with_columns(self, **columns: ArrayLike) -> "Recording":
        return Recording(self.kind, {**self.columns, **columns}, self.metadata)

    def with_metadata(self, **metadata: Any) -> "Recording":
        return Recording(self.kind, self.columns, {**self.metadata, **metadata})

    def select(self, rows: NDArray[Any] | slice) -> "Recording":
        """The rows picked by a boolean mask, row numbers or a slice."""
        return Recording(self.kind, {name: column[rows] for name, column in self.columns.items()}, self.metadata)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.columns:
            raise OculetError(f"this {self.kind} recording has no column named {name}")
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(self.columns["frame"])

    def __repr__(self) -> str:
        return f"<{self.kind} Recording: {len(self)} rows, {int((self['status'] == 'ok').sum())} ok>"
