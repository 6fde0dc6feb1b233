"""Recordings, as files for the browser to save."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse

from oculet.errors import OculetError
from oculet.live.library import Library
from oculet.live.recorder import VIDEO_SUFFIX

_CHUNK_BYTES = 1 << 18


def download(library: Library, request: Request) -> Response:
    """The table comes zipped with its sidecar, which holds the markers and the screen."""
    name = request.query_params.get("name", "")
    suffixes = [VIDEO_SUFFIX] if "video" in request.query_params else [".csv", ".csv.json"]
    try:
        paths = [library.recording(name, suffix) for suffix in suffixes]
    except OculetError as error:
        return PlainTextResponse(str(error), 400)
    if not paths[0].is_file():
        return PlainTextResponse("There is no such recording.", 404)
    if len(paths) == 1:
        return FileResponse(paths[0], filename=paths[0].name)
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}.zip"}
    return StreamingResponse(_zipped(paths), media_type="application/zip", headers=headers)


def _zipped(paths: list[Path]) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for path in filter(Path.is_file, paths):
                archive.write(path, path.name)
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
