"""A decoded video frame as a player would show it: full range, square pixels, upright."""

from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from oculet.images import check_size

_LUMA_BLACK, _LUMA_SPAN = 16, 219


class PixelReader:
    """Decides from one frame how to read all those of its format and size."""

    def __init__(self, frame: av.VideoFrame, pixel_aspect: av.AVRational, *, grey: bool) -> None:
        layout = frame.format
        first = layout.components[0]
        luma_plane = first.is_luma and not layout.has_palette and sum(c.plane == 0 for c in layout.components) == 1
        monochrome = layout.name.startswith("gray")
        self._direct = luma_plane and first.bits == 8 and (grey or monochrome)
        # FFmpeg takes grey formats for full range, whatever their tag says.
        self._full_range = monochrome or layout.name.startswith("yuvj") or frame.color_range == ColorRange.JPEG
        # Cameras put 10 or 12 bits into 16-bit formats; cutting those to the top 8 would leave a black picture.
        deep = "gray16le" if monochrome else "rgb48le"
        self._target = deep if first.bits == 16 else "gray" if grey else "rgb24"
        self._reformatter = VideoReformatter()
        self._size_px = (round(frame.width * (pixel_aspect or 1)), frame.height)
        self.stretched = self._size_px[0] != frame.width
        check_size(*self._size_px, "the video")
        self._transpose, self._flip = _orientation(frame)

    def read(self, frame: av.VideoFrame) -> NDArray[Any]:
        image: NDArray[Any]
        if self._direct:
            plane = frame.planes[0]
            image = np.ndarray((frame.height, frame.width), np.uint8, plane, strides=(plane.line_size, 1))  # type: ignore[arg-type]
            # Either way a copy: the decoder still predicts later frames from this plane.
            gain = 255 / _LUMA_SPAN
            image = image.copy() if self._full_range else cv2.addWeighted(image, gain, image, 0, -_LUMA_BLACK * gain)
        else:
            image = self._reformatter.reformat(
                frame,
                format=self._target,
                src_color_range=ColorRange.JPEG if self._full_range else ColorRange.MPEG,
                dst_color_range=ColorRange.JPEG,
                threads=1,
            ).to_ndarray()
        if self.stretched:
            image = cv2.resize(image, self._size_px, interpolation=cv2.INTER_CUBIC)
        if self._transpose:
            image = cv2.transpose(image)
        return image if self._flip is None else cv2.flip(image, self._flip)


def _orientation(frame: av.VideoFrame) -> tuple[bool, int | None]:
    """Whether to transpose, then OpenCV's flip code. The display matrix maps (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, None
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transpose = abs(b) > abs(a)
    flips = (c < 0, b < 0) if transpose else (a < 0, d < 0)
    return transpose, {(True, False): 1, (False, True): 0, (True, True): -1}.get(flips)
