"""Small videos made on the spot."""

from fractions import Fraction

import av
import numpy as np


def ramp(count, width=64, height=48, step=4):
    """Grey frames that tell their own number: the left half has the level 20 + step * n. The top right is white."""
    images = np.zeros((count, height, width), np.uint8)
    images[:, :, : width // 2] = 20 + step * np.arange(count)[:, None, None]
    images[:, : height // 2, width // 2 :] = 255
    return images


def number_of(image, step=4):
    return round((float(np.median(image[4:-4, 4 : image.shape[1] // 2 - 4])) - 20) / step)


def write_video(
    path, images, *, codec="libx264", pixels="yuv420p", times_ms=None, options=None, container=None, prepare=None
):
    with av.open(f"file:{path}", "w", **(container or {})) as output:
        stream = output.add_stream(codec, rate=25, options=options or {})
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        if times_ms is not None:
            stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, image in enumerate(images):
            layout = "gray16le" if image.dtype == np.uint16 else "gray" if image.ndim == 2 else "rgb24"
            full = pixels.startswith(("yuvj", "gray", "bgr")) or stream.cctx.color_range == 2
            frame = av.VideoFrame.from_ndarray(image, layout).reformat(
                format=pixels, src_color_range=2, dst_color_range=2 if full else 1
            )
            frame.pts = number if times_ms is None else times_ms[number]
            frame.time_base = Fraction(1, 25 if times_ms is None else 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path
