import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from oculet.gaze.fusion import eyes_in_view, gaze_from_readings
from oculet.gaze.head import Head, estimate_head, face_shape
from oculet.gaze.landmarks import EYE_CORNERS
from oculet.gaze.network import Reading
from oculet.gaze.normalise import CropSpec, normalise
from oculet.geometry.camera import Camera
from oculet.geometry.directions import angles_from_direction

CAMERA = Camera.from_fov(640, 480)
BLACK = np.zeros((480, 640, 3), np.uint8)
EYE = CropSpec("eye", 64, 40, 0.75)
angles = st.tuples(st.floats(-20, 20), st.floats(-20, 20), st.floats(-30, 30))
places = st.tuples(st.floats(-80, 80), st.floats(-60, 60), st.floats(400, 1200))


def posed(angles_deg=(0, 0, 0), centre_mm=(0, 0, 600)):
    """A head, and all of its points in camera axes."""
    pitch, yaw, roll = angles_deg
    rotation = Rotation.from_euler("YXZ", [yaw, -pitch, -roll], degrees=True).as_matrix()
    points_mm = face_shape()[0] @ rotation.T + centre_mm
    return Head(rotation, points_mm[EYE_CORNERS].mean(axis=1)), points_mm


def test_the_mean_face_is_metric_and_level():
    right, left = face_shape()[0][EYE_CORNERS].mean(axis=1)
    assert left - right == pytest.approx((63, 0, 0), abs=1)


def test_signs_of_the_head_angles():
    nose, forehead = 1, 10
    rest = posed()[1]
    assert posed((10, 0, 0))[1][nose, 1] < rest[nose, 1]  # up
    assert posed((0, 10, 0))[1][nose, 0] < rest[nose, 0]  # the subject's right is the image's left
    assert posed((0, 0, 10))[1][forehead, 0] < rest[forehead, 0]
    assert posed((10, -20, 30))[0].angles_deg == pytest.approx((10, -20, 30))


@given(angles, places)
def test_pose_is_recovered_from_a_perfect_mesh(angles_deg, centre_mm):
    truth, points_mm = posed(angles_deg, centre_mm)
    middle_mm = points_mm.mean(axis=0)
    depth_px = points_mm @ middle_mm / np.linalg.norm(middle_mm) * CAMERA.fx_px / middle_mm[2]
    found = estimate_head(np.column_stack([CAMERA.project(points_mm), depth_px]), CAMERA)
    assert found.angles_deg == pytest.approx(angles_deg, abs=0.5)
    assert found.eyes_mm == pytest.approx(truth.eyes_mm, rel=0.005, abs=1)


@given(angles, places)
def test_a_crop_has_the_same_scale_and_no_roll_for_any_pose(angles_deg, centre_mm):
    head, _ = posed(angles_deg, centre_mm)
    outwards = normalise(BLACK, CAMERA, head, EYE).rotations[:, 0]
    image = BLACK[..., 0].copy()
    for x, y in CAMERA.project(head.eyes_mm + 9 * outwards):
        cv2.circle(image, (round(16 * x), round(16 * y)), 32, 255, -1, cv2.LINE_AA, 4)
    crops = normalise(image, CAMERA, head, EYE)
    for crop in crops.images:
        moments = cv2.moments(crop)
        assert np.divide((moments["m10"], moments["m01"]), moments["m00"]) == pytest.approx((31.5 + 12, 19.5), abs=1)
    assert (crops.rotations @ head.rotation[:, 0])[:, 1] == pytest.approx(0, abs=1e-9)
    assert np.linalg.det(crops.rotations) == pytest.approx((-1, 1))


@given(angles, places, st.floats(-200, 200), st.floats(0, 200), st.sampled_from(["eye", "eyes", "face"]))
def test_true_labels_come_back_as_the_true_ray(angles_deg, centre_mm, x_mm, y_mm, kind):
    head, _ = posed(angles_deg, centre_mm)
    crops = normalise(BLACK, CAMERA, head, CropSpec(kind, 8, 8, 1.0))
    target_mm = np.array([x_mm, y_mm, 0])
    readings = [Reading(*label, 0.1, 0.1, 0, 1, 0) for label in crops.label_rad(target_mm - crops.origins_mm)]
    gaze = gaze_from_readings([readings[0], readings[-1]], head, crops, CAMERA)
    assert gaze.angles_deg == pytest.approx(np.degrees(angles_from_direction(target_mm - head.centre_mm)), abs=0.15)


def test_one_eye_alone_adds_no_vergence():
    head, _ = posed()
    crops = normalise(BLACK, CAMERA, head, EYE)
    right, left = (Reading(*label, 0.1, 0.1, 0, 1, 0) for label in crops.label_rad([60, 80, 0] - crops.origins_mm))
    both = gaze_from_readings([right, left], head, crops, CAMERA)
    for readings in ([right._replace(hidden=1), left], [right, left._replace(hidden=1)]):
        assert gaze_from_readings(readings, head, crops, CAMERA).angles_deg == pytest.approx(both.angles_deg, abs=0.15)


def test_fine_detail_is_averaged_when_a_crop_shrinks_the_image():
    stripes = np.tile(np.array([0, 255], np.uint8), (1440, 960))
    crops = normalise(stripes, Camera.from_fov(1920, 1440), posed(centre_mm=(0, 0, 350))[0], EYE)
    assert crops.images.std() < 15


@pytest.mark.parametrize(
    ("angles_deg", "centre_mm", "expected"),
    [
        ((0, 0, 0), (0, 0, 600), [True, True]),
        ((0, 0, 0), (-290, 0, 600), [False, True]),
        ((0, 0, 0), (0, -235, 600), [False, False]),
        ((0, 38, 0), (0, 0, 600), [False, True]),
        ((0, -38, 0), (0, 0, 600), [True, False]),
        ((0, 50, 0), (0, 0, 600), [False, False]),
        ((0, 0, 0), (0, 0, 3000), [False, False]),
    ],
)
def test_which_eyes_are_in_view(angles_deg, centre_mm, expected):
    head, _ = posed(angles_deg, centre_mm)
    assert eyes_in_view(head, normalise(BLACK, CAMERA, head, EYE), CAMERA) == expected
