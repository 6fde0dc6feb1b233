import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import OculetError
from oculet.geometry.camera import Camera

LENS = Camera(640, 480, 661, 653, 342, 248, (-0.2, 0.1, 0.002, -0.003, 0.01, 0.02, 0.0, 0.01))
points = st.tuples(st.floats(-200, 200), st.floats(-150, 150), st.floats(450, 1500)).map(np.array)


def test_field_of_view_is_across_the_diagonal():
    camera = Camera.from_fov(640, 480, 90)
    assert (camera.fx_px, camera.fy_px, camera.cx_px, camera.cy_px) == pytest.approx((400, 400, 319.5, 239.5))


@pytest.mark.parametrize("fov_deg", [0, -60, 180, float("nan")])
def test_impossible_fields_of_view_are_refused(fov_deg):
    with pytest.raises(OculetError, match="field of view"):
        Camera.from_fov(640, 480, fov_deg)


@given(points)
def test_projection_agrees_with_opencv(point_mm):
    matrix = np.array([[661, 0, 342], [0, 653, 248], [0, 0, 1.0]])
    expected, _ = cv2.projectPoints(point_mm[None], np.zeros(3), np.zeros(3), matrix, np.array(LENS.distortion))
    assert LENS.project(point_mm) == pytest.approx(expected.ravel(), abs=1e-6)


@given(points)
def test_rays_undo_projection(point_mm):
    assert LENS.rays(LENS.project(point_mm)) * point_mm[2] == pytest.approx(point_mm, abs=0.01)


@given(points)
def test_a_resized_camera_sees_the_same_view(point_mm):
    assert LENS.resized(1280, 960).project(point_mm) + 0.5 == pytest.approx(2 * (LENS.project(point_mm) + 0.5))


def test_another_shape_is_refused():
    with pytest.raises(OculetError, match="another shape"):
        LENS.resized(1280, 720)
