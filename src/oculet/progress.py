"""Progress bars, shown only on a terminal."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def progress_bar(label: str, total: float | None, *, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by so many units."""
    if not (show and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def with_progress(
    items: Iterable[Item], label: str, total: float | None, *, show: bool = True
) -> Generator[Item, None, None]:
    with progress_bar(label, total, show=show) as advance:
        for item in items:
            yield item
            advance(1)
