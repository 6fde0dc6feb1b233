"""Labelled close-ups of eyes: a `labels.csv`, images with masks, or the Ganzin layout."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import isnan, nan
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.samples.frame import Frame
from oculet.tables import read_table
from oculet.training.datasets.folders import children, find_sets, pictures_in
from oculet.training.datasets.footage import Footage
from oculet.training.datasets.masks import pair_named, pair_twins, read_mask

NO_PUPIL = Ellipse(nan, nan, nan, nan, nan)

_VISIBLE = {"1": True, "1.0": True, "1,0": True, "true": True, "yes": True}
_VISIBLE |= {"0": False, "0.0": False, "0,0": False, "false": False, "no": False}


class PupilLabel(NamedTuple):
    """Of a visible pupil a table may give only the centre, and a mask gives the ellipse with the same moments."""

    visible: bool
    ellipse: Ellipse = NO_PUPIL
    mask: NDArray[np.bool_] | None = None

    @classmethod
    def from_mask(cls, mask: NDArray[np.bool_]) -> Self:
        ellipse = Ellipse.from_mask(mask)
        return cls(ellipse is not None, ellipse or NO_PUPIL, mask)

    def coverage(self, image: Image) -> Image:
        """The pupil as 255 on 0, to learn from."""
        if not self.visible:
            return np.zeros_like(image)
        if self.mask is not None:
            return self.mask * np.uint8(255)
        (height, width), (x_px, y_px, major_px, _, _) = image.shape, self.ellipse
        if isnan(major_px):
            raise OculetError("training needs pupils labelled with a mask or an ellipse; centres are not enough")
        if not (-major_px < x_px < width + major_px and -major_px < y_px < height + major_px):
            raise OculetError(f"a pupil is labelled at {x_px:g}, {y_px:g}, outside its {width}x{height} image")
        return (self.ellipse.coverage((height, width)) * 255).astype(np.uint8)


@dataclass(frozen=True)
class PupilSet:
    """One sequence, or one folder of stills. `labels` maps frame numbers to a label or to a mask's file."""

    name: str
    subject: str
    footage: Footage
    stills: bool
    labels: Mapping[int, PupilLabel | Path]

    @property
    def files(self) -> list[Path]:
        return [*self.footage.files, *(label for label in self.labels.values() if isinstance(label, Path))]

    def only(self, frames: list[int]) -> Self:
        return replace(self, labels={frame: self.labels[frame] for frame in sorted(frames)})

    def read(self, *, all_between: bool = False) -> Iterator[tuple[Frame, PupilLabel | None]]:
        """Grey frames with their labels. Masks are read as they are needed."""
        for frame in self.footage.frames(self.labels, grey=True, all_between=all_between):
            label = self.labels.get(frame.index)
            if isinstance(label, Path):
                mask = read_mask(label)
                if mask.shape != frame.image.shape:
                    raise OculetError(f"the mask {label} is not the size of its image")
                label = PupilLabel.from_mask(mask)
            yield frame, label


def read_pupil_sets(folder: PathLike) -> list[PupilSet]:
    """Every labelled set in or under a folder. A set's subject is the folder that holds it, or else itself."""
    sets = [one for several in find_sets(Path(folder), _read_folder) for one in several]
    if not sets:
        raise OculetError(
            f"{folder} holds no labelled eyes: expected labels.csv beside a video or images/, "
            "images/ with masks/, or S1/01/0.jpg with 0.png"
        )
    return sets


def _read_folder(folder: Path, name: str) -> list[PupilSet] | None:
    subject = name.rpartition("/")[0] or name
    if table := children(folder).get("labels.csv"):
        return _read_labels(table, name, subject)
    named = pair_named(folder)
    if (found := named or pair_twins(folder)) is None:
        return None
    images, masks = found
    # Only frames numbered without a gap are neighbours in time.
    sequence = not named and [path.stem for path in images] == list(map(str, range(len(images))))
    labels = {number: masks[image] for number, image in enumerate(images) if image in masks}
    return [PupilSet(name, subject, Footage(folder, tuple(images)), not sequence, labels)]


def _read_labels(path: Path, name: str, subject: str) -> list[PupilSet]:
    table = read_table(path, ("x_px", "y_px"), text=("file", "visible", "subject"))
    footage = Footage.at(pictures_in(path.parent))
    frames = footage.frame_numbers(table, path).tolist()
    if "angle_deg" in table and table["angle_deg"].dtype.kind not in "if":
        raise OculetError(f"{path}: angle_deg must hold numbers")
    ellipses = table.reindex(columns=list(Ellipse._fields)).to_numpy(float).tolist()
    words = table["visible"] if "visible" in table else ["" if isnan(row[0]) else "1" for row in ellipses]
    subjects = table["subject"] if "subject" in table else [""] * len(table)
    by_subject: dict[str, dict[int, PupilLabel | Path]] = {}
    for line, frame, word, row, whose in zip(table.index, frames, words, ellipses, subjects, strict=True):
        if word:
            by_subject.setdefault(whose, {})[frame] = _label(word, Ellipse(*row), f"{path}, line {line}")
    if not by_subject:
        raise OculetError(f"{path} labels no frame")
    return [
        PupilSet(f"{name}/{whose}" if whose else name, whose or subject, footage, bool(footage.files), labels)
        for whose, labels in by_subject.items()
    ]


def _label(word: str, ellipse: Ellipse, place: str) -> PupilLabel:
    visible = _VISIBLE.get(word.lower())
    if visible is None:
        raise OculetError(f"{place}: visible must be 1, 0 or empty, not {word!r:.20}")
    if not visible:
        return PupilLabel(False)
    if ellipse.major_px == ellipse.minor_px:
        ellipse = ellipse._replace(angle_deg=0.0)
    shape = np.array(ellipse[2:])
    if not np.isnan(shape[:2]).all() and not (np.isfinite(ellipse).all() and shape[:2].min() > 0):
        raise OculetError(f"{place}: an ellipse needs x_px, y_px, angle_deg, and major_px and minor_px above 0")
    return PupilLabel(True, ellipse)
