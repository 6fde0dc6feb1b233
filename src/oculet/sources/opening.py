"""Choosing the reader for what the user named."""

import os
from pathlib import Path

from oculet.errors import OculetError
from oculet.files import PathLike, check_input, explaining
from oculet.sources.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES, files_with
from oculet.sources.pupil_core import StampedSource, eye_videos, timestamps_path
from oculet.sources.source import FrameSource
from oculet.sources.video import VideoSource

MAX_SOURCE_BYTES = 1 << 44


def camera_number(source: PathLike | int) -> int | None:
    """Digits name a camera, unless a file or folder has that name."""
    if isinstance(source, int):
        return source
    if isinstance(source, str) and source.isdecimal() and len(source) <= 2 and not Path(source).exists():
        return int(source)
    return None


def read_frames(
    source: PathLike | int, *, fps: float | None = None, grey: bool = False, eye: int | None = None
) -> FrameSource:
    """Open a video, an image, a folder of images, a TIFF stack, a Pupil Core folder or a camera number.

    Frames are RGB, or grey, which is quicker. `fps` times the frames of a source that has no clock or a wrong one.
    `eye` picks the camera of a Pupil Core folder that has two.
    """
    if not isinstance(source, int | str | os.PathLike) or source == "":
        raise OculetError(f"a source is a path or a camera number, not {source!r:.40}")
    if (number := camera_number(source)) is not None:
        from oculet.sources.camera import CameraSource

        return CameraSource(number, fps=fps, grey=grey)
    path = Path(str(source))
    with explaining("read", path):
        if path.is_dir():
            return _open_folder(path, fps, grey, eye)
        check_input(path, MAX_SOURCE_BYTES)
        if path.suffix.lower() in IMAGE_SUFFIXES:
            from oculet.sources.stacks import TiffStack, find_pages
            from oculet.sources.stills import ImageFiles

            pages = find_pages(path)
            if len(pages.offsets) > 1 or pages.cut_short:
                return TiffStack(path, pages, fps=fps, grey=grey)
            return ImageFiles(path, [path], fps=fps, grey=grey)
        if timestamps_path(path).exists():
            return StampedSource(path, [path], fps=fps, grey=grey)
        return VideoSource(path, fps=fps, grey=grey)


def _open_folder(folder: Path, fps: float | None, grey: bool, eye: int | None) -> FrameSource:
    if eyes := eye_videos(folder):
        if eye is None and len(eyes) > 1:
            raise OculetError(f"{folder} holds two eye cameras; choose one with eye=0 or eye=1, or name its video")
        if eye is not None and eye not in eyes:
            raise OculetError(f"{folder} holds no video of eye {eye}")
        return StampedSource(folder, eyes[min(eyes) if eye is None else eye], fps=fps, grey=grey)
    if images := files_with(folder, IMAGE_SUFFIXES):
        from oculet.sources.stacks import stacks_among
        from oculet.sources.stills import ImageFiles

        if stacks := stacks_among(images):
            raise OculetError(f"{folder} holds TIFF stacks, such as {stacks[0].name}; name one of them")
        return ImageFiles(folder, images, fps=fps, grey=grey)
    hint = "; name one of its videos" if files_with(folder, VIDEO_SUFFIXES) else ""
    raise OculetError(f"{folder} holds no images{hint}")
