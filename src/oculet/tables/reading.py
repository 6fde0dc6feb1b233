"""Tables that may have been through a spreadsheet."""

import csv
import re
import warnings
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from oculet.errors import OculetError
from oculet.files import PathLike, check_input, explaining
from oculet.tables.writing import FORMULA_START

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 4 << 30
MAX_ROWS = 40_000_000
MAX_COLUMNS = 256
MAX_LINE_BYTES = 1 << 16
MAX_TITLE_LINES = 100

_SEPARATORS = ",;\t| "
_NUMERIC_NAME = re.compile(r"frame|confidence|faces|.*_(px|px2|s|ms|mm|deg|openness)")


class _Header(NamedTuple):
    line: int
    offset_bytes: int
    separator: str
    names: list[str]


def read_table(
    path: PathLike, required: Collection[str], *, text: Collection[str] = (), whole_lines_only: bool = False
) -> "pd.DataFrame":
    """Read a UTF-8 table whose header holds the `required` columns. The index gives each row's line number.

    Names come back in lower case with underscores. The `text` columns stay text, empty where missing. Columns named
    with a unit must hold numbers, and any other column is numeric if it can be. `whole_lines_only` leaves out a
    last line that a writer did not finish.
    """
    import pandas as pd

    from oculet.tables.numbers import parse_numbers

    path = check_input(path, MAX_TABLE_BYTES)
    try:
        with explaining("read", path), warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            header = _find_header(path, required)
            rows = _count_rows(path, header, whole_lines_only)
            words = [name for name in header.names if name in text]
            others = [name for name in header.names if name not in text]
            table = _read_plain(path, header, rows, words, others)
            if table is None:
                table = _read_cells(path, header, rows, dtype=str, keep_default_na=False).fillna("")
                table = table[table.apply(lambda column: column.str.strip() != "").any(axis=1)]
                numeric = {name for name in others if _NUMERIC_NAME.fullmatch(name)}
                numbers = parse_numbers(table[others], numeric, header.separator, str(path))
                words += [name for name in others if name not in numbers]
                table = table.assign(**numbers)
    except UnicodeError as error:
        raise OculetError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (ValueError, csv.Error, pd.errors.ParserWarning) as error:
        raise OculetError(
            f"{path} has rows that do not fit its header, as an unquoted decimal comma or a lone quote would cause"
        ) from error
    for name in words:
        column = table[name].astype("category")
        plain = {cell: _plain_text(cell) for cell in column.cat.categories}
        table[name] = column.map(plain).astype(object).fillna("")
    unnamed = [name for name in header.names if name.startswith("#")]
    for name in unnamed:
        if (filled := table[name].notna() & (table[name] != "")).any() and name == header.names[-1]:
            raise OculetError(f"{path}, line {filled.idxmax()}: more values than the header has names")
    return table.drop(columns=unnamed)


def _plain_text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and re.match(FORMULA_START, cell[1:]) else cell


def _find_header(path: Path, required: Collection[str]) -> _Header:
    with path.open("rb") as file:
        lines = file.read(MAX_LINE_BYTES * 4).splitlines(keepends=True)
    best: set[str] = set()
    offset_bytes = 0
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        offset_bytes += len(line)
        for separator in _SEPARATORS:
            cells = next(
                csv.reader([line.decode("utf-8-sig").strip("\r\n")], delimiter=separator, skipinitialspace=True), []
            )
            names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            if set(required) <= set(names):
                if len(names) > MAX_COLUMNS:
                    raise OculetError(f"{path} has more than the limit of {MAX_COLUMNS} columns")
                if twice := [name for name in names if name and names.count(name) > 1]:
                    raise OculetError(f"{path} has two columns named {twice[0]}")
                return _Header(number, offset_bytes, separator, [name or f"#{i}" for i, name in enumerate(names)])
            best = max(best, set(required) & set(names), key=len)
    raise OculetError(f"{path} has no column named {', '.join(name for name in required if name not in best)}")


def _count_rows(path: Path, header: _Header, whole_lines_only: bool) -> int | None:
    """Check the limits in one quick pass. Gives the number of rows to read, or None for all."""
    ends = 0
    with path.open("rb") as file:
        file.seek(header.offset_bytes)
        while block := file.read(MAX_LINE_BYTES):
            found = block.count(b"\n") or block.count(b"\r")
            ends += found
            if not found and len(block) == MAX_LINE_BYTES:
                raise OculetError(f"{path} has a line longer than the limit of {MAX_LINE_BYTES >> 10} kB")
            if ends > MAX_ROWS:
                raise OculetError(f"{path} has more than the limit of {MAX_ROWS:,} rows")
    return ends if whole_lines_only else None


def _read_plain(
    path: Path, header: _Header, rows: int | None, words: list[str], others: list[str]
) -> "pd.DataFrame | None":
    """The quick way, for a file whose numbers are all spelled as programs spell them."""
    import pandas as pd

    if header.separator == ";":
        return None
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        missing = {name: [""] for name in header.names}
        table = _read_cells(
            path, header, rows, dtype=dict.fromkeys(words, str), keep_default_na=False, na_values=missing
        )
    if any(table[name].dtype.kind not in "if" or table[name].abs().max() == float("inf") for name in others):
        return None
    return table.dropna(how="all")


def _read_cells(path: Path, header: _Header, rows: int | None, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    with path.open("rb") as file:
        file.seek(header.offset_bytes)
        table: pd.DataFrame = pd.read_csv(
            file,
            sep=header.separator,
            names=header.names,
            nrows=rows,
            index_col=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            **options,
        )
    table.index = pd.RangeIndex(header.line + 1, header.line + 1 + len(table))
    return table
