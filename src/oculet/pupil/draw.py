"""Pupil samples as pictures."""

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.images import Image
from oculet.samples.pupil import PupilSample

_SUBPIXEL_BITS = 4
# The first channel is what a grey image shows.
_OUTLINE, _WARNING = (200, 255, 60), (255, 110, 80)


def draw_pupil(image: Image, sample: PupilSample) -> None:
    """Draw in place on a grey or RGB image: the whole pupil's outline and centre, or why there is none."""
    thickness = max(1, round(max(image.shape[:2]) / 500))
    if sample.status != "ok":
        text = sample.status.replace("_", " ")
        text = text if sample.eye is None else f"eye {sample.eye}: {text}"
        origin = (6 * thickness, 18 * thickness * (1 + (sample.eye or 0)))
        cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * thickness, _WARNING, thickness, cv2.LINE_AA)
        return
    x, y, a, b = (
        round(value * 2**_SUBPIXEL_BITS)
        for value in (sample.x_px, sample.y_px, sample.major_px / 2, sample.minor_px / 2)
    )
    cv2.ellipse(image, (x, y), (a, b), sample.angle_deg, 0, 360, _OUTLINE, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    cv2.circle(image, (x, y), thickness << _SUBPIXEL_BITS, _OUTLINE, -1, cv2.LINE_AA, _SUBPIXEL_BITS)


def full_mask(sample: PupilSample, shape: tuple[int, ...]) -> Image:
    """The visible pupil as 255 on 0, in a frame of this (height, width). The tracker needs `masks=True`."""
    mask = np.zeros(shape[:2], np.uint8)
    if sample.detail is None:
        if sample.status == "ok":
            raise OculetError("this sample has no mask; make the tracker with masks=True")
        return mask
    field, left, top, width, height = sample.detail
    inside = cv2.resize(field, (width, height), interpolation=cv2.INTER_CUBIC)[max(-top, 0) :, max(-left, 0) :] > 0
    box = mask[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    box[inside[: box.shape[0], : box.shape[1]]] = 255
    return mask
