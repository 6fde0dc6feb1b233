"""Many recordings: finding them, giving each its own output name, and working through them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from oculet.errors import OculetError
from oculet.files import PathLike, explaining
from oculet.progress import with_progress
from oculet.recording import sidecar_path

Result = TypeVar("Result")

# A worker takes a second or two to import its libraries.
_LEAST_PER_WORKER = 4


class Member(NamedTuple):
    path: Path
    name: Path
    """Its place in the study's tree, without a suffix; unique, even where letter case does not count."""


def find_recordings(paths: Iterable[PathLike]) -> list[Member]:
    """The files named, and the recordings in and under the folders named."""
    found: dict[Path, Path] = {}
    roots = []
    for path in map(Path, paths):
        roots.append(os.path.abspath(path if path.is_dir() else path.parent))  # noqa: PTH100 (links keep their names)
        inside = sorted(filter(_is_recording, _tables(path))) if path.is_dir() else [path]
        if not inside:
            raise OculetError(f"{path} holds no recordings, such as oculet pupil and oculet gaze write")
        for file in inside:
            found.setdefault(file.resolve(), file)
    if not found:
        raise OculetError("no recording was named")
    root = os.path.commonpath(roots)
    names = {file: Path(os.path.relpath(file, root)) for file in found.values()}
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    stems["index"] += 1
    taken = set(stems)
    members = []
    for file, name in names.items():
        own = name.with_suffix("")
        if stems[str(own).casefold()] > 1:
            own = name
            while str(own).casefold() in taken:
                own = own.with_name(f"{own.name}_")
            taken.add(str(own).casefold())
        members.append(Member(file, own))
    return members


def work_through(
    work: Callable[[Member], Result], members: Sequence[Member], label: str, workers: int = 1
) -> Iterator[Result | OculetError]:
    """Each member's result, in order, or why it has none. A bad recording does not stop the rest."""
    attempt = partial(_attempt, work)
    if (workers := min(workers, len(members) // _LEAST_PER_WORKER)) < 2:
        yield from with_progress(map(attempt, members), label, len(members))
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield from with_progress(pool.map(attempt, members), label, len(members))
    except BrokenProcessPool as error:
        raise OculetError("a worker crashed or ran out of memory; try --workers 1") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(work: Callable[[Member], Result], member: Member) -> Result | OculetError:
    try:
        return work(member)
    except OculetError as error:
        return error if str(member.path) in str(error) else OculetError(f"{member.path}: {error}")


def _tables(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*.[cC][sS][vV]"):
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            yield path


def _is_recording(path: Path) -> bool:
    """Studies also hold tables of targets, markers and results."""
    if sidecar_path(path).exists():
        return True
    with explaining("read", path), path.open("rb") as file:
        start = file.read(4096).lower()
    return all(name in start for name in (b"frame", b"status", b"confidence"))
