import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import Calibration, GazeSample, OculetError, Recording, Screen
from oculet.calibration import METHODS

STORED = Path(__file__).with_name("calibration-v1.json")
SAMPLE = GazeSample(0, 0.0, "ok", 1.0, -10.0, 5.0, 20.0, 10.0, 600.0, 3.0, -4.0, 6.0)._replace(
    left_yaw_deg=8.0, right_yaw_deg=2.0, left_pitch_deg=-8.0, right_pitch_deg=-12.0
)
TRACKER = {
    "models": {"gaze": "a" * 64},
    "camera": {"width_px": 640, "height_px": 480, "fx_px": 650.0},
    "settings": {"mirrored": False},
}


@pytest.mark.parametrize("method", METHODS)
def test_a_calibration_survives_its_file_and_a_recordings_sidecar(lab, tmp_path, method):
    recording, targets = lab.grid(2, 2, 2)
    targets["perpendicular"] = targets["frame"] < 2
    calibration = Calibration.fit(recording.with_metadata(**TRACKER), targets, lab.screen, method, distance_mm=600)
    calibration.save(tmp_path / "me.json")
    calibration.apply(recording).save(tmp_path / "applied.csv")
    metadata = Recording.load(tmp_path / "applied.csv").metadata
    assert Calibration.load(tmp_path / "me.json") == Calibration.from_dict(metadata["calibration"]) == calibration
    assert Screen(**metadata["screen"]) == lab.screen


def test_a_file_of_version_1_still_gives_the_same_point():
    calibration = Calibration.load(STORED)
    assert calibration.point_px(SAMPLE) == pytest.approx((985.73, 803.98), abs=0.01)
    assert len(calibration.quality.targets) == 4


def test_saving_keeps_a_different_file(lab, tmp_path):
    path = tmp_path / "me.json"
    Calibration.load(STORED).save(path)
    with pytest.raises(OculetError, match="already exists"):
        Calibration.uncalibrated(lab.screen).save(path)
    assert Calibration.load(path).calibrated


def edited(path, value):
    content = entries = json.loads(STORED.read_text())
    for key in path[:-1]:
        entries = entries[key]
    if value is ...:
        del entries[path[-1]]
    else:
        entries[path[-1]] = value
    return content


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format"], "other", "not an oculet calibration"),
        (["format_version"], 2, "upgrade oculet"),
        (["method"], "magic", "method must be one of"),
        (["method"], "ridge", "one entry for each"),
        (["screen"], ..., "screen is missing"),
        (["screen", "width_mm"], 0, "width_mm must be a number from"),
        (["screen", "width_px"], "1920", "screen.width_px must be a whole number"),
        (["mapping", "camera", "y_mm"], np.nan, "mapping.camera.y_mm must be a number"),
        (["mapping", "offset"], [1], "list of 2"),
        (["mapping", "terms", 0, "cue"], "__class__", "does not know"),
        (["quality", "targets", 1], 3, r"quality.targets\[1\] must hold named entries"),
    ],
)
def test_an_edited_file_names_the_wrong_entry(tmp_path, path, value, message):
    (tmp_path / "me.json").write_text(json.dumps(edited(path, value)))
    with pytest.raises(OculetError, match=message):
        Calibration.load(tmp_path / "me.json")


def test_a_cut_file_is_refused(tmp_path):
    (tmp_path / "me.json").write_bytes(STORED.read_bytes()[:500])
    with pytest.raises(OculetError, match="not valid JSON"):
        Calibration.load(tmp_path / "me.json")


def all_paths(content, path=()):
    if isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield (*path, key)
            yield from all_paths(content[key], (*path, key))


@pytest.mark.parametrize("value", [..., None, True, "text", [], {}, -1, 10**400, np.inf], ids=lambda v: repr(v)[:8])
def test_any_edit_is_refused_or_leaves_a_working_calibration(value):
    for path in all_paths(json.loads(STORED.read_text())):
        try:
            calibration = Calibration.from_dict(edited(path, value))
        except OculetError as error:
            assert "is damaged" in str(error)
        else:
            assert np.isfinite(calibration.point_px(SAMPLE)).all()
            assert str(calibration.quality)


@given(st.recursive(st.none() | st.floats() | st.text(), lambda inner: st.dictionaries(st.text(), inner), max_leaves=4))
def test_other_json_is_refused(content):
    with pytest.raises(OculetError):
        Calibration.from_dict(content)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": {"gaze": "b" * 64}}, "another gaze model"),
        ({"camera": {"width_px": 1280, "height_px": 720}}, "640x480, not 1280x720"),
        ({"camera": {"width_px": 640, "height_px": 480, "fx_px": 500}}, "focal length"),
        ({"settings": {"mirrored": True}}, "unmirrored"),
        ({"screen": {"width_px": 2560, "height_px": 1440}}, "another screen"),
    ],
)
def test_another_tracker_or_screen_is_refused(lab, change, message):
    recording, targets = lab.grid(2, 2)
    calibration = Calibration.fit(recording.with_metadata(**TRACKER), targets, lab.screen)
    calibration.check(TRACKER, lab.screen)
    calibration.check({"camera": None})
    other = recording.with_metadata(**TRACKER | change)
    for use in (lambda: calibration.apply(other), lambda: calibration.recentre(other, targets)):
        with pytest.raises(OculetError, match=message):
            use()


def test_a_screen_of_another_size_in_mm_is_refused():
    with pytest.raises(OculetError, match="another screen"):
        Calibration.load(STORED).check({}, Screen(1920, 1080, 344, 194))
