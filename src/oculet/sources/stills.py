"""Image files, folders of them and TIFF stacks. None has a clock."""

import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from math import nan
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import check_input
from oculet.images import MAX_PIXELS, check_size
from oculet.sources.source import FrameSource, Picture, name_some

_FORMATS = ("BMP", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
_AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
_BITS_PER_SAMPLE, _DESCRIPTION = 258, 270


def natural_key(name: str) -> tuple[list[tuple[str, float]], str]:
    """Sorts `Frame2` before `frame10`."""
    return [(text, float(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,15})", name.casefold())], name


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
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


def _rgb_order(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def read_image(path: Path) -> NDArray[Any]:
    """Grey or RGB pixels at their stored depth, upright by the EXIF tag."""
    with _opened(path):
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), _AS_STORED)
    if pixels is None:
        raise OculetError(f"{path} is damaged")
    return _rgb_order(pixels)


def count_pages(path: Path) -> tuple[int, bool]:
    """The pages that can be reached, and whether the file points to more, as a truncated stack does."""
    with _opened(path) as image, warnings.catch_warnings(action="ignore"):
        pages = 1
        try:
            while image.format == "TIFF":
                image.seek(pages)
                pages += 1
        except EOFError:
            # ImageJ lists only the first page of a stack over 4 GB, and gives their number in its description.
            declared = re.search(r"^images=(\d{1,9})$", str(image.getexif().get(_DESCRIPTION, "")), re.MULTILINE)
            return pages, declared is not None and int(declared[1]) > pages
        except (OSError, ValueError, TypeError, SyntaxError):
            return pages, True
        return pages, False


def stacks_among(paths: list[Path]) -> list[Path]:
    """The TIFF files, if the first of them has several pages."""
    tiffs = [path for path in paths if path.suffix.lower() in (".tif", ".tiff")]
    with suppress(OculetError):
        if tiffs and count_pages(tiffs[0])[0] > 1:
            return tiffs
    return []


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


class TiffStack(FrameSource):
    kind = "stack"

    def __init__(self, path: Path, pages: int, cut_short: bool, *, fps: float | None, grey: bool) -> None:
        super().__init__(str(path.absolute()), fps=fps, grey=grey)
        self._path = path
        self.files = [path]
        self.count = self._pages = pages
        if cut_short:
            self.notes.append(f"the stack is truncated, or is ImageJ's kind over 4 GB: only {pages} pages can be read")

    def _pictures(self) -> Generator[Picture, None, None]:
        lost: list[int] = []
        with _opened(self._path) as stack:
            for index in range(self._pages):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        pixels = self._page(stack, index)
                except (OSError, ValueError, IndexError, cv2.error):
                    lost.append(index)
                    continue
                yield pixels, nan, index, None
        if lost:
            self.notes.append(f"{len(lost)} damaged pages were lost: frame {name_some(lost)}")

    def _page(self, stack: PIL.Image.Image, index: int) -> NDArray[Any]:
        stack.seek(index)
        check_size(*stack.size, self._path)
        if stack.mode.startswith("RGB") and max(stack.getexif().get(_BITS_PER_SAMPLE, (8,))) > 8:
            # Pillow would keep only the top 8 bits of deep colour.
            content = np.memmap(self._path, np.uint8, "r")
            return _rgb_order(cv2.imdecodemulti(content, _AS_STORED, None, (index, index + 1))[1][0])
        page = PIL.ImageOps.exif_transpose(stack)
        return np.array(page if page.mode[0] in "LIF" else page.convert("RGB"))
