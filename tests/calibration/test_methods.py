import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from oculet import Calibration, GazeSample, OculetError, Recording
from oculet.calibration import METHODS
from oculet.geometry.screen import CameraPose
from oculet.synthetic.rig import CAMERAS, Rig, grid_px, targets_by_frame


def fit_any(lab, method, **options):
    recording, targets = lab.by_frame([lab.rig.perpendicular_px, *grid_px(lab.screen, 4, 3)], **options)
    targets["perpendicular"] = targets["frame"] == 0
    return Calibration.fit(recording, targets, lab.screen, method, distance_mm=lab.rig.distance_mm)


def test_the_rig_looks_into_the_camera_when_the_target_is_on_it():
    rig = Rig(camera=CameraPose(0, 0, 0), eye_mm=(600, 0, -600))
    recording = rig.record([rig.screen.to_px([0, 0])])
    found = [recording[name][0] for name in ("eye_x_mm", "eye_z_mm", "yaw_deg", "pitch_deg", "head_yaw_deg")]
    assert found == pytest.approx([-600, 600, -45, 0, 0])


@pytest.mark.parametrize("moving", [False, True])
def test_the_papers_hybrid_recovers_true_rays_to_under_a_millimetre(ideal, moving):
    calibration = Calibration.fit(*ideal.grid(3, 3, frames=10, moving=moving), ideal.screen, "hybrid-paper")
    assert ideal.error(calibration, moving=True).error_mm < 0.01
    assert vars(calibration.mapping.camera) == pytest.approx(vars(ideal.rig.camera), abs=0.01)


@settings(max_examples=6)
@given(x=st.floats(-300, 300), y=st.floats(-60, 350), z=st.floats(-100, 50), pitch=st.floats(-25, 25))
def test_the_papers_methods_find_any_camera_that_only_pitches(x, y, z, pitch):
    rig = Rig(camera=CameraPose(x, y, z, pitch))
    points_px = np.array([rig.perpendicular_px, *grid_px(rig.screen, 2, 2)])
    targets = {"frame": range(5), "x_px": points_px[:, 0], "y_px": points_px[:, 1], "perpendicular": [1, 0, 0, 0, 0]}
    for method in ("geometric", "hybrid-paper"):
        calibration = Calibration.fit(rig.record(points_px), targets, rig.screen, method, distance_mm=620, report=False)
        assert vars(calibration.mapping.camera) == pytest.approx(vars(rig.camera), abs=0.05)


def test_ridge_needs_to_have_seen_the_head_move(ideal):
    still, moved = (Calibration.fit(*ideal.grid(10, 10, 3, moving=m), ideal.screen, "ridge") for m in (False, True))
    assert ideal.error(still).error_mm < 8
    assert ideal.error(moved, moving=True).error_mm < ideal.error(still, moving=True).error_mm / 2


def test_hybrid_learns_a_persons_offset_and_gain_which_the_papers_cannot(lab):
    hybrid, paper = (Calibration.fit(*lab.grid(3, 3, 20), lab.screen, method) for method in ("hybrid", "hybrid-paper"))
    assert lab.error(hybrid, moving=True).error_deg < 0.8 < lab.error(paper, moving=True).error_deg


@pytest.mark.parametrize(("columns", "rows", "limit_deg"), [(1, 1, 4.5), (2, 1, 2.8), (2, 2, 1), (20, 15, 0.4)])
def test_hybrid_works_from_one_target_to_hundreds(lab, columns, rows, limit_deg):
    calibration = Calibration.fit(*lab.grid(columns, rows, 5), lab.screen)
    assert len(calibration.quality.targets) == columns * rows
    assert lab.error(calibration).error_deg < limit_deg < lab.error(Calibration.uncalibrated(lab.screen)).error_deg


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("place", CAMERAS)
def test_the_camera_may_be_anywhere_and_the_head_may_move_afterwards(make_lab, place, told):
    camera = CAMERAS[place]
    lab = make_lab(Rig(camera=camera), offset_deg=(1.5, 3), gain=(0.9, 0.85), noise_deg=0.5)
    near_mm = (camera.x_mm + 20, camera.y_mm - 10) if told else None
    calibration = Calibration.fit(*lab.grid(3, 3, 20), lab.screen, camera_at_mm=near_mm)
    still, moving = (lab.error(calibration, moving=moving).error_deg for moving in (False, True))
    assert still < 0.9
    assert moving < still + 0.7


