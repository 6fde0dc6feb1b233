"""The stored form of a recording: a CSV file and a JSON sidecar."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from oculet.errors import OculetError
from oculet.files import PathLike, atomic_path, read_versioned, versioned_text
from oculet.recording.columns import BY_KIND, COMMON, TEXT, WHOLE_NUMBERS, Columns, as_column
from oculet.tables import read_table, write_table

FORMAT_VERSION = 1

_SECTIONS = {"settings": dict, "models": dict, "source": dict, "markers": list, "notes": list}


def sidecar_path(path: PathLike) -> Path:
    """`eye.csv` has its metadata in `eye.csv.json`, a name that no calibration is likely to have."""
    return Path(f"{path}.json")


def sidecar_text(kind: str, metadata: Mapping[str, Any]) -> str:
    return versioned_text("recording", FORMAT_VERSION, {"kind": kind, **metadata})


def read_metadata(path: PathLike) -> dict[str, Any]:
    """The sidecar of the recording at `path`; empty if the table has travelled without it."""
    sidecar = sidecar_path(path)
    if not sidecar.exists():
        return {}
    metadata = read_versioned(sidecar, "recording", FORMAT_VERSION)
    for name, section_type in _SECTIONS.items():
        if not isinstance(metadata.get(name, section_type()), section_type):
            raise OculetError(f"{sidecar} is damaged: its {name} is not a {section_type.__name__}")
    return {name: value for name, value in metadata.items() if name not in ("format", "format_version", "kind")}


def store(path: PathLike, kind: str, columns: Columns, metadata: Mapping[str, Any], *, overwrite: bool) -> None:
    text = sidecar_text(kind, metadata)
    sidecar = sidecar_path(path)
    earlier = Path(path).exists() and sidecar.is_file()
    if earlier and not overwrite and sidecar.read_text(encoding="utf-8", errors="replace") != text:
        raise OculetError(f"{path} already exists; choose another name, or pass overwrite=True")
    with atomic_path(sidecar, overwrite=True) as temporary:
        temporary.write_text(text, encoding="utf-8")
        write_table(path, columns, overwrite=overwrite)


def fetch(path: PathLike) -> tuple[str, Columns, dict[str, Any]]:
    metadata = read_metadata(path)
    table = read_table(path, COMMON, text=TEXT, whole_lines_only=bool(metadata.get("partial")))
    kind = max(BY_KIND, key=lambda kind: len(set(BY_KIND[kind]) & set(table.columns)))
    if missing := [name for name in BY_KIND[kind] if name not in table.columns]:
        raise OculetError(f"{path} is not a whole recording: it has no column named {missing[0]}")
    if (blank := table["frame"].isna() | (table["status"] == "")).any():
        raise OculetError(f"{path}, line {blank.idxmax()}: every row needs a frame and a status")
    if (fractional := table["frame"] % 1 != 0).any():
        raise OculetError(f"{path}, line {fractional.idxmax()}: frame is not a whole number")
    table["status"] = table["status"].map({word: "_".join(word.lower().split()) for word in table["status"].unique()})
    columns = {}
    for name in map(str, table.columns):
        column = as_column(table[name].to_numpy())
        if column.dtype.kind in "if":
            whole = name in WHOLE_NUMBERS and bool((np.abs(column) < 2**53).all())
            column = column.astype(np.int64 if whole else np.float64, copy=False)
        columns[name] = column
    return kind, columns, metadata
