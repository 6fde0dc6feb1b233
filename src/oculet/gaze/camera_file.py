"""Intrinsics from a calibration file written by OpenCV's FileStorage: YAML, XML or JSON."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.files import PathLike, check_input, explaining
from oculet.geometry.camera import Camera
from oculet.geometry.directions import Floats

MAX_FILE_BYTES = 8 << 20
# OpenCV's parsers recurse. A calibration is three levels deep, and has a few dozen lists.
MAX_BRACKETS = 500
# Names as in OpenCV's samples and ROS, compared without case or underscores.
MATRIX_NAMES = ("cameramatrix", "k", "mtx", "intrinsics")
DISTORTION_NAMES = ("distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist", "d")
# The principal point lies near the middle; further than this, in image sides, and the file is for another size.
MAX_OFF_CENTRE = 0.15


@dataclass(frozen=True)
class CameraFile:
    path: PathLike
    intrinsics_px: tuple[float, float, float, float]
    distortion: tuple[float, ...]
    size_px: tuple[int, int] | None

    def resized(self, width_px: int, height_px: int) -> Camera:
        """The camera for frames of this size."""
        stated = self.size_px or (width_px, height_px)
        camera = Camera(*stated, *self.intrinsics_px, self.distortion).resized(width_px, height_px)
        off_centre = max(abs(camera.cx_px / width_px - 0.5), abs(camera.cy_px / height_px - 0.5))
        if self.size_px is None and off_centre > MAX_OFF_CENTRE:
            raise OculetError(
                f"{self.path} seems made for another size than {width_px}x{height_px}; "
                "add its image_width and image_height"
            )
        return camera


def read_camera_file(path: PathLike) -> CameraFile:
    with explaining("read", path):
        text = check_input(path, MAX_FILE_BYTES).read_text(encoding="utf-8-sig", errors="replace").lstrip()
    if len(re.findall(r"[\[{<]|:[ \t]*\S+:|-[ \t]+-", text)) > MAX_BRACKETS:
        raise OculetError(f"{path} has more than {MAX_BRACKETS} lists or elements, so it is no camera calibration")
    if not text.startswith(("%YAML", "<", "{")):
        # ROS and PyYAML write no header, and OpenCV wants a list indented under its key.
        text = "%YAML:1.0\n" + re.sub(r"(?m)^(?=-? )", "  ", text)
    try:
        storage = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {key.lower().replace("_", ""): storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118
        matrix, distortion, width, height, fisheye = (
            next((_numbers(nodes[name]) for name in names if name in nodes), np.empty(0))
            for names in (MATRIX_NAMES, DISTORTION_NAMES, ["imagewidth"], ["imageheight"], ["fisheyemodel"])
        )
        lens = nodes["distortionmodel"].string() if "distortionmodel" in nodes else ""
    except (cv2.error, SystemError, ValueError):
        raise OculetError(f"{path} is not a calibration file in OpenCV's YAML, XML or JSON") from None
    if matrix.size != 9:
        raise OculetError(f"{path} has no 3x3 camera_matrix")
    fx, _, cx, _, fy, cy, _, _, last = matrix.tolist()
    if not (np.isfinite([*matrix, *distortion]).all() and min(fx, fy, cx, cy) >= 1 and last == 1):
        raise OculetError(f"the camera_matrix in {path} must be [fx 0 cx; 0 fy cy; 0 0 1], in pixels")
    if fisheye.any() or lens in ("equidistant", "fisheye") or distortion[8:].any():
        raise OculetError(f"{path} uses a fisheye, prism or tilted lens model; calibrate with OpenCV's standard one")
    coefficients = tuple([*distortion.tolist(), *[0.0] * 8][:8]) if distortion.any() else ()
    size = np.concatenate([width, height])
    if size.size not in (0, 2) or not np.all((size >= 1) & (size < 1e6)):
        raise OculetError(f"{path} needs both image_width and image_height, in pixels, or neither")
    return CameraFile(path, (fx, fy, cx, cy), coefficients, (int(size[0]), int(size[1])) if size.size else None)


def _numbers(node: cv2.FileNode) -> Floats:
    """The numbers of a stored matrix, of nested lists or of a scalar."""
    if node.isMap():
        return _numbers(node.getNode("data"))
    if node.isSeq():
        return np.concatenate([np.empty(0), *(_numbers(node.at(place)) for place in range(node.size()))])
    if not (node.isReal() or node.isInt()):
        raise ValueError("not a number")
    return np.array([node.real()])
