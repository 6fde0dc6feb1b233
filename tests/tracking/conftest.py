import shutil
from itertools import islice

import pytest
from clips import write_video

from oculet import read_frames
from oculet.demo.clips import FOLDER


@pytest.fixture(scope="session")
def eye_images():
    """Every fifth frame of the demo's eye, which includes its blink."""
    with read_frames(FOLDER / "eye.mp4", grey=True) as frames:
        return [frame.image for frame in islice(frames, 0, None, 5)]


@pytest.fixture(scope="session")
def eye_master(eye_images, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("eye") / "eye.mp4", eye_images, options={"preset": "ultrafast"})


@pytest.fixture
def eye(eye_master, tmp_path):
    return shutil.copyfile(eye_master, tmp_path / "eye.mp4")


@pytest.fixture(scope="session")
def face(tmp_path_factory):
    with read_frames(FOLDER / "face.mp4") as frames:
        images = [frame.image for frame in islice(frames, 8)]
    return write_video(tmp_path_factory.mktemp("face") / "face.mp4", images, options={"preset": "ultrafast"})
