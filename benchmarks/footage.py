"""Sources of any length for the benchmarks, made by repeating the demo's clips with fresh sensor noise."""

from fractions import Fraction
from itertools import cycle, islice

import av
import cv2
import numpy as np

from oculet import read_frames
from oculet.demo.clips import FOLDER

CODECS = {"H.264": ("libx264", "yuv420p", ".mp4"), "MJPEG": ("mjpeg", "yuvj420p", ".avi")}
FPS = 30


def pictures(kind, width_px):
    """One pass of the demo's eye (grey, with a blink) or face (RGB)."""
    random = np.random.default_rng(0)
    size_px = width_px, width_px * 3 // 4
    with read_frames(FOLDER / ("eye.mp4" if kind == "pupil" else "face.mp4"), grey=kind == "pupil") as frames:
        images = [cv2.resize(frame.image, size_px, interpolation=cv2.INTER_AREA) for frame in frames]
    noise = [random.normal(0, 2, images[0].shape).astype(np.float32) for _ in range(7)]
    return [cv2.add(image, grain, dtype=cv2.CV_8U) for image, grain in zip(images, cycle(noise))]


def video(stem, images, frames, codec="H.264"):
    """Encode one pass, then repeat its packets, so that an hour is made in seconds."""
    encoder, pixels, suffix = CODECS[codec]
    path = stem.with_name(stem.name + suffix)
    with av.open(str(path), "w") as container:
        options = {"bf": "0", "qmax": "28"} | ({"preset": "veryfast"} if codec == "H.264" else {})
        stream = container.add_stream(encoder, rate=FPS, options=options)
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        layout = "gray" if images[0].ndim == 2 else "rgb24"
        stream.cctx.bit_rate = 2 * FPS * stream.cctx.height * stream.cctx.width if codec == "MJPEG" else 0
        encoded = [packet for image in images for packet in stream.encode(av.VideoFrame.from_ndarray(image, layout))]
        for index, original in enumerate(islice(cycle(encoded + stream.encode()), frames)):
            packet = av.Packet(bytes(original))
            packet.stream, packet.is_keyframe, packet.time_base = stream, original.is_keyframe, Fraction(1, FPS)
            packet.pts = packet.dts = index
            container.mux(packet)
    return path


def image_folder(folder, images, frames):
    folder.mkdir()
    files = [cv2.imencode(".jpg", image if image.ndim == 2 else image[..., ::-1])[1] for image in images]
    for index, content in enumerate(islice(cycle(files), frames)):
        content.tofile(folder / f"{index}.jpg")
    return folder


def tiff_stack(stem, images, frames):
    """12-bit data in 16-bit pages, uncompressed, as scientific cameras write them."""
    path = stem.with_suffix(".tif")
    pages = list(islice(cycle([image.astype(np.uint16) * 16 for image in images]), frames))
    cv2.imwritemulti(path, pages, (cv2.IMWRITE_TIFF_COMPRESSION, 1))
    return path


def pupil_core_folder(folder, images, frames):
    folder.mkdir()
    for eye in (0, 1):
        video(folder / f"eye{eye}", images, frames // 2, "MJPEG")
        np.save(folder / f"eye{eye}_timestamps.npy", 1000 + np.arange(frames // 2) / 200)
    return folder
