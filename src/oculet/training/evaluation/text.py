"""Tables of figures, as Markdown that also reads well in a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any


def cell(value: Any) -> str:
    """A pair is shown as `first (second)`."""
    if isinstance(value, tuple | list):
        return f"{cell(value[0])} ({cell(value[1])})"
    if isinstance(value, str):
        return "".join(letter if letter.isprintable() else "?" for letter in value).replace("|", r"\|")
    return "-" if value is None else f"{value:g}"


def table_text(rows: Sequence[Mapping[str, Any]]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [list(map(cell, names)), *([cell(row.get(name)) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
