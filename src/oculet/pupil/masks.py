"""Ko's clean-up of a pupil mask (section 5): morphological closing, then a weighted median."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.images import Image

SIMILARITY_LEVELS = 25.5
MAX_RADIUS_PX = 15

# A neighbour's weight, by how much its grey level differs.
_WEIGHTS = np.exp(-0.5 * np.square(np.arange(256) / SIMILARITY_LEVELS)).astype(np.float32)


@cache
def _disc(radius_px: int) -> Image:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2), np.uint8)


def close_mask(mask: Image, radius_px: int) -> Image:
    """Dilate, then erode, a mask of 0 and 1. This fills holes and notches."""
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disc(radius_px)), np.uint8) if radius_px else mask


def weighted_median(mask: Image, guide: Image, radius_px: int) -> Image:
    """The median of a mask of 0 and 1 over each square neighbourhood, weighted by likeness in the grey `guide`.

    On two values a median is a vote, and only a neighbourhood that holds both can change its pixel.
    """
    if not radius_px:
        return mask
    side = 2 * radius_px + 1
    rows, columns = np.nonzero(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)))
    border = (radius_px,) * 4
    votes = cv2.copyMakeBorder(mask.astype(np.float32) - 0.5, *border, cv2.BORDER_CONSTANT)
    levels = cv2.copyMakeBorder(guide, *border, cv2.BORDER_CONSTANT).astype(np.int16)
    stride = levels.shape[1]
    neighbours = (rows * stride + columns)[:, None] + (np.arange(side)[:, None] * stride + np.arange(side)).ravel()
    weights = _WEIGHTS.take(np.abs(levels.take(neighbours) - guide[rows, columns][:, None]))
    result = mask.copy()
    result[rows, columns] = np.einsum("ij,ij->i", weights, votes.take(neighbours)) > 0
    return result


def refine(
    logits: NDArray[np.float32], guide: Image, closing_px: int, median_px: int
) -> tuple[NDArray[np.float32], int]:
    """Clean a map at the guide's size. Returns the map with the changed pixels' signs turned, and the pixels gained.

    Only signs change, so the rest of the outline keeps its sub-pixel place.
    """
    field = np.asarray(cv2.resize(logits, guide.shape[::-1]), np.float32)
    mask = (field > 0).view(np.uint8)
    cleaned = weighted_median(close_mask(mask, closing_px), guide, median_px)
    np.negative(field, out=field, where=cleaned != mask)
    return field, cv2.countNonZero(cleaned) - cv2.countNonZero(mask)
