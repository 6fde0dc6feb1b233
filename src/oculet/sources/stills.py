"""Image files and folders of them. Neither has a clock."""

import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from math import nan
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import check_input
from oculet.images import MAX_PIXELS, check_size
from oculet.sources.source import FrameSource, Picture, name_some

_FORMATS = ("BMP", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def natural_key(name: str) -> tuple[list[tuple[str, float]], str]:
    """Sorts `Frame2` before `frame10`."""
    return [(text, float(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,15})", name.casefold())], name


@contextmanager
def opened_image(path: Path) -> Iterator[PIL.Image.Image]:
    """The header alone, so that a huge picture is refused before it takes any memory."""
    check_input(path, 1 << 40)
    try:
        with warnings.catch_warnings(action="ignore"):
            image = PIL.Image.open(path, formats=_FORMATS)
    except PIL.Image.DecompressionBombError as error:
        raise OculetError(f"{path} is larger than the limit of {MAX_PIXELS // 1_000_000} megapixels") from error
    except (OSError, ValueError) as error:
        raise OculetError(f"{path} is not an image that can be read") from error
    with image:
        check_size(*image.size, path)
        yield image


def rgb_order(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def read_image(path: Path) -> NDArray[Any]:
    """Grey or RGB pixels at their stored depth, upright by the EXIF tag."""
    with opened_image(path):
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), AS_STORED)
    if pixels is None:
        raise OculetError(f"{path} is damaged")
    return rgb_order(pixels)


class ImageFiles(FrameSource):
    kind = "images"

    def __init__(self, name: Path, paths: list[Path], *, fps: float | None, grey: bool) -> None:
        super().__init__(str(name.absolute()), fps=fps, grey=grey)
        photos = {path.stem for path in paths if path.suffix.lower() in (".jpg", ".jpeg")}
        masks = {path for path in paths if path.suffix.lower() == ".png" and path.stem in photos}
        if masks:
            self.notes.append(f"{len(masks)} PNG files that share a JPEG's name were taken for masks and left out")
        self.files = sorted((path for path in paths if path not in masks), key=lambda path: natural_key(path.stem))
        self.count = len(self.files)

    def _pictures(self) -> Generator[Picture, None, None]:
        unreadable: list[str] = []
        for index, path in enumerate(self.files):
            try:
                pixels = read_image(path)
            except OculetError:
                if len(self.files) == 1:
                    raise
                unreadable.append(path.name)
                continue
            yield pixels, nan, index, path.name
        if unreadable:
            self.notes.append(f"{len(unreadable)} damaged or oversized images were lost: {name_some(unreadable)}")
