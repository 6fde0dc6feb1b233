"""Several files that make one result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from oculet.files import PathLike, atomic_path, check_output


@contextmanager
def atomic_paths(paths: Sequence[Path], inputs: Iterable[PathLike | None], *, overwrite: bool) -> Iterator[list[Path]]:
    """Check them all before writing any, and put them in place only when all are written."""
    inputs = list(inputs)
    for path in paths:
        check_output(path, inputs, overwrite=overwrite)
    with ExitStack() as stack:
        yield [stack.enter_context(atomic_path(path, overwrite=True)) for path in paths]