@pytest.mark.parametrize("focal_scale", [0.75, 1.25])
def test_a_wrong_focal_length_costs_little(make_lab, focal_scale):
    errors_mm = []
    for lab in (make_lab(noise_deg=0.5), make_lab(Rig(focal_scale=focal_scale), noise_deg=0.5)):
        errors_mm.append(lab.error(Calibration.fit(*lab.grid(3, 3, 20), lab.screen), moving=True).error_mm)
    assert errors_mm[1] < errors_mm[0] + 5  # half a degree


def test_uncalibrated_is_marked_and_right_for_the_desk_it_assumes(make_lab):
    lab = make_lab(Rig(camera=CameraPose(0, -8, 0)))
    rough = Calibration.uncalibrated(lab.screen)
    assert not rough.calibrated
    assert rough.apply(lab.grid(2, 2).recording).metadata["calibration"]["method"] == "uncalibrated"
    assert lab.error(rough, moving=True).error_mm < 1e-6


@pytest.mark.parametrize("method", METHODS)
def test_one_sample_gives_the_same_point_as_a_whole_recording(lab, method, without_gaze):
    calibration = fit_any(lab, method)
    recording = without_gaze(lab.grid(3, 2, moving=True).recording, [2], "closed")
    recording = recording.with_columns(
        head_yaw_deg=np.where(recording["frame"] == 4, np.nan, recording["head_yaw_deg"])
    )
    samples = [GazeSample(**row) for row in recording.to_pandas().to_dict("records")]
    applied = calibration.apply(recording)
    points_px = np.column_stack([applied["screen_x_px"], applied["screen_y_px"]])
    np.testing.assert_allclose([calibration.point_px(sample) for sample in samples], points_px)
    assert np.isnan(points_px).any(axis=1).tolist() == [False, False, True, False, False, False]
    assert "screen_x_px" not in recording


def test_a_ray_that_points_away_from_the_screen_has_no_point(ideal):
    sample = GazeSample(0, 0.0, "ok", 1.0, pitch_deg=0.0, yaw_deg=120.0, eye_x_mm=0.0, eye_y_mm=0.0, eye_z_mm=600.0)
    assert np.isnan(Calibration.uncalibrated(ideal.screen).point_px(sample)).all()


def test_applying_replaces_smoothed_points_too(lab):
    recording, targets = lab.grid(3, 3)
    recording = recording.with_columns(
        smooth_yaw_deg=recording["yaw_deg"], smooth_pitch_deg=recording["pitch_deg"], smooth_x_px=np.zeros(9)
    )
    applied = Calibration.fit(recording, targets, lab.screen).apply(recording)
    np.testing.assert_allclose(applied["smooth_x_px"], applied["screen_x_px"])


def test_a_table_with_only_the_ray_and_no_sidecar_is_enough(lab, tmp_path):
    recording, targets = lab.grid(3, 3, 5)
    names = ["frame", "time_s", "status", "confidence", "pitch_deg", "yaw_deg", "eye_x_mm", "eye_y_mm", "eye_z_mm"]
    recording.to_pandas()[names].to_csv(tmp_path / "own.csv", index=False)
    bare = Recording.load(tmp_path / "own.csv")
    assert lab.error(Calibration.fit(bare, targets, lab.screen)).error_deg < 0.7
    with pytest.raises(OculetError, match="no such column"):
        Calibration.fit(recording, targets, lab.screen).apply(bare)


@pytest.mark.parametrize(
    ("method", "columns", "rows", "message"),
    [
        ("ridge", 2, 1, "at least 3"),
        ("ridge", 5, 1, "one line"),
        ("hybrid-paper", 1, 1, "at least 3"),
        ("hybrid-paper", 1, 5, "one line"),
        ("geometric", 1, 1, "at least 2"),
        ("geometric", 3, 3, "perpendicular"),
        ("magic", 3, 3, "choose from"),
    ],
)
def test_targets_that_do_not_suit_the_method_are_refused(lab, method, columns, rows, message):
    with pytest.raises(OculetError, match=message):
        Calibration.fit(*lab.grid(columns, rows, 10), lab.screen, method, distance_mm=600)


