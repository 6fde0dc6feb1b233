"""The plain files of numbers that the public gaze sets come with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oculet.errors import OculetError
from oculet.files import check_input, explaining
from oculet.geometry.camera import Camera
from oculet.geometry.directions import Floats

MAX_BYTES = 64 << 20


@contextmanager
def published_as(path: Path, data_set: str) -> Iterator[Path]:
    """Turn any failure to make sense of `path` into one message."""
    try:
        with explaining("read", check_input(path, MAX_BYTES)):
            yield path
    except OculetError:
        raise
    except Exception as error:  # NumPy and SciPy have many errors for a foreign file
        raise OculetError(f"{path} is not laid out as in {data_set}") from error


def camera_from(matrix: Floats, width_px: int, height_px: int, distortion: tuple[float, ...] = ()) -> Camera:
    (fx_px, _, cx_px), (_, fy_px, cy_px), _ = matrix.tolist()
    if not min(fx_px, fy_px) > 0:
        raise ValueError("a focal length is positive")
    return Camera(width_px, height_px, fx_px, fy_px, cx_px, cy_px, (*distortion, *[0.0] * 8)[: 8 * any(distortion)])
