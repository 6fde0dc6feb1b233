"""Which source writes which files."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from oculet.batch.discovery import find_sources
from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.sources import camera_number
from oculet.tracking.job import Job

# A job and its recording file.
Task = tuple[Job, Path]


def plan(template: Job, named: Sequence[str], out: PathLike) -> list[Task]:
    """One source writes the file `out`. Several, or a tree, are mirrored in the folder `out`."""
    if not all((*named, out)):
        raise OculetError("a source or the output has an empty name")
    output = Path(out)
    if any(camera_number(name) is not None for name in named):
        if len(named) > 1:
            raise OculetError("a camera must be the only source")
        return [(replace(template, source=named[0]), output)]
    roots = [Path(name) for name in named]
    outputs = [path for path in (output, template.masks, template.overlay) if path]
    found = [source for root in roots for source in find_sources(root, outputs)]
    as_file = output.suffix.lower() == ".csv"
    # Asking for a file settles that a folder of images is meant alone, whatever else it holds.
    alone = found == roots or (as_file and (len(found) == 1 or found[0] == roots[0]))
    if len(roots) == 1 and alone and not (output.is_dir() or str(out).endswith(("/", os.sep))):
        return [(replace(template, source=found[0]), output)]
    if as_file or output.is_file():
        raise OculetError(f"there are {len(found)} sources, so the output must be a folder, not {output}")
    sources = list({source.resolve(): _absolute(source) for source in found}.values())
    base = Path(os.path.commonpath([*(source.parent for source in sources), *map(_absolute, roots)]))
    return [
        (
            replace(
                template,
                source=source,
                masks=template.masks and template.masks.absolute() / name,
                overlay=template.overlay and template.overlay.absolute() / f"{name}.mp4",
            ),
            output.absolute() / f"{name}.csv",
        )
        for source, name in zip(sources, output_names(sources, base), strict=True)
    ]


def _absolute(path: Path) -> Path:
    """For workers with another working folder. Not resolved, so that links keep their place in the tree."""
    return Path(os.path.normpath(path.absolute()))


def output_names(sources: Sequence[Path], base: Path) -> list[str]:
    """Paths below `base` without suffix, with more added where two would clash on any file system."""
    full = [source.relative_to(base).as_posix() for source in sources]
    short = [
        name if source.is_dir() else name.removesuffix(source.suffix)
        for name, source in zip(full, sources, strict=True)
    ]
    hashed = [f"{name}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}" for name in full]
    names = short
    for longer in (full, hashed):
        uses = Counter(name.casefold() for name in names)
        # NAME.partial.csv is where NAME.csv grows.
        names = [
            name if uses[name.casefold()] == 1 and not name.casefold().endswith(".partial") else other
            for name, other in zip(names, longer, strict=True)
        ]
    return names
