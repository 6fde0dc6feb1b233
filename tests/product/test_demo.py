import numpy as np
import pandas as pd

from oculet import Calibration, Recording, read_frames
from oculet.demo.clips import FOLDER


def test_the_demo_measures_what_was_rendered(demo_folder):
    pupil, truth = Recording.load(demo_folder / "eye.csv"), pd.read_csv(FOLDER / "eye-truth.csv")
    assert np.nanmedian(np.abs(pupil["major_px"] / truth["major_px"] - 1)) < 0.02
    closed_s = pupil["time_s"][pupil["status"] != "ok"]
    assert 3.4 <= closed_s.min() < closed_s.max() <= 3.8
    assert Calibration.load(demo_folder / "calibration.json").quality.error_deg < 2
    assert len(list(read_frames(demo_folder / "face-overlay.mp4"))) == len(Recording.load(demo_folder / "face.csv"))
    assert next(read_frames(demo_folder / "demo.png")).image.std() > 20


def test_the_demo_leaves_other_files_of_its_names_alone(run, tmp_path):
    (tmp_path / "eye.mp4").write_text("my own video")
    assert "already exists" in run("demo", "-o", tmp_path).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my own video"]
