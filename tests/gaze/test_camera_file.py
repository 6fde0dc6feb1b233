import json

import cv2
import numpy as np
import pytest

from oculet import OculetError
from oculet.gaze.camera_file import read_camera_file
from oculet.geometry.camera import Camera

MATRIX = [[661.0, 0, 342], [0, 653, 248], [0, 0, 1]]
DISTORTION = [-0.1, 0.05, 0.001, 0.002, 0.0]
EXPECTED = Camera(640, 480, 661, 653, 342, 248, (*DISTORTION, 0, 0, 0))
ROS = """image_width: 640
image_height: 480
camera_name: webcam
camera_matrix:
  rows: 3
  cols: 3
  data: [661, 0, 342, 0, 653, 248, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.1, 0.05, 0.001, 0.002, 0]
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "camera").write_text(text, encoding="utf-8")
        return read_camera_file(tmp_path / "camera")

    return read


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_files_as_opencv_writes_them(tmp_path, suffix):
    path = tmp_path / f"camera.{suffix}"
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.array(MATRIX))
    storage.write("distortion_coefficients", np.array([DISTORTION]))
    storage.release()
    assert read_camera_file(path).resized(640, 480) == EXPECTED
    assert read_camera_file(path).resized(1280, 960).fx_px == 1322


@pytest.mark.parametrize(
    "text",
    [
        ROS,
        "\ufeff" + ROS.replace("\n", "\r\n"),
        json.dumps({"cameraMatrix": MATRIX, "distCoeffs": [DISTORTION]}),
        "camera_matrix:\n- - 661.0\n  - 0.0\n  - 342.0\n- - 0.0\n  - 653.0\n  - 248.0\n- - 0.0\n  - 0.0\n  - 1.0\n"
        "dist_coeff:\n- - -0.1\n  - 0.05\n  - 0.001\n  - 0.002\n  - 0.0\n",
    ],
    ids=["ros", "notepad", "json-lists", "pyyaml"],
)
def test_files_as_other_tools_write_them(read, text):
    assert read(text).resized(640, 480) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("not a calibration", "not a calibration file"),
        ("focal: 600", "no 3x3 camera_matrix"),
        (ROS.replace("661", "-661"), "must be"),
        (ROS.replace("661", "wide"), "not a calibration file"),
        (json.dumps({"K": np.transpose(MATRIX).tolist()}), "must be"),
        (ROS.replace("plumb_bob", "equidistant"), "fisheye"),
        (ROS.replace("image_height: 480", ""), "both image_width and image_height"),
        ("k: " + "[" * 100_000, "no camera calibration"),
        ("k: " * 100_000, "no camera calibration"),
    ],
    ids=range(9),
)
def test_bad_files_name_the_cause(read, text, cause):
    with pytest.raises(OculetError, match=cause):
        read(text)


def test_a_file_without_a_size_must_fit_the_frames(read):
    with pytest.raises(OculetError, match="another size"):
        read(json.dumps({"camera_matrix": MATRIX})).resized(1920, 1080)
