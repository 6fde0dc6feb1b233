"""TIFF stacks, a page for each frame. They have no clock."""

import io
import re
import warnings
from collections.abc import Generator
from contextlib import suppress
from math import nan
from pathlib import Path
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.TiffImagePlugin import BITSPERSAMPLE, IMAGEDESCRIPTION, TiffImageFile

from oculet.errors import OculetError
from oculet.images import check_size
from oculet.sources.source import FrameSource, Picture, name_some
from oculet.sources.stills import AS_STORED, opened_image, rgb_order

_BIG_TIFF = 43
_DAMAGE = (OSError, ValueError, TypeError, SyntaxError, IndexError, EOFError, OverflowError, cv2.error)


class Pages(NamedTuple):
    """Where each page that can be reached starts, and whether the file points to more, as a truncated stack does."""

    offsets: list[int]
    cut_short: bool = False


class _PagedFile(io.BufferedReader):
    """A TIFF file whose header can name any page as its first. Pillow's own `seek` slows with every page seen."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self.header = super().read(16)

    def page(self, offset: int) -> TiffImageFile:
        order: Literal["little", "big"] = "little" if self.header.startswith(b"II") else "big"
        size = 8 if _BIG_TIFF in self.header[2:4] else 4
        self.header = self.header[:size] + offset.to_bytes(size, order)
        self.seek(0)
        return TiffImageFile(self)

    def read(self, size: int | None = -1, /) -> bytes:
        start, content = self.tell(), super().read(size)
        patch = self.header[start : start + len(content)]
        return patch + content[len(patch) :] if patch else content


def find_pages(path: Path, most: float = np.inf) -> Pages:
    """There are none in a picture that is not a TIFF."""
    with opened_image(path) as first, _PagedFile(path) as file, warnings.catch_warnings(action="ignore"):
        if not isinstance(first, TiffImageFile):
            return Pages([])
        offsets, following = {first.tag_v2.offset or 0: None}, first.tag_v2.next
        try:
            while following and following not in offsets and len(offsets) < most:
                page = file.page(following)
                offsets[following] = None
                following = page.tag_v2.next
        except _DAMAGE:
            return Pages(list(offsets), cut_short=True)
        # ImageJ lists only the first page of a stack over 4 GB, and gives their number in its description.
        declared = re.search(r"^images=(\d{1,9})$", str(first.tag_v2.get(IMAGEDESCRIPTION, "")), re.MULTILINE)
        return Pages(list(offsets), declared is not None and int(declared[1]) > len(offsets))


def stacks_among(paths: list[Path]) -> list[Path]:
    """The TIFF files, if the first of them has several pages."""
    tiffs = [path for path in paths if path.suffix.lower() in (".tif", ".tiff")]
    with suppress(OculetError):
        if tiffs and len(find_pages(tiffs[0], most=2).offsets) > 1:
            return tiffs
    return []


class TiffStack(FrameSource):
    kind = "stack"

    def __init__(self, path: Path, pages: Pages, *, fps: float | None, grey: bool) -> None:
        super().__init__(str(path.absolute()), fps=fps, grey=grey)
        self._path, self._offsets = path, pages.offsets
        self.files, self.count = [path], len(pages.offsets)
        if pages.cut_short:
            self.notes.append(
                f"the stack is truncated, or is ImageJ's kind over 4 GB: only {self.count} pages can be read"
            )

    def _pictures(self) -> Generator[Picture, None, None]:
        lost: list[int] = []
        with _PagedFile(self._path) as file:
            for index, offset in enumerate(self._offsets):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        pixels = self._pixels(file, offset)
                except _DAMAGE:
                    lost.append(index)
                    continue
                yield pixels, nan, index, None
        if lost:
            self.notes.append(f"{len(lost)} damaged pages were lost: frame {name_some(lost)}")

    def _pixels(self, file: _PagedFile, offset: int) -> NDArray[Any]:
        """Upright: Pillow applies a TIFF's orientation as it loads."""
        page = file.page(offset)
        check_size(*page.size, self._path)
        if page.mode.startswith("RGB") and max(page.tag_v2.get(BITSPERSAMPLE, (8,))) > 8:
            # Pillow would keep only the top 8 bits of deep colour.
            content = np.memmap(self._path, np.uint8, "c")  # changes stay in memory
            content[: len(file.header)] = list(file.header)
            return rgb_order(cv2.imdecodemulti(content, AS_STORED, None, (0, 1))[1][0])
        return np.asarray(page if page.mode[0] in "LIF" else page.convert("RGB"))
