"""Pupil masks, and which image each belongs to."""

import re
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.sources.stills import read_image
from oculet.training.datasets.folders import children, images_in

_MASK_FOLDERS = ("masks", "mask", "labels")
_MASK_ENDING = re.compile(r"[ ._-]mask$", re.IGNORECASE)

# The images in order, and the mask of each that has one.
Pairs = tuple[list[Path], dict[Path, Path]]


def pair_named(folder: Path) -> Pairs | None:
    """`images/a.png` with `masks/a.png`, or `a.png` with `a_mask.png`."""
    inside = children(folder)
    images = images_in(inside.get("images", folder))
    mask_folder = next((inside[name] for name in _MASK_FOLDERS if name in inside and inside[name].is_dir()), None)
    masks = images_in(mask_folder) if mask_folder else [path for path in images if _MASK_ENDING.search(path.stem)]
    images = [path for path in images if not _MASK_ENDING.search(path.stem)]
    by_stem = {path.stem.lower(): path for path in images}
    pairs = {}
    for mask in masks:
        if (image := by_stem.get(_MASK_ENDING.sub("", mask.stem).lower())) is None:
            raise OculetError(f"the mask {mask} has no image of the same name")
        pairs[image] = mask
    return (images, pairs) if pairs else None


def pair_twins(folder: Path) -> Pairs | None:
    """`0.jpg` with `0.png`."""
    files = images_in(folder)
    images = [path for path in files if path.suffix.lower() in (".jpg", ".jpeg")]
    masks = {path.stem: path for path in files if path.suffix.lower() == ".png"}
    pairs = {image: masks[image.stem] for image in images if image.stem in masks}
    return (images, pairs) if pairs else None


def read_mask(path: Path) -> NDArray[np.bool_]:
    """Non-zero is pupil. In a JPEG, whose noise is non-zero too, the brighter half is."""
    pixels = read_image(path)
    levels = (pixels if pixels.ndim == 2 else cv2.max(cv2.max(pixels[..., 0], pixels[..., 1]), pixels[..., 2])) * 1.0
    top = levels.max()
    mask: NDArray[np.bool_] = levels > (top / 2 if path.suffix.lower() in (".jpg", ".jpeg") else 0)
    # Smoothed outlines have in-between levels too, but only in a thin line.
    between = (levels > 0.15 * top) & (levels < 0.85 * top)
    if between.any() and cv2.erode(between.view(np.uint8), np.ones((5, 5), np.uint8)).any():
        raise OculetError(f"the mask {path} holds several classes or shades; keep the pupil alone, on black")
    if mask[[0, 0, -1, -1], [0, -1, 0, -1]].all():
        raise OculetError(f"the mask {path} is inverted; the pupil must be bright, on black")
    return mask
