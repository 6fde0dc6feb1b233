import itertools
import math
from dataclasses import asdict

import cv2
import numpy as np
import onnx
import pandas as pd
import pytest

from oculet import Calibration, Frame, GazeTracker, OculetError, Recording, Screen, read_frames
from oculet.demo.clips import FOLDER
from oculet.gaze.draw import draw_gaze
from oculet.gaze.normalise import CropSpec
from oculet.geometry.camera import Camera
from oculet.geometry.directions import angle_between_deg, direction_from_angles
from oculet.runtime import write_manifest
from oculet.synthetic.heads.participant import SimulatedParticipant

SCREEN = Screen(1920, 1080, 344, 194)
DOTS = [(x, y) for y in (100, 540, 980) for x in (150, 960, 1770)]


@pytest.fixture
def person():
    return SimulatedParticipant(SCREEN)


def look(person, point_px, time_s):
    person.look_at(*point_px)
    return person.frame(time_s)


def error_deg(sample, person):
    found = direction_from_angles(*np.radians([sample.pitch_deg, sample.yaw_deg]))
    return angle_between_deg(found, person.target_mm - person.eye_mm)


@pytest.mark.parametrize("distance_mm", [300, 600, 1200])
def test_rays_and_distance_from_near_to_far(distance_mm):
    person, tracker, errors = SimulatedParticipant(SCREEN, distance_mm=distance_mm), GazeTracker(), []
    for time_s, dot in enumerate(DOTS[::2]):
        sample = tracker.update(look(person, dot, time_s))
        assert (sample.status, sample.faces) == ("ok", 1)
        errors.append(error_deg(sample, person))
    assert np.mean(errors) < 8
    assert sample.eye_z_mm == pytest.approx(distance_mm, rel=0.1)


def test_head_angles_have_the_documented_signs(person):
    tracker = GazeTracker(stills=True)
    rest = tracker.update(person.frame(0))
    person.move_head(x_mm=50, pitch_deg=12, yaw_deg=-20, roll_deg=10)
    moved = tracker.update(person.frame(1))
    change = [
        getattr(moved, name) - getattr(rest, name) for name in ("head_pitch_deg", "head_yaw_deg", "head_roll_deg")
    ]
    assert change == pytest.approx((12, -20, 10), abs=6)
    assert moved.eye_x_mm - rest.eye_x_mm == pytest.approx(-50, abs=8)


def test_a_mirrored_feed_gives_the_same_sample(person):
    person.move_head(x_mm=60, yaw_deg=10)
    frame = look(person, (1700, 300), 0)
    plain = GazeTracker().update(frame)
    mirrored = GazeTracker(mirrored=True).update(Frame(frame.image[:, ::-1], frame.time_s, frame.index))
    assert mirrored[:-1] == plain[:-1]
    assert mirrored.detail.landmarks_px[:, 0] == pytest.approx(639 - plain.detail.landmarks_px[:, 0])


def test_no_gaze_during_a_blink(person):
    tracker, states = GazeTracker(), []
    for number in range(40):
        if number == 15:
            person.blink(0.3)
        sample = tracker.update(person.frame(number / 60))
        states.append((person.closure, sample.status))
        assert math.isnan(sample.yaw_deg) == math.isnan(sample.smooth_yaw_deg) == (sample.status != "ok")
        assert math.isfinite(sample.eye_z_mm)
    assert {status for closure, status in states if closure > 0.5} == {"closed"}
    assert {status for _, status in states[:15] + states[-3:]} == {"ok"}


@pytest.mark.parametrize("stills", [False, True])
def test_looking_down_is_not_a_blink(person, stills):
    tracker = GazeTracker(stills=stills)
    ahead = tracker.update(look(person, (960, 0), 0))
    person.look_at(960, 1080)  # from the screen's top to its bottom
    assert {tracker.update(person.frame(number / 30)).status for number in range(1, 8)} == {"ok"}
    person.look_at(960, 1700)  # 30 degrees down
    samples = [tracker.update(person.frame(number / 30)) for number in range(8, 16)]
    assert {sample.status for sample in samples} == {"ok"}
    assert samples[-1].pitch_deg < ahead.pitch_deg - 20


def test_a_hand_over_the_eyes(person):
    tracker = GazeTracker()
    frame = person.frame(0)
    landmarks_px = tracker.update(frame).detail.landmarks_px.astype(int)
    image, skin = frame.image.copy(), (200, 150, 130)
    cv2.ellipse(image, landmarks_px[159].tolist(), (28, 60), 10, 0, 360, skin, -1)
    one = tracker.update(Frame(image, 0.03, 1))
    assert (one.status, one.eyes_used) == ("ok", 1)
    assert math.isnan(one.right_openness)
    assert error_deg(one, person) < 12
    cv2.ellipse(image, landmarks_px[386].tolist(), (28, 60), 10, 0, 360, skin, -1)
    assert tracker.update(Frame(image, 0.06, 2)).status in ("eyes_hidden", "no_face")
    assert tracker.update(Frame(frame.image, 0.1, 3)).eyes_used == 2


