"""What an export leaves behind."""

from pathlib import Path
from typing import NamedTuple

from oculet.files import PathLike


class Exported(NamedTuple):
    files: list[Path]
    notes: list[str]
    """What the format forced: values assumed, samples moved, markers left out."""


def file_in(out: PathLike, default_name: str) -> Path:
    """`out` itself if it names a file, or a file in it if it is a folder or has no suffix."""
    path = Path(out)
    return path / default_name if path.is_dir() or not path.suffix else path
