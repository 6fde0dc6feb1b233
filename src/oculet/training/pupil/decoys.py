"""The locator's mistakes, as examples from which the segmenter learns to refuse or correct them."""

from collections.abc import Sequence

import numpy as np
import torch

from oculet.pupil.crop import local_contrast
from oculet.pupil.locator import Candidate, read_cells
from oculet.training.pupil.examples import Example
from oculet.training.pupil.networks import Locator

_BATCH = 16
_SMALLEST_PX = 5


def find_decoys(locator: Locator, views: Sequence[Example]) -> list[Example]:
    """Each view, aimed at each of the locator's wrong proposals; the most convincing are repeated.

    The views have one size, a multiple of 16. If the locator makes no mistake, they come back as they are.
    """
    locator.eval()
    decoys = []
    for start in range(0, len(views), _BATCH):
        batch = views[start : start + _BATCH]
        with torch.no_grad():
            outputs = locator(torch.from_numpy(np.stack([local_contrast(view.frames[0]) for view in batch]))[:, None])
        for view, cells in zip(batch, outputs.contiguous().numpy(), strict=True):
            for candidate in read_cells(cells, 0, 0, 1, 1).candidates:
                if _is_decoy(candidate, view):
                    decoys += [view._replace(aim=candidate[1:])] * (1 + int(8 * candidate.score))
    return decoys or list(views)


def _is_decoy(candidate: Candidate, view: Example) -> bool:
    height, width = view.mask.shape
    if not (0 <= candidate.x_px < width and 0 <= candidate.y_px < height and candidate.diameter_px > _SMALLEST_PX):
        return False
    if view.pupil is None or view.visible_share < 0.15:
        return True
    return candidate.distance(*view.pupil[:2]) > 0.5 or not 0.7 < candidate.diameter_px / view.pupil.major_px < 1.4