def test_a_face_that_slides_out_of_the_frame(person):
    tracker, used = GazeTracker(), []
    for number, x_mm in enumerate(range(200, 400, 20)):
        person.move_head(x_mm, yaw_deg=-20)
        sample = tracker.update(person.frame(number / 10))
        used.append(sample.eyes_used)
        assert sample.status != "ok" or error_deg(sample, person) < 12
    assert used == sorted(used, reverse=True)
    assert set(used) == {2, 1, 0}


def test_following_agrees_with_the_mesh_on_every_frame(person):
    trackers, errors = (GazeTracker(), GazeTracker(follow=False)), []
    for number in range(36):
        person.move_head(number, 0.5 * number, yaw_deg=0.4 * number)
        frame = look(person, DOTS[number // 4], number / 30)
        errors.append([error_deg(tracker.update(frame), person) for tracker in trackers])
    following, meshing = np.mean(errors, axis=0)
    assert following < meshing + 0.3


def test_a_screen_alone_gives_a_rough_point(person):
    tracker = GazeTracker(screen=SCREEN)
    samples = [tracker.update(look(person, dot, time_s)) for time_s, dot in enumerate(DOTS)]
    misses_px = [math.dist((s.screen_x_px, s.screen_y_px), dot) for s, dot in zip(samples, DOTS, strict=True)]
    assert np.mean(misses_px) < 400  # guessing the centre gives 730
    assert tracker.describe()["settings"]["calibrated"] is False
    assert GazeTracker().update(person.frame(20)).screen_x_px is None


def calibrate(tracker, frames):
    recording = Recording.from_samples("gaze", list(tracker.track(frames)), tracker.describe())
    targets = {"frame": range(9), "x_px": [x for x, _ in DOTS], "y_px": [y for _, y in DOTS]}
    tracker.calibration = Calibration.fit(recording, pd.DataFrame(targets), SCREEN)
    return tracker.calibration


def test_a_wrong_focal_length_costs_little_after_calibration(person):
    frames = [look(person, dot, time_s) for time_s, dot in enumerate(DOTS)]
    person.move_head(40, 15, 40)
    later = [look(person, dot, 10 + time_s) for time_s, dot in enumerate(DOTS)]
    misses_deg = []
    for focal_px in person.camera.fx_px * np.array([1, 0.75, 1.25]):
        tracker = GazeTracker(camera=Camera(640, 480, focal_px, focal_px, 319.5, 239.5))
        calibrate(tracker, frames)
        found_px = [(sample.screen_x_px, sample.screen_y_px) for sample in tracker.track(later)]
        misses_deg.append(np.degrees(np.linalg.norm(SCREEN.to_mm(found_px) - SCREEN.to_mm(DOTS), axis=1).mean() / 510))
    assert max(misses_deg) < misses_deg[0] + 1


def test_a_calibration_is_swapped_in_and_a_wrong_one_keeps_it(person):
    tracker = GazeTracker()
    calibration = calibrate(tracker, [look(person, dot, time_s) for time_s, dot in enumerate(DOTS)])
    sample = tracker.update(look(person, (600, 700), 20))
    assert math.dist((sample.screen_x_px, sample.screen_y_px), (600, 700)) < 120
    for _ in range(2):
        with pytest.raises(OculetError, match="camera"):
            tracker.update(Frame(np.zeros((720, 1280), np.uint8)))
    other = GazeTracker(screen=SCREEN, mirrored=True)
    with pytest.raises(OculetError, match="mirror"):
        other.calibration = calibration
    assert not other.calibration.calibrated


def test_reset_and_stills_forget_earlier_frames(person):
    first = person.frame(0)
    person.move_head(3, yaw_deg=2)
    second = person.frame(0.03)
    fresh, tracker, stills = GazeTracker().update(second), GazeTracker(), GazeTracker(stills=True)
    tracker.update(first)
    tracker.reset()
    assert tracker.update(second)[:-1] == fresh[:-1]
    alone, _, later = stills.track([second, first, second])
    assert later[:-1] == alone[:-1]


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_frame_is_a_row_of_missing_values(level):
    sample = GazeTracker(screen=SCREEN).update(Frame(np.full((48, 64), level, np.uint8), 1.5, 7, "a.png"))
    assert (sample.frame, sample.time_s, sample.file, sample.status, sample.faces) == (7, 1.5, "a.png", "no_face", 0)
    assert np.isnan([sample.yaw_deg, sample.eye_z_mm, sample.screen_x_px, sample.left_openness]).all()


@pytest.mark.parametrize("name", ["human-640x480.mp4", "two-eyes-mjpeg.avi", "mouse-dark-pupil.m4v"])
def test_close_up_eyes_give_no_gaze(shared, name):
    frames = itertools.islice(read_frames(shared / "data/measure/eye-clips" / name), 20)
    assert {sample.status for sample in GazeTracker().track(frames)} == {"no_face"}


def test_intrinsics_set_the_distance(person):
    frame = person.frame(0)
    short, long = (GazeTracker(camera=Camera(640, 480, f, f, 319.5, 239.5)).update(frame) for f in (500, 1000))
    assert long.eye_z_mm / short.eye_z_mm == pytest.approx(2, rel=0.02)
    tracker = GazeTracker(fov_deg=90)
    tracker.update(frame)
    assert tracker.describe()["camera"]["fx_px"] == pytest.approx(400)
    with pytest.raises(OculetError, match="not both"):
        GazeTracker(camera="camera.yml", fov_deg=60)


def constant_model(path, spec, crop=None):
    """A network that answers 0.1 rad up for any crop of the right shape."""
    shape = f"N,{spec.height_px},{spec.width_px},{3 if spec.colour else 1}"
    text = f"""<ir_version: 8, opset_import: ["": 17]> g (float[{shape}] image) => (float[N,2] gaze)
        <float[1,2] zero = {{0, 0}}, float[2] answer = {{0.1, 0}}> {{
        means = ReduceMean<axes=[1,2,3]>(image)  column = Flatten(means)  gaze = Gemm(column, zero, answer) }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    write_manifest(path, "gaze", {"crop": asdict(spec) if crop is None else crop})
    return path


@pytest.mark.parametrize(
    "spec",
    [CropSpec("face", 224, 224, 0.8, True), CropSpec("eyes", 90, 30, 1.4), CropSpec("eye", 30, 18, 1.5)],
    ids=lambda spec: spec.kind,
)
def test_any_crop_runs_by_its_manifest(tmp_path, person, spec):
    tracker = GazeTracker(model=constant_model(tmp_path / "model.onnx", spec))
    sample = tracker.update(person.frame(0))
    to_camera_deg = math.degrees(math.atan2(sample.eye_y_mm + 25 * (spec.kind == "face"), sample.eye_z_mm))
    assert (sample.status, sample.pitch_deg) == ("ok", pytest.approx(to_camera_deg + math.degrees(0.1), abs=0.2))
    person.blink(1)
    assert tracker.update(person.frame(0.4)).status == "closed"


@pytest.mark.parametrize("crop", [{}, {"kind": "nose"}, {"width_px": 31}, {"width_px": 10**9}, {"mm_per_px": "1"}])
def test_a_wrong_manifest_is_refused(tmp_path, crop):
    spec = CropSpec("eye", 30, 18, 1.5)
    with pytest.raises(OculetError, match="crop that its manifest describes"):
        GazeTracker(model=constant_model(tmp_path / "model.onnx", spec, crop and asdict(spec) | crop))


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_drawn_ray_points_where_the_eyes_look(person, mirrored):
    image = look(person, (1900, 0), 0).image
    sample = GazeTracker(mirrored=mirrored).update(Frame(image[:, ::-1] if mirrored else image))
    grey = np.zeros((480, 640), np.uint8)
    draw_gaze(grey, sample)
    reach_px = np.nonzero(grey > 240)[1].mean() - sample.detail.landmarks_px[:, 0].mean()
    assert reach_px * (1 if mirrored else -1) > 15


def test_real_blinks_give_no_gaze(shared):
    shut = (145, 179, 215, 254)  # model-labelled
    frames = itertools.islice(read_frames(shared / "data/measure/face-clips/head-turns.avi"), 130, 270)
    statuses = {sample.frame: sample.status for sample in GazeTracker().track(frames)}
    assert {statuses[number] for number in shut} == {"closed"}
    assert {status for number, status in statuses.items() if all(not -3 < number - n < 10 for n in shut)} == {"ok"}


def test_catching_up_between_frames_changes_no_sample():
    eager, plain = GazeTracker(), GazeTracker()
    for frame in read_frames(FOLDER / "face.mp4"):
        expected = plain.update(frame)._replace(detail=None)
        np.testing.assert_equal(eager.update(frame)._replace(detail=None), expected)
        eager.catch_up()
        frame.image[:] = 0
