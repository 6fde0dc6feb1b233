"""The targets table: where each target was, and when."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oculet.errors import OculetError
from oculet.files import PathLike, check_input
from oculet.geometry.directions import Floats
from oculet.geometry.screen import Screen
from oculet.tables import read_table

if TYPE_CHECKING:
    import pandas as pd

TargetsLike: TypeAlias = "PathLike | pd.DataFrame | Mapping[str, ArrayLike]"

MAX_TABLE_BYTES = 128 << 20
OFF_SCREEN_SHARE = 0.02
# A program's log of when one target went and the next came can overlap by a display frame or two.
OVERLAP_S = 0.05

_CLOCKS = (("frame",), ("start_s", "end_s"), ("time_s",))
_YES = ("1", "1.0", "true", "yes", "y", "x", "perpendicular")
_NO = ("", "0", "0.0", "false", "no", "n", "nan", "none", "<na>", "na", "n/a")


@dataclass(frozen=True)
class Targets:
    """Rows in order. Each is shown from `start` up to `end`, which count frames or seconds."""

    points_px: Floats
    start: Floats
    end: Floats
    by_frame: bool
    perpendicular: NDArray[np.bool_]


@dataclass(frozen=True)
class _Table:
    name: str
    columns: Mapping[str, NDArray[Any]]
    lines: NDArray[Any] | None = None

    def refuse(self, wrong: NDArray[np.bool_], problem: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
            raise OculetError(f"{self.name}, {place}: {problem}")

    def numbers(self, name: str) -> Floats:
        try:
            column = self.columns[name].astype(np.float64)
        except (TypeError, ValueError) as error:
            raise OculetError(f"{self.name}: {name} holds something that is not a number") from error
        self.refuse(np.isinf(column), f"{name} is infinite")
        return column


def read_targets(targets: TargetsLike, screen: Screen) -> Targets:
    """Check a table against the screen. A row with no position is a time with no target."""
    table = _open(targets)
    clock = next((names for names in _CLOCKS if set(names) <= set(table.columns)), None)
    if clock is None:
        raise OculetError(f"{table.name} needs a column frame, or start_s and end_s, or time_s for a moving target")
    points_px = np.stack([table.numbers("x_px"), table.numbers("y_px")], axis=1)
    shown = np.isfinite(points_px[:, 0]) | np.isfinite(points_px[:, 1])
    if not shown.any():
        raise OculetError(f"{table.name} holds no targets")
    for name in ("x_px", "y_px", *clock):
        table.refuse(shown & np.isnan(table.numbers(name)), f"{name} is missing")
    perpendicular = _marks(table)
    _check_on_screen(table, points_px, perpendicular, screen)

    start = table.numbers(clock[0])
    by_frame = clock == ("frame",)
    if by_frame:
        table.refuse(shown & (start % 1 != 0), "frame is not a whole number")
        end = start + 1
    elif clock == ("time_s",):
        end = _next_times(table, start)
    else:
        end = table.numbers("end_s")
        table.refuse(shown & (end <= start), "end_s is not after start_s")
    rows = np.flatnonzero(shown)[np.argsort(start[shown], kind="stable")]
    moved = (np.diff(points_px[rows], axis=0) != 0).any(axis=1)
    clashes = np.zeros_like(shown)
    clashes[rows[1:]] = moved & (start[rows[1:]] < end[rows[:-1]] - OVERLAP_S) & (clock != ("time_s",))
    table.refuse(clashes, f"another target is shown {'in the same frame' if by_frame else 'at the same time'}")
    return Targets(points_px[rows], start[rows], end[rows], by_frame, perpendicular[rows])


def _open(targets: TargetsLike) -> _Table:
    if isinstance(targets, str | os.PathLike):
        frame = read_table(check_input(targets, MAX_TABLE_BYTES), ("x_px", "y_px"))
        return _Table(str(targets), {str(name): frame[name].to_numpy() for name in frame}, frame.index.to_numpy())
    if not hasattr(targets, "items"):
        raise OculetError("give the targets as a table file, a DataFrame or a dict of columns")
    columns = {str(name).strip().lower(): np.atleast_1d(column) for name, column in targets.items()}
    if missing := [name for name in ("x_px", "y_px") if name not in columns]:
        raise OculetError(f"the targets table has no column named {' or '.join(missing)}")
    if any(column.shape != (columns["x_px"].size,) for column in columns.values()):
        raise OculetError("the columns of the targets table differ in length")
    return _Table("the targets table", columns)


def _marks(table: _Table) -> NDArray[np.bool_]:
    if "perpendicular" not in table.columns:
        return np.zeros(len(table.columns["x_px"]), bool)
    words = np.array([str(cell).strip().lower() for cell in table.columns["perpendicular"].tolist()], object)
    table.refuse(~np.isin(words, _YES + _NO), "perpendicular must be 1, 0 or empty")
    return np.isin(words, _YES)


def _check_on_screen(table: _Table, points_px: Floats, perpendicular: NDArray[np.bool_], screen: Screen) -> None:
    from_centre = np.abs(points_px / (screen.width_px, screen.height_px) - 0.5)
    # The point straight ahead of a tall viewer lies above the screen.
    off_screen = from_centre.max(axis=1) > np.where(perpendicular, 3, 0.5 + OFF_SCREEN_SHARE)
    x_px, y_px = points_px[off_screen.argmax()]
    table.refuse(
        off_screen,
        f"the target at {x_px:g}, {y_px:g} is off a {screen.width_px}x{screen.height_px} screen; "
        "check the screen's size, and count pixels from its top left",
    )
    if 0 < np.nanmax(np.abs(points_px)) <= 1:
        raise OculetError(f"{table.name} seems to give fractions of the screen; x_px and y_px are in pixels")


def _next_times(table: _Table, time_s: Floats) -> Floats:
    """Each row lasts until the next, and the last as long as the others usually do."""
    times_s = np.unique(time_s[np.isfinite(time_s)])
    if len(times_s) < 2:
        raise OculetError(f"{table.name} has only one time_s; give start_s and end_s")
    ends_s = np.append(times_s[1:], times_s[-1] + np.median(np.diff(times_s)))
    return ends_s[np.minimum(np.searchsorted(times_s, time_s), len(times_s) - 1)]
