"""The sources in a folder tree."""

from collections.abc import Collection
from pathlib import Path

from oculet.errors import OculetError
from oculet.files import explaining
from oculet.sources.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES, files_with
from oculet.sources.pupil_core import eye_videos

MAX_DEPTH = 32


def find_sources(path: Path, outputs: Collection[Path]) -> list[Path]:
    """`path` itself if it is a file, or else the sources in and under it, leaving out what is under `outputs`."""
    with explaining("read", path):
        if not path.is_dir():
            return [path]
    skipped = {output.resolve() for output in outputs} - {path.resolve()}
    if sources := _walk(path, skipped, MAX_DEPTH):
        return sources
    raise OculetError(f"{path} holds no videos or images")


def _walk(folder: Path, seen: set[Path], depth_left: int) -> list[Path]:
    if folder.resolve() in seen:
        return []
    if not depth_left:
        raise OculetError(f"{folder} is nested deeper than the limit of {MAX_DEPTH} folders")
    seen.add(folder.resolve())
    try:
        if eye_videos(folder):
            return [folder]
        sources = [path for path in files_with(folder, VIDEO_SUFFIXES) if path.resolve() not in seen]
        images = files_with(folder, IMAGE_SUFFIXES)
        children = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    except OSError:
        # Tracking it will say why, and the rest go on.
        return [folder]
    if images:
        from oculet.sources.stacks import stacks_among

        if stacks := stacks_among(images):
            sources, images = sources + stacks, []
    for child in children:
        sources += _walk(child, seen, depth_left - 1)
    # A few pictures among the videos are thumbnails or stimuli, not footage.
    return [folder, *sources] if len(images) > len(sources) else sources
