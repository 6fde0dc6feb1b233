"""The newest frame with its fit drawn on, as a JPEG for the page."""

from typing import cast

import cv2

from oculet.images import Image, to_rgb
from oculet.samples.frame import Frame
from oculet.samples.gaze import GazeSample
from oculet.streams.events import Reading
from oculet.tracking.kinds import drawer

MAX_WIDTH_PX = 960


def preview_jpeg(frame: Frame, reading: Reading, kind: str, *, flip: bool) -> bytes:
    """`flip` shows a face as a mirror would, which is how people expect to move in front of a camera."""
    rgb = to_rgb(frame.image)
    canvas = cast(Image, cv2.flip(rgb, 1)) if flip else rgb.copy()
    for sample in reading.samples:
        if flip and isinstance(sample, GazeSample) and (detail := sample.detail):
            landmarks_px = detail.landmarks_px * (-1, 1) + (canvas.shape[1] - 1, 0)
            sample = sample._replace(detail=detail._replace(landmarks_px=landmarks_px, mirrored=not detail.mirrored))
        drawer(kind)(canvas, sample)
    while canvas.shape[1] > MAX_WIDTH_PX:
        canvas = cast(Image, cv2.resize(canvas, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    bgr = cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
