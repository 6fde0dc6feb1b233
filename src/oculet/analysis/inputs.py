"""The small tables that users bring to an analysis."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from oculet.analysis.series import Floats
from oculet.errors import OculetError
from oculet.tables import read_table

if TYPE_CHECKING:
    import pandas as pd

_TOTALS = ("total", "totals", "sum", "grand total")


def user_table(
    source: Any, what: str, required: Sequence[str], text: Sequence[str], max_rows: int
) -> tuple["pd.DataFrame", str]:
    """A file, or anything that makes a DataFrame. Also gives the words that go before a row's number in a message."""
    import pandas as pd

    if isinstance(source, str | os.PathLike):
        what = os.fspath(source)
        table, where = read_table(source, required, text=text), f"{what}, line"
        for name in set(text) & set(table.columns):
            table[name] = table[name].astype(object).map(lambda cell: " ".join(cell.split()))
        if _ends_with_total(table, text):
            table = table.iloc[:-1]
    else:
        table, where = pd.DataFrame(source).reset_index(drop=True), f"{what}, row"
        table.index += 1
        if missing := [name for name in required if name not in table]:
            raise OculetError(f"{what} have no column named {missing[0]}")
        for name in set(text) & set(table.columns):
            table[name] = table[name].astype(object).fillna("").map(str)
    if len(table) > max_rows:
        raise OculetError(f"{what}: more than the limit of {max_rows:,} rows")
    return table, where


def _ends_with_total(table: "pd.DataFrame", text: Sequence[str]) -> bool:
    """A spreadsheet's row of sums, told from a thing that happens to be called Total by its numbers."""
    values = table.select_dtypes("number").to_numpy(np.float64)
    named = len(table) > 2 and any(table[name].iloc[-1].lower() in _TOTALS for name in text if name in table)
    return named and bool((np.isclose(values[-1], np.nansum(values[:-1], axis=0)) & (values[-1] != 0)).any())


def numbers(table: "pd.DataFrame", name: str, where: str, default: float | None = None) -> Floats:
    """A column in which every row has a number, unless there is a `default`."""
    import pandas as pd

    cells = table[name] if name in table else pd.Series(np.nan, table.index)
    values = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    blank = cells.isna().to_numpy() & (default is not None)
    if (wrong := ~np.isfinite(values) & ~blank).any():
        raise OculetError(f"{where} {table.index[int(np.argmax(wrong))]}: {name} needs a number")
    return values if default is None else np.where(blank, default, values)
