"""The pictures behind a table of labels: a video, or image files."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.images import to_grey, to_rgb
from oculet.samples.frame import Frame
from oculet.sources import read_frames
from oculet.sources.stills import read_image
from oculet.training.datasets.folders import images_in

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Footage:
    """The video at `path`, or else `files`, numbered from 0."""

    path: Path
    files: tuple[Path, ...] = ()

    @classmethod
    def at(cls, path: Path) -> "Footage":
        files = tuple(images_in(path)) if path.is_dir() else ()
        if path.is_dir() and not files:
            raise OculetError(f"{path} holds no images")
        return cls(path, files)

    def frames(self, wanted: Collection[int], *, grey: bool, all_between: bool = False) -> Iterator[Frame]:
        """The wanted frames in order, or with `all_between` every frame, as a tracker of sequences needs."""
        wanted = set(wanted)
        if self.files:
            for index in range(len(self.files)) if all_between else sorted(wanted):
                pixels = read_image(self.files[index])
                yield Frame(to_grey(pixels) if grey else to_rgb(pixels), nan, index, self.files[index].name)
            return
        with read_frames(self.path, grey=grey) as source:
            for frame in source:
                if all_between or frame.index in wanted:
                    yield frame
                wanted.discard(frame.index)
                if not (wanted or all_between):
                    return
        if wanted:
            raise OculetError(f"frame {min(wanted)} is labelled, but {self.path} has no such frame")

    def frame_numbers(self, table: "pd.DataFrame", table_path: Path) -> NDArray[np.int64]:
        """The frame of each row, by its `file` where pictures are files, or else by its `frame`."""
        if self.files and "file" in table and (table["file"] != "").all():
            by_name = {path.name.lower(): number for number, path in enumerate(self.files)}
            names = table["file"].map(lambda name: name.replace("\\", "/").rpartition("/")[2].lower())
            numbers = names.map(by_name).astype(float)
            if numbers.isna().any():
                raise OculetError(f"{table_path} names {table['file'][numbers.isna()].iloc[0]}, which is missing")
        elif "frame" in table:
            numbers = table["frame"].astype(float)
            limit = len(self.files) or 2**31
            if (wrong := ~((numbers >= 0) & (numbers < limit) & (numbers % 1 == 0))).any():
                raise OculetError(f"{table_path}, line {wrong.idxmax()}: {self.path} has no such frame; count from 0")
        else:
            raise OculetError(f"{table_path} needs a column named frame{' or file' if self.files else ''}")
        if numbers.duplicated().any():
            raise OculetError(f"{table_path}, line {numbers.duplicated().idxmax()}: this frame has two rows")
        return np.asarray(numbers, np.int64)
