"""Pupil masks as PNG files: `<frame>.png`, in `eye<N>/` when there are several eyes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2

from oculet.errors import OculetError
from oculet.files import explaining
from oculet.samples.frame import Frame
from oculet.sources.folders import IMAGE_SUFFIXES
from oculet.tracking.kinds import Sink

# One bit a pixel encodes several times faster than eight, and reads back as 0 and 255.
_PNG = (cv2.IMWRITE_PNG_BILEVEL, 1)


def existing_masks(folder: Path) -> list[Path]:
    paths = (*folder.glob("*.png"), *folder.glob("eye[0-9]/*.png"))
    return [path for path in paths if path.stem.isdecimal()]


def check_masks_folder(folder: Path, inputs: Sequence[Path], *, overwrite: bool) -> None:
    with explaining("write", folder):
        if not folder.exists():
            return
        if not folder.is_dir():
            raise OculetError(f"{folder} is not a folder")
        if any(path.suffix.lower() in IMAGE_SUFFIXES and folder.samefile(path.parent) for path in inputs[:1]):
            raise OculetError(f"{folder} holds the input images; choose another folder for the masks")
        if not overwrite and existing_masks(folder):
            raise OculetError(f"{folder} already holds masks; choose another folder, or replace them with --overwrite")


def mask_sink(folder: Path) -> Sink:
    from oculet.pupil.draw import full_mask

    with explaining("write", folder):
        # A shorter run must not leave an earlier run's masks after its own.
        for path in existing_masks(folder):
            path.unlink()

    def add(frame: Frame, samples: Sequence[Any]) -> None:
        for sample in samples:
            path = folder / ("" if sample.eye is None else f"eye{sample.eye}") / f"{sample.frame}.png"
            _, content = cv2.imencode(".png", full_mask(sample, frame.image.shape[:2]), _PNG)
            with explaining("write", path):
                if path.parent not in made:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    made.add(path.parent)
                unfinished = path.with_suffix(".partial")
                unfinished.write_bytes(content.data)
                unfinished.replace(path)

    made: set[Path] = set()
    return add
