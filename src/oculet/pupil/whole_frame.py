"""Ko's network as the paper has it: whole frames in, the centre frame's mask out, with no locator and no crop."""

from collections.abc import Sequence

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.pupil.confidence import Verdict
from oculet.pupil.crop import CONTEXT_FRAMES, Window
from oculet.pupil.masks import refine
from oculet.pupil.segmenter import Reading
from oculet.runtime import Model

ARCHITECTURE = "whole-frame"

_FEWEST_PIXELS = 5


def shrink(image: Image, width_px: int, height_px: int) -> Image:
    """A whole frame at the network's size, whatever its shape."""
    return np.asarray(cv2.resize(image, (width_px, height_px), interpolation=cv2.INTER_AREA), np.uint8)


class WholeFrame:
    """Stands in for `OneEye`. It sees only the visible part, so its ellipse is that part's."""

    def __init__(self, model: Model, closing_px: int, median_px: int) -> None:
        match [node.shape for node in (*model.session.get_inputs(), *model.session.get_outputs())]:
            case [[1, count, int(height), int(width)], [1, 1, *size]] if count in (1, CONTEXT_FRAMES):
                if size == [height, width]:
                    self._bound = model.bind(np.zeros((1, count, height, width), np.float32))
                    self._radii_px = closing_px, median_px
                    return
        raise OculetError(f"{model.path} does not have the input and output of a whole-frame network")

    def reset(self) -> None:
        """Nothing is carried from one frame to the next."""

    def step(self, images: Sequence[Image]) -> list[Verdict]:
        (stack,) = self._bound.inputs[0]
        _, rows, columns = stack.shape
        stack[:] = [shrink(image, columns, rows) for image in images]
        image = images[len(images) // 2]
        height, width = image.shape
        # At up to twice the network's size, so that a small pupil's area is not a count of a few coarse pixels.
        guide = shrink(image, min(width, 2 * columns), min(height, 2 * rows))
        field, _ = refine(self._bound.run()[0][0, 0], guide, *self._radii_px)
        mask = field > 0
        _, parts, sizes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        if sizes[1:, cv2.CC_STAT_AREA].max(initial=0) < _FEWEST_PIXELS:
            return [Verdict("no_pupil", None)]
        largest = parts == 1 + sizes[1:, cv2.CC_STAT_AREA].argmax()
        small = Ellipse.from_mask(largest)
        assert small is not None
        across, down = width / guide.shape[1], height / guide.shape[0]
        xx, xy, yy = small.moments
        centre = (small.x_px + 0.5) * across - 0.5, (small.y_px + 0.5) * down - 0.5
        ellipse = Ellipse.from_moments(*centre, xx * across**2, xy * across * down, yy * down**2)
        sureness = float(np.mean(1 / (1 + np.exp(-field[largest]))))
        # Windows are square, so the map is padded to one.
        side = max(width, height)
        beyond = round((side - height) / down), round((side - width) / across)
        field = np.pad(field, [(0, extra) for extra in beyond], constant_values=-10)
        area_px2 = np.count_nonzero(mask) * across * down
        return [Verdict("ok", Reading(Window(0, 0, side), ellipse, area_px2, sureness, 0.0, 1.0, field))]
