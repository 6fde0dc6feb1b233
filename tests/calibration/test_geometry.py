import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import OculetError, Screen
from oculet.geometry.directions import angle_between_deg, angles_from_direction, direction_from_angles
from oculet.geometry.quality import data_quality
from oculet.geometry.screen import CameraPose

SCREEN = Screen(1920, 1080, 480, 270)
angle_deg = st.floats(-80, 80)


def test_pitch_grows_upward_and_yaw_to_the_subjects_right():
    assert direction_from_angles(0, 0) == pytest.approx([0, 0, -1])
    assert direction_from_angles(np.pi / 2, 0) == pytest.approx([0, -1, 0])
    assert direction_from_angles(0, np.pi / 2) == pytest.approx([-1, 0, 0])


@given(angle_deg, angle_deg, st.floats(0.01, 1000))
def test_angles_survive_a_round_trip_at_any_length(pitch, yaw, length):
    direction = direction_from_angles(*np.radians([pitch, yaw]))
    assert np.degrees(angles_from_direction(direction * length)) == pytest.approx([pitch, yaw], abs=1e-9)


def test_tiny_angles_are_exact():
    assert angle_between_deg([0, 0, 1], [1e-9, 0, 1]) == pytest.approx(np.degrees(1e-9))


def test_screen_units():
    assert SCREEN.to_mm([[960, 0], [0, 1080]]).tolist() == [[0, 0], [-240, 270]]
    assert SCREEN.to_px([-240, 270]).tolist() == [0, 1080]
    assert SCREEN.to_deg([1920, 1080], 240) == pytest.approx([45, np.degrees(np.arctan(135 / 240 / 2**0.5))])


@pytest.mark.parametrize(
    "size",
    [(0, 1080, 344, 194), (1920, 1080, 34.4, 19.4), (1920, 1080, 194, 344), (1920, "1080", 344, 194)]
    + [(1920, 1080, bad, 194) for bad in (np.nan, np.inf, None, True)],
)
def test_impossible_screens_are_refused(size):
    with pytest.raises(OculetError, match="screen"):
        Screen(*size)


def test_camera_pose_signs():
    ahead, down = [0, 0, 1], [0, 1, 0]
    assert CameraPose(1, 2, 3).to_screen_axes([10, 20, 600]) == pytest.approx([-9, 22, -597])
    assert CameraPose(pitch_deg=90).to_screen_axes(ahead) == pytest.approx([0, -1, 0])
    assert CameraPose(yaw_deg=90).to_screen_axes(ahead) == pytest.approx([1, 0, 0])
    assert CameraPose(roll_deg=90).to_screen_axes(down) == pytest.approx([-1, 0, 0])


@given(angle_deg, angle_deg, angle_deg)
def test_camera_pose_is_rigid(pitch, yaw, roll):
    pose = CameraPose(5, -8, 20, pitch, yaw, roll)
    assert np.linalg.det(pose.rotation) == pytest.approx(1)
    assert pose.to_camera_axes(pose.to_screen_axes([30, -40, 600])) == pytest.approx([30, -40, 600])


def test_data_quality_known_answers():
    gaze = [[1, 0], [np.nan, 0], [3, 0], [2, 1], [2, -1]]
    quality = data_quality(gaze, [0, 0])
    assert quality.accuracy_deg == pytest.approx([2])
    assert quality.rms_s2s_deg == pytest.approx([3**0.5])
    assert quality.std_deg == pytest.approx([1])
    assert quality.bcea_deg2 == pytest.approx([2 * np.log(1 / 0.32) * np.pi * 2 / 3])
    assert quality.data_loss_percent == pytest.approx([20])


def test_targets_are_scored_apart_and_one_sample_has_no_precision():
    quality = data_quality([[0, 0], [0, 0], [10, 1]], [[0, 0], [10, 0], [5, 5]], [0, 0, 1])
    np.testing.assert_allclose(quality.accuracy_deg, [0, 1, np.nan], atol=1e-9)
    np.testing.assert_allclose(quality.rms_s2s_deg, [0, np.nan, np.nan])
    np.testing.assert_allclose(quality.std_deg, [0, np.nan, np.nan])
