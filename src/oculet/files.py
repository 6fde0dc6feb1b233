"""Reading and writing files without losing any: guarded, atomic and versioned."""

import filecmp
import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oculet.errors import OculetError
from oculet.version import __version__

PathLike = str | os.PathLike[str]

MAX_JSON_BYTES = 32 << 20
MAX_JSON_DEPTH = 32


@contextmanager
def explaining(action: str, path: PathLike) -> Iterator[None]:
    """Turn the system's errors into "cannot ACTION PATH: why"."""
    try:
        yield
    except OSError as error:
        raise OculetError(f"cannot {action} {path}: {error.strerror or error}") from error


def check_input(path: PathLike, limit_bytes: int) -> Path:
    """Refuse what is not a plain file of at most `limit_bytes`, before anything reads it."""
    path = Path(path)
    with explaining("read", path):
        size_bytes = path.stat().st_size
    if not path.is_file():
        raise OculetError(f"{path} is not a file")
    if size_bytes == 0:
        raise OculetError(f"{path} is empty")
    if size_bytes > limit_bytes:
        raise OculetError(f"{path} is larger than the limit of {limit_bytes >> 20} MB")
    return path


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = (), *, overwrite: bool = False) -> Path:
    """Refuse an output file that would replace an input, or an earlier result unless asked."""
    path = Path(path)
    with explaining("write", path):
        if not path.exists():
            return path
        if any(other is not None and Path(other).exists() and path.samefile(other) for other in inputs):
            raise OculetError(f"{path} is an input; choose another output")
    if not path.is_file():
        raise OculetError(f"{path} is not a file; give the name of a file to write")
    if not overwrite:
        raise OculetError(f"{path} already exists; choose another name, or replace it with --overwrite")
    return path


@contextmanager
def atomic_path(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that becomes `path` if the block ends well.

    Without `overwrite`, an existing file is accepted only if it holds the same bytes, so that scripts can be rerun.
    """
    path = check_output(path, overwrite=True)
    with explaining("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(f".oculet-{uuid.uuid4().hex}{path.suffix}")
        try:
            yield temporary
            if not overwrite and path.exists() and not filecmp.cmp(temporary, path, shallow=False):
                raise OculetError(f"{path} already exists; choose another name, or pass overwrite=True")
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def json_text(content: Mapping[str, Any]) -> str:
    """Strict JSON: NumPy values and paths become plain ones, and NaN becomes null."""
    loose = json.dumps(content, default=lambda value: value.tolist() if hasattr(value, "tolist") else os.fspath(value))
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2) + "\n"


def versioned_text(name: str, version: int, content: Mapping[str, Any]) -> str:
    """The JSON of a stored format called `oculet-NAME`."""
    stamp = {"format": f"oculet-{name}", "format_version": version}
    return json_text({**stamp, "oculet_version": __version__, **content, **stamp})


def write_versioned(
    path: PathLike, name: str, version: int, content: Mapping[str, Any], *, overwrite: bool = False
) -> None:
    with atomic_path(path, overwrite=overwrite) as temporary:
        temporary.write_text(versioned_text(name, version, content), encoding="utf-8")


def read_json(path: PathLike) -> Any:
    path = check_input(path, MAX_JSON_BYTES)
    try:
        with explaining("read", path):
            content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise OculetError(f"{path} is not valid JSON: {error}") from error
    level = [content]
    for _ in range(MAX_JSON_DEPTH):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    if level:
        raise OculetError(f"{path} is nested deeper than the limit of {MAX_JSON_DEPTH} levels")
    return content


def read_versioned(path: PathLike, name: str, newest_version: int) -> dict[str, Any]:
    """Read what `write_versioned` wrote, refusing other formats and newer versions."""
    content = read_json(path)
    if not isinstance(content, dict) or content.get("format") != f"oculet-{name}":
        raise OculetError(f"{path} is not an oculet {name} file")
    version = content.get("format_version")
    if not isinstance(version, int) or version < 1:
        raise OculetError(f"{path} has no valid format_version")
    if version > newest_version:
        raise OculetError(
            f"{path} uses {name} format version {version}, and oculet {__version__} reads up to "
            f"version {newest_version}; upgrade oculet"
        )
    return content


def sha256(path: PathLike) -> str:
    with explaining("read", path), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
