"""What columns a recording has, and samples turned into them."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]

COMMON = ("frame", "time_s", "status", "confidence")
BY_KIND = {
    "pupil": ("x_px", "y_px", "major_px", "minor_px", "angle_deg", "area_px2"),
    "gaze": ("pitch_deg", "yaw_deg", "eye_x_mm", "eye_y_mm", "eye_z_mm"),
}
TEXT = ("status", "file")
WHOLE_NUMBERS = ("frame", "faces", "eye")

_CHUNK_SAMPLES = 4096


def as_column(values: Any) -> NDArray[Any]:
    """Text is held as objects, so that a million equal statuses share one string."""
    if isinstance(values, tuple | list) and values and isinstance(values[0], str):
        return np.array(values, dtype=object)
    column = np.asarray(values)
    return column.astype(object) if column.dtype.kind == "U" else column


def empty_columns(kind: str) -> Columns:
    types = {"frame": np.int64, "status": object}
    return {name: np.empty(0, types.get(name, np.float64)) for name in COMMON + BY_KIND[kind]}


def column_names(sample: NamedTuple) -> list[str]:
    """Every field but `detail` and those that are None."""
    return [name for name, value in sample._asdict().items() if name != "detail" and value is not None]


def to_columns(rows: Sequence[Sequence[Any]], fields: Sequence[str], names: Sequence[str]) -> Columns:
    """The columns `names` from rows that hold `fields`."""
    columns = {}
    for name, values in zip(fields, zip(*rows, strict=True), strict=False):
        if name in names:
            numeric = not isinstance(values[0], str) and name not in TEXT + WHOLE_NUMBERS
            columns[name] = np.array(values, np.float64) if numeric else as_column(values)
    return columns


def collect(kind: str, samples: Iterable[NamedTuple]) -> Columns:
    """Gather a chunk at a time, so that memory grows by the table alone."""
    samples = iter(samples)
    chunks: list[Columns] = []
    while chunk := [_without_detail(sample) for sample in islice(samples, _CHUNK_SAMPLES)]:
        chunks.append(to_columns(chunk, chunk[0]._fields, list(chunks[0]) if chunks else column_names(chunk[0])))
    if not chunks:
        return empty_columns(kind)
    return {name: np.concatenate([columns.pop(name) for columns in chunks]) for name in list(chunks[0])}


def _without_detail(sample: NamedTuple) -> NamedTuple:
    return sample if getattr(sample, "detail", None) is None else sample._replace(detail=None)
