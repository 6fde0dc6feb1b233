import json
import shutil
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from oculet import Screen
from oculet.errors import OculetError
from oculet.synthetic.heads.participant import SimulatedParticipant
from oculet.synthetic.rig import Rig, grid_px
from oculet.training.datasets.crops import INPUTS, cut_crops
from oculet.training.datasets.gaze import read_sittings

LAPTOP = Screen(1280, 800, 286, 179)
CALIBRATION = (
    "[resolution]\n640;480\n[intrinsics]\n520;0;320\n0;521;240\n0;0;1\n[R]\n1;0;0\n0;-1;0\n0;0;-1\n[T]\n0\n0\n1\n"
)


@pytest.fixture(scope="module")
def mpii(tmp_path_factory):
    """The simulated participant, written as the set's readme describes."""
    person = tmp_path_factory.mktemp("mpii") / "p03"
    for name in ("day01", "Calibration"):
        (person / name).mkdir(parents=True)
    participant, lines = SimulatedParticipant(LAPTOP, distance_mm=450), []
    camera = participant.camera
    for number, target_px in enumerate(grid_px(LAPTOP, 4, 3).round()):
        participant.look_at(*target_px)
        cv2.imwrite(str(person / f"day01/{number:04}.jpg"), participant.frame(number).image[..., ::-1])
        marks_mm = participant.eye_mm + np.array(
            [[-45, 0, 0], [-18, 0, 0], [18, 0, 0], [45, 0, 0], [-25, 70, 0], [25, 70, 0]]
        )
        values = *target_px, *camera.project(marks_mm).ravel(), 0, 0, 0, *participant.eye_mm, *marks_mm.mean(axis=0)
        lines.append(" ".join(map(str, (f"day01/{number:04}.jpg", *values, *participant.target_mm, "left\r\n"))))
    (person / "p03.txt").write_text("".join(lines))
    matrix = [[camera.fx_px, 0, camera.cx_px], [0, camera.fy_px, camera.cy_px], [0, 0, 1]]
    savemat(person / "Calibration/Camera.mat", {"cameraMatrix": matrix, "distCoeffs": np.zeros((1, 5))})
    size = {"width_pixel": 1280, "height_pixel": 800, "width_mm": 286.0, "height_mm": 179.0}
    savemat(person / "Calibration/screenSize.mat", size)
    return person.parent


def test_mpiifacegaze_gives_the_screen_the_eyes_and_the_camera(mpii):
    (one,) = read_sittings(mpii)
    assert (one.subject, one.screen, len(one.frames)) == ("p03", LAPTOP, 12)
    assert one.in_screen_axes(one.eyes_mm[0]) == pytest.approx([0, 0.15 * 179, -450], abs=0.01)
    assert one.camera_at_mm == pytest.approx((0, -8), abs=0.01)


def test_crop_labels_point_at_the_targets(mpii):
    (crops,) = cut_crops(read_sittings(mpii), [INPUTS["face-112"]])
    pitch_deg, yaw_deg = np.degrees(crops.gaze_rad[:, 0]).T
    x_mm, y_mm = LAPTOP.to_mm(grid_px(LAPTOP, 4, 3)).T
    assert yaw_deg == pytest.approx(np.degrees(np.arctan2(x_mm, 450)), abs=1.5)
    # The crop's axis meets the face 25 mm below the eyes.
    assert pitch_deg == pytest.approx(-np.degrees(np.arctan2(y_mm + 8 + 25, 450)), abs=1.5)


def test_evaluating_mpiifacegaze(mpii, run, tmp_path):
    outcome = run("evaluate", "gaze", mpii, "--json", "--sheet", tmp_path / "worst.png")
    scores = json.loads(outcome.out)
    assert scores["reported"] == 1 and scores["angular_error_deg"] < 12 and scores["9_dots"][0] < 25
    assert scores["screen_error_px"] == pytest.approx(scores["screen_error_mm"] * 1280 / 286, abs=0.5)
    assert cv2.imread(str(tmp_path / "worst.png")).shape[1] == 1440


@pytest.mark.parametrize("name", ["p03.txt", "Calibration/Camera.mat", "Calibration/screenSize.mat"])
def test_a_damaged_mpiifacegaze_file_is_named(mpii, tmp_path, name):
    shutil.copytree(mpii, tmp_path / "copy")
    (tmp_path / "copy/p03" / name).write_text("day01/0000.jpg 1 2 3")
    with pytest.raises(OculetError, match=f"{name.rpartition('/')[2]} is not laid out as in MPIIFaceGaze"):
        read_sittings(tmp_path)


