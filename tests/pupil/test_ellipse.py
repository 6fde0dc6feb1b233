import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet.geometry.ellipse import Ellipse
from oculet.pupil.crop import Window, cut

ellipses = st.builds(
    lambda x, y, major, ratio, angle: Ellipse(x, y, major, major * ratio, angle),
    st.floats(40, 60),
    st.floats(40, 60),
    st.floats(25, 60),
    st.floats(0.4, 0.9),
    st.floats(0, 179.9),
)


@given(ellipses)
def test_moments_give_the_ellipse_back(ellipse):
    back = Ellipse.from_moments(ellipse.x_px, ellipse.y_px, *ellipse.moments)
    assert back[:4] == pytest.approx(ellipse[:4])
    assert 0 <= back.angle_deg < 180
    assert abs((back.angle_deg - ellipse.angle_deg + 90) % 180 - 90) < 1e-6


@given(ellipses)
def test_coverage_has_the_area_and_the_shape(ellipse):
    coverage = ellipse.coverage((100, 100))
    assert coverage.sum() == pytest.approx(ellipse.area_px2, rel=0.005)
    assert ellipse.iou(Ellipse.from_mask(coverage > 0.5)) > 0.95


@given(ellipses, ellipses)
def test_iou_agrees_with_counting_pixels(first, second):
    a, b = (Ellipse(*(4 * np.array(each[:4])), each.angle_deg).coverage((400, 400)) > 0.5 for each in (first, second))
    assert first.iou(second) == pytest.approx((a & b).sum() / (a | b).sum(), abs=0.01)


def test_the_angle_runs_from_x_towards_y():
    diagonal = cv2.line(np.zeros((50, 50), np.uint8), (10, 10), (40, 40), 1, 5)
    assert Ellipse.from_mask(diagonal).angle_deg == pytest.approx(45, abs=0.5)
    assert Ellipse.from_mask(np.zeros((5, 5))) is None
    assert Ellipse(0, 0, 2, 2, 0).iou(Ellipse(0, 0, 4, 4, 0)) == pytest.approx(0.25)


@given(ellipses, st.integers(-20, 5), st.integers(-20, 5), st.integers(115, 200))
def test_a_window_maps_ellipses_as_it_maps_pixels(ellipse, left, top, side):
    window = Window(left, top, side)
    crop = cut((ellipse.coverage((100, 100)) * 255).astype(np.uint8), window).astype(float)
    inside = window.ellipse_in(ellipse, 64)
    y, x = np.indices(crop.shape)
    assert (np.average(x, weights=crop), np.average(y, weights=crop)) == pytest.approx(inside[:2], abs=0.05)
    assert window.ellipse_out(inside, 64) == pytest.approx(ellipse)
