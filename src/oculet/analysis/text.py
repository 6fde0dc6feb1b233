"""Long tables of numbers as text, with fixed decimals. NumPy spells them several times faster than `%` does."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError

_CHUNK_ROWS = 1 << 14
_LARGEST_DIGITS = 18


class Field(NamedTuple):
    values: NDArray[Any]
    decimals: int


def write_csv(path: Path, columns: Mapping[str, Field | str]) -> None:
    with path.open("wb") as file:
        file.write(f"{','.join(columns)}\n".encode())
        file.writelines(chunk for _, chunk in text_chunks(list(columns.values()), ",", ""))


def text_chunks(fields: Sequence[Field | str], separator: str, missing: str) -> Iterator[tuple[int, bytes]]:
    """The first row's number and the lines, a chunk at a time. A string is the same cell in every row."""
    size = next(field.values.size for field in fields if isinstance(field, Field))
    ends = [separator] * (len(fields) - 1) + ["\n"]
    for start in range(0, size, _CHUNK_ROWS):
        rows = min(_CHUNK_ROWS, size - start)
        blocks = []
        for field, end in zip(fields, ends, strict=True):
            if isinstance(field, Field):
                blocks.append(_digits(field.values[start : start + rows], field.decimals, missing))
            constant = _codes(end if isinstance(field, Field) else field + end)
            blocks.append(np.broadcast_to(constant[:, None], (constant.size, rows)))
        yield start, np.concatenate(blocks).T.tobytes().translate(None, b"\0")


def _digits(values: NDArray[Any], decimals: int, missing: str) -> NDArray[np.uint8]:
    """A row for each place in the number and a column for each value. Zero bytes pad the unused places."""
    present = np.isfinite(values)
    largest = np.abs(values[present]).max(initial=0)
    if largest >= 10.0 ** (_LARGEST_DIGITS - decimals):
        raise OculetError(f"the recording holds {largest:g}, which is too large to be a measurement")
    left = np.rint(np.abs(np.where(present, values, 0)) * 10.0**decimals).astype(np.uint64)
    places = max(len(str(left.max())), decimals + 1)
    left = left.astype(np.uint32) if places < 10 else left
    cells = np.zeros((max(places + 2, len(missing)), values.size), np.uint8)
    cells[0] = ((values < 0) & (left > 0)) * ord("-")
    for place in range(places):
        higher = left // 10
        digit = (left - higher * 10).astype(np.uint8) + ord("0")
        cells[places + 1 - place - (place >= decimals)] = digit if place <= decimals else digit * (left > 0)
        left = higher
    if decimals:
        cells[places + 1 - decimals] = ord(".")
    cells[:, ~present] = np.pad(_codes(missing), (0, len(cells) - len(missing)))[:, None]
    return cells


def _codes(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode("ascii"), np.uint8)
