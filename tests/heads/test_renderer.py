from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet.errors import OculetError
from oculet.gaze.head import Head
from oculet.geometry.camera import Camera
from oculet.geometry.directions import direction_from_angles
from oculet.synthetic.heads.eyes import gaze_axes
from oculet.synthetic.heads.lids import EyeState, LidHabit, place_lids
from oculet.synthetic.heads.material import Face, Material
from oculet.synthetic.heads.participant import FACE_FILE, shipped_head
from oculet.synthetic.heads.render import View, head_rotation

CAMERA = Camera(700, 400, 2000, 2000, 349.5, 199.5)
angles_rad = st.floats(-0.7, 0.7)


def view(pitch_deg=0, yaw_deg=0, position_mm=(0, 0, 500), head=None):
    rotation = head_rotation(*np.radians([pitch_deg, yaw_deg]))
    return View(
        head or shipped_head(), CAMERA, rotation, np.array(position_mm, float), np.zeros((400, 700, 3), np.uint8)
    )


@given(angles_rad, angles_rad, angles_rad)
def test_angles_mean_what_they_mean_in_a_recording(pitch, yaw, roll):
    np.testing.assert_allclose(gaze_axes(EyeState(pitch, yaw))[2], direction_from_angles(pitch, yaw), atol=1e-6)
    measured = Head(head_rotation(pitch, yaw, roll), np.zeros((2, 3))).angles_deg
    np.testing.assert_allclose(measured, np.degrees([pitch, yaw, roll]), atol=1e-6)


@pytest.mark.parametrize(
    ("head_deg", "target_mm"), [((0, 0), (0, 0, 0)), ((0, 0), (150, -40, 0)), ((8, 25), (-90, -70, 0))]
)
def test_the_pupil_is_drawn_on_the_ray_to_the_target(head_deg, target_mm):
    head, ball = shipped_head(), np.zeros((80, 80, 3), np.float32)
    ball[36:44, 36:44, 1] = 250  # a green pupil on a black ball
    seen = view(
        *head_deg, head=replace(head, eyes=[replace(eye, look=replace(eye.look, ball=ball)) for eye in head.eyes])
    )
    image = seen.draw(seen.looking_at(np.array(target_mm))).image.astype(int)
    green_px = np.argwhere(image[..., 1] - image[..., 0] > 50)[:, ::-1]
    for centre_mm in seen.eye_centres_mm():
        ray = (target_mm - centre_mm) / np.linalg.norm(target_mm - centre_mm)
        misses_px = green_px - CAMERA.project(centre_mm + 10.3 * ray)
        assert np.linalg.norm(misses_px[np.abs(misses_px[:, 0]) < 50].mean(axis=0)) < 0.6  # under 1 degree


@given(angles_rad, angles_rad)
def test_only_a_blink_shuts_the_lids(pitch, yaw):
    curves = shipped_head().eyes[0].curves
    assert place_lids(curves, LidHabit(upper_drop_mm=2), EyeState(pitch, yaw)).gap_mm > 2.5
    assert place_lids(curves, LidHabit(), EyeState(pitch, yaw, blink=1)).gap_mm < 1e-4


def test_both_lids_follow_the_eye_down_and_the_upper_one_further():
    level, down = (place_lids(shipped_head().eyes[0].curves, LidHabit(), EyeState(pitch)) for pitch in (0, -0.35))
    assert (down.upper - level.upper).max() > (down.lower - level.lower).max() + 1 > 2


@pytest.mark.parametrize(("x_mm", "eyes_drawn"), [(0, 2), (90, 1), (900, 0)])
def test_a_head_may_leave_the_frame(x_mm, eyes_drawn):
    picture = view(position_mm=(x_mm, 0, 500)).draw([EyeState()] * 2)
    assert np.isfinite(picture.gaps_mm).sum() == eyes_drawn
    assert picture.image.any() == bool(eyes_drawn)


def test_the_shipped_face_is_a_composite_of_the_material(shared):
    made, shipped = Material(shared / "data/train").face("composite-006"), Face.load(FACE_FILE)
    assert np.abs(made.texture.astype(int) - shipped.texture).mean() < 2
    np.testing.assert_allclose(shipped.depth_mm, made.depth_mm, atol=0.1)


def test_a_folder_without_material_is_refused(tmp_path):
    with pytest.raises(OculetError, match=r"landmarks\.json"):
        Material(tmp_path)