@pytest.mark.parametrize("in_world_axes", [False, True])
def test_eyediap_known_answers(tmp_path, in_world_axes):
    folder = tmp_path / "EYEDIAP/Data/14_A_CS_M"
    states = tmp_path / "EYEDIAP/Annotations/GazeState/GazeStateExport/Data/14_A_CS_M"
    for each in (folder, states):
        each.mkdir(parents=True)
    shown = []
    for frame, (x_px, y_px) in enumerate([(100, 100), (900, 100), (100, 500), (900, 500), (500, 300), (0, 0)]):
        x_m, y_m = (500 - x_px) * 0.0003, (y_px - 700) * 0.0003
        shown.append(f"{frame};{x_px};{y_px};{x_m};" + (f"{-y_m};0.95" if in_world_axes else f"{y_m};0.05"))
    (folder / "screen_coordinates.txt").write_text("\n".join(["Screen", *shown]))
    eyes = [f"{frame};{'300;' * 12}-0.03;0.1;0.1;0.03;0.1;0.1" for frame in range(6)]
    (folder / "eye_tracking.txt").write_text("\n".join(["Eyes", *eyes, "6"]))
    (folder / "rgb_vga_calibration.txt").write_text(CALIBRATION)
    (folder / "rgb_vga.mov").write_bytes(b"unread")
    (states / "gaze_state.txt").write_text("3\tOK\n4\tBK\n")
    (one,) = read_sittings(tmp_path)
    assert (one.subject, one.still_head, one.moving_target, one.frames.tolist()) == ("14", False, True, [0, 1, 2, 3])
    assert one.eyes_mm[0] == pytest.approx([0, -100, 900])
    assert one.targets_mm[0] == pytest.approx([120, -180, 50])
    assert one.screen.mm_per_px == pytest.approx((0.3, 0.3))
    assert one.camera_at_mm == pytest.approx((0, 210), abs=1e-6)
    assert (one.camera.fy_px, one.camera.cx_px) == (521, 320)


def test_evaluating_rendered_eyediap(eyediap, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_sittings(eyediap)[0].screen.mm_per_px == pytest.approx(Rig().screen.mm_per_px)
    scores = json.loads(run("evaluate", "gaze", eyediap, "--json", "--stills").out)
    assert scores["frames"] == 24 and scores["angular_error_deg"] < 12 and scores["other_sitting"][0] < 40
    assert scores["r_x"] > 0.95
    assert not list(tmp_path.iterdir()), "pictures of faces are saved only on request"


@pytest.mark.parametrize(
    "table, frames, x_px",
    [
        ("start_s,end_s,x_px,y_px\n-0.24,0.21,100,100\n0.25,9,900,500\n", [5, 6], [100, 100]),
        ("frame,x_px,y_px\n7,900,100\n2,100,500\n", [2, 7], [100, 900]),
        ("frame,x_px,y_px\n" + "".join(f"{n},{100 + n},50\n" for n in range(30)), range(6, 12), range(100, 106)),
    ],
)
def test_calibration_recordings_leave_time_for_the_eyes(eyediap, tmp_path, table, frames, x_px):
    shutil.copy(eyediap / "Data/1_A_DS_S/rgb_vga.mov", tmp_path / "face.mov")
    (tmp_path / "targets.csv").write_text(table)
    (tmp_path / "screen.json").write_text(json.dumps(asdict(LAPTOP)))
    (one,) = read_sittings(tmp_path)
    assert (one.frames.tolist(), one.targets_px[:, 0].tolist()) == (list(frames), list(x_px))
    # The viewer's left is the camera's right.
    assert one.targets_mm[0, 0] == pytest.approx(540 * 286 / 1280)


def test_a_label_beyond_the_video_is_refused(eyediap, tmp_path, run):
    shutil.copy(eyediap / "Data/1_A_DS_S/rgb_vga.mov", tmp_path / "face.mov")
    (tmp_path / "targets.csv").write_text("frame,x_px,y_px\n50,100,100\n")
    assert "frame 50 is labelled" in run("evaluate", "gaze", tmp_path).err