def test_a_distance_in_the_wrong_unit_or_none_is_refused(lab):
    for distance_mm in (None, 60, np.nan):
        with pytest.raises(OculetError, match="viewing distance"):
            Calibration.fit(*lab.grid(3, 3), lab.screen, "geometric", distance_mm=distance_mm)


@pytest.mark.parametrize(("status", "message"), [("no_face", "no face"), ("closed", "eyes are open")])
def test_a_recording_without_gaze_is_refused(lab, without_gaze, status, message):
    recording, targets = lab.grid(3, 3)
    with pytest.raises(OculetError, match=message):
        Calibration.fit(without_gaze(recording, slice(None), status), targets, lab.screen)


@pytest.mark.parametrize(("gain", "message"), [((-1, 1), "mirrored"), ((1, -1), "count down")])
def test_gaze_that_runs_against_the_targets_is_refused(make_lab, gain, message):
    lab = make_lab(gain=gain, noise_deg=1)
    with pytest.raises(OculetError, match=message):
        Calibration.fit(*lab.grid(3, 3), lab.screen)


def test_a_persons_offset_rolls_with_their_head(make_lab):
    lab = make_lab(Rig(camera=CameraPose(0, -8, 0)), offset_deg=(0, 6))
    calibration = Calibration.fit(*lab.grid(3, 3), lab.screen)
    lab.offset_deg = (6 * np.sin(np.radians(15)), 6 * np.cos(np.radians(15)))
    recording, targets = lab.grid(3, 2)
    rolled = recording.with_columns(head_roll_deg=np.full(6, 15.0))
    assert (
        calibration.validate(rolled, targets).error_deg < 0.3 < 1.3 < calibration.validate(recording, targets).error_deg
    )


def test_gaze_does_not_jump_when_one_eye_is_hidden(ideal):
    both, targets = ideal.grid(3, 3)
    yaw, pitch, hidden = both["yaw_deg"], both["pitch_deg"], np.full(9, np.nan)
    both = both.with_columns(
        left_yaw_deg=yaw + 3, right_yaw_deg=yaw - 3, left_pitch_deg=pitch - 1, right_pitch_deg=pitch + 1
    )
    left = both.with_columns(yaw_deg=yaw + 3, pitch_deg=pitch - 1, right_yaw_deg=hidden, right_pitch_deg=hidden)
    assert Calibration.fit(both, targets, ideal.screen).validate(left, targets).error_deg < 0.3


@pytest.mark.parametrize("scale", [0, 0.001, -1, 1e200])
def test_eye_positions_in_another_unit_are_refused(lab, scale):
    recording, targets = lab.grid(3, 3)
    with pytest.raises(OculetError, match="frame 0 of the recording has eye_z_mm"):
        Calibration.fit(recording.with_columns(eye_z_mm=recording["eye_z_mm"] * scale), targets, lab.screen)


@given(
    rays=arrays(float, st.tuples(st.just(7), st.integers(1, 8)), elements=st.floats(-1, 1)),
    method=st.sampled_from(["hybrid", "ridge", "geometric"]),
)
def test_any_gaze_gives_a_storable_calibration_or_a_refusal(rays, method):
    rig = Rig()
    points_px = (rays[:2].T + 1) * rig.screen.centre_px
    yaw, pitch, x, y, z = rays[2:] * np.array([[180], [90], [500], [500], [500]])
    recording = rig.record(points_px).with_columns(
        yaw_deg=yaw, pitch_deg=pitch, eye_x_mm=x, eye_y_mm=y, eye_z_mm=z + 600
    )
    targets = targets_by_frame(points_px) | {"perpendicular": recording["frame"] == 0}
    try:
        calibration = Calibration.fit(recording, targets, rig.screen, method, distance_mm=600)
    except OculetError:
        return
    assert Calibration.from_dict(calibration.to_dict()) == calibration
