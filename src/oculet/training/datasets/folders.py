"""Finding labelled sets in a tree of folders."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from oculet.errors import OculetError
from oculet.files import explaining
from oculet.sources.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES, files_with
from oculet.sources.stills import natural_key

MAX_DEPTH = 4
MAX_FOLDERS = 20_000

Found = TypeVar("Found")


def children(folder: Path) -> dict[str, Path]:
    """By lower-case name, in natural order, without hidden files."""
    with explaining("read", folder):
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return {path.name.lower(): path for path in sorted(paths, key=lambda path: natural_key(path.name))}


def find_sets(root: Path, read: Callable[[Path, str], Found | None]) -> list[Found]:
    """What `read(folder, name)` makes of each folder under `root`. The inside of a set is not searched."""
    if not root.is_dir():
        raise OculetError(f"{root} is not a folder")
    found: list[Found] = []
    seen: set[Path] = set()

    def visit(folder: Path, depth: int) -> None:
        if folder.resolve() in seen:
            return
        seen.add(folder.resolve())
        if len(seen) > MAX_FOLDERS:
            raise OculetError(f"{root} holds more than the limit of {MAX_FOLDERS:,} folders")
        name = folder.relative_to(root).as_posix() if depth else root.resolve().name
        if (one := read(folder, name)) is not None:
            found.append(one)
        elif depth < MAX_DEPTH:
            for child in filter(Path.is_dir, children(folder).values()):
                visit(child, depth + 1)

    visit(root, 0)
    return found


def pictures_in(folder: Path, preferred_stems: Sequence[str] = ("video",)) -> Path:
    """The video or the folder of images that a table of labels in `folder` describes."""
    videos = files_with(folder, VIDEO_SUFFIXES)
    videos = [video for video in videos if video.stem.lower() in preferred_stems] or videos
    if len(videos) > 1:
        raise OculetError(f"{folder} holds several videos; name the labelled one video{videos[0].suffix}")
    if images := children(folder).get("images"):
        return images
    if not videos and not files_with(folder, IMAGE_SUFFIXES):
        raise OculetError(f"{folder} has labels, but no video and no images")
    return videos[0] if videos else folder


def images_in(folder: Path) -> list[Path]:
    with explaining("read", folder):
        return sorted(files_with(folder, IMAGE_SUFFIXES), key=lambda path: natural_key(path.stem))
