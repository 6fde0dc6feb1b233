"""Numbers as spreadsheets spell them: decimal commas, digit groups and marks for a missing value."""

import re

import pandas as pd

from oculet.errors import OculetError

MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "<na>")

# 1,234 and 1.234 are a little over one in some countries, and over a thousand in others.
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_GROUP_MARKS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"


def _spelling(decimal: str) -> str:
    group = re.escape("," if decimal == "." else ".")
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}{_GROUP_MARKS}]\d{{3}})+|\d+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


def parse_numbers(cells: pd.DataFrame, required: set[str], separator: str, where: str) -> dict[str, pd.Series]:
    """The columns of text cells that hold numbers. Each of `required` must; the index holds line numbers.

    One decimal mark holds for the whole table, so any cell that shows it settles the ambiguous ones.
    """
    columns: dict[str, pd.Series] = {}
    proofs: dict[str, str] = {}
    doubts: dict[str, str] = {}
    for name in map(str, cells.columns):
        column = cells[name].str.strip().str.replace("\N{MINUS SIGN}", "-", regex=False)
        column = column[~column.str.lower().isin(MISSING)]
        fits = {mark: column.str.fullmatch(_spelling(mark)) for mark in ".,"}
        wrong = ~(fits["."] | fits[","])
        if wrong.any():
            if name in required:
                raise OculetError(f"{where}, {_first(column, wrong, name)} is not a number")
            continue
        columns[name] = column
        ambiguous = column.str.fullmatch(_AMBIGUOUS)
        for mark, other in (".,", ",."):
            if (proof := fits[mark] & ~fits[other]).any():
                proofs.setdefault(mark, _first(column, proof, name))
            if (doubt := ambiguous & column.str.contains(mark, regex=False)).any():
                doubts.setdefault(mark, _first(column, doubt, name))
    if len(proofs) == 2:
        raise OculetError(f"{where} mixes decimal points ({proofs['.']}) and decimal commas ({proofs[',']})")
    unsettled = doubts.get(",") or (separator == ";" and doubts.get("."))
    if unsettled and not proofs:
        raise OculetError(f"{where}, {unsettled} could be a decimal or thousands; save without digit grouping")
    decimal = next(iter(proofs), ".")
    return {
        name: pd.to_numeric(
            column.str.replace(rf"[^\d{decimal}eE+-]", "", regex=True).str.replace(",", ".", regex=False)
        ).reindex(cells.index)
        for name, column in columns.items()
    }


def _first(column: pd.Series, chosen: pd.Series, name: str) -> str:
    return f"line {chosen.idxmax()}: {name} {column[chosen].iloc[0][:40]!r}"
