"""Files that users have stored. These samples are never rewritten: every later release must open them."""

from pathlib import Path

import numpy as np

from oculet import Calibration, Recording
from oculet.runtime import Model

STORED = Path(__file__).with_name("stored")


def test_a_version_1_pupil_recording_opens_whole():
    recording = Recording.load(STORED / "pupil-v1.csv")
    assert (recording.kind, len(recording.columns)) == ("pupil", 12)
    assert recording["status"].tolist() == ["ok", "ok", "closed", "closed"]
    np.testing.assert_array_equal(recording["diameter_mm"], [3.804056, 3.847111, np.nan, np.nan])
    assert recording.metadata["markers"] == [{"time_s": 103 / 30, "label": "flash"}]


def test_a_version_1_gaze_recording_opens_whole():
    recording = Recording.load(STORED / "gaze-v1.csv")
    assert (recording.kind, len(recording.columns)) == ("gaze", 29)
    assert recording["screen_x_px"].tolist() == [986.6861, 983.9428, 984.8995]
    again = Calibration.from_dict(recording.metadata["calibration"]).apply(recording)
    np.testing.assert_allclose(again["screen_y_px"], recording["screen_y_px"], atol=0.01)


def test_a_version_1_model_runs():
    model = Model.load(STORED / "model-v1.onnx", "sum")
    assert model.details == {"terms": 2}
    assert model.run(np.float32([[10, 100]]))[0].tolist() == [[321]]
