"""CSV in which a missing value is empty and text stays text."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
from numpy.typing import NDArray

from oculet.files import PathLike, atomic_path

if TYPE_CHECKING:
    import pandas as pd

# Spreadsheets run a cell that starts like this, unless an apostrophe comes first.
FORMULA_START = r"'*\s*[=+\-@\t\r]"

_CHUNK_ROWS = 20_000


def _text_cell(value: Any) -> str:
    text = "" if value is None or (isinstance(value, float) and np.isnan(value)) else str(value)
    if re.match(FORMULA_START, text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _cells(name: str, column: NDArray[Any]) -> list[str]:
    if column.dtype.kind in "iub":
        return list(map(str, column.astype(np.int64).tolist()))
    values = column.tolist()
    if column.dtype.kind != "f":
        return list(map({value: _text_cell(value) for value in set(values)}.__getitem__, values))
    # Times keep every digit, since a clock may count from long ago. Seven digits exceed any measurement's.
    cells = list(map(repr if re.search(r"(?<!_per)_s$|timestamp$", name) else "%.7g".__mod__, values))
    for row in np.flatnonzero(~np.isfinite(column)).tolist():
        cells[row] = ""
    return cells


def csv_header(names: Iterable[str]) -> str:
    return ",".join(map(_text_cell, names)) + "\n"


def csv_rows(columns: Mapping[str, NDArray[Any]]) -> str:
    """Formatted a column at a time, which is several times faster than pandas and does without its import."""
    rows = list(map(",".join, zip(*(_cells(name, column) for name, column in columns.items()), strict=True)))
    return "\n".join([*rows, ""])


def write_csv(file: TextIO, columns: Mapping[str, NDArray[Any]]) -> None:
    file.write(csv_header(columns))
    for start in range(0, max(map(len, columns.values()), default=0), _CHUNK_ROWS):
        file.write(csv_rows({name: column[start : start + _CHUNK_ROWS] for name, column in columns.items()}))


def write_table(path: PathLike, table: "Mapping[str, Any] | pd.DataFrame", *, overwrite: bool = False) -> None:
    """Write named columns, or a DataFrame, atomically."""
    columns = {str(name): np.asarray(column) for name, column in table.items()}
    with (
        atomic_path(path, overwrite=overwrite) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        write_csv(file, columns)
