import math

import numpy as np
import pytest

from oculet.gaze.fusion import fuse
from oculet.gaze.network import Reading


def eye(yaw_deg=0.0, sd_deg=2.0, closed=0.0, hidden=0.0):
    return Reading(0.0, math.radians(yaw_deg), math.radians(sd_deg), math.radians(sd_deg), closed, 1 - closed, hidden)


def fused(right, left):
    return fuse([right, left], [True, True], np.eye(3))


def test_eyes_are_weighted_by_inverse_variance():
    gaze = fused(eye(0, sd_deg=1), eye(10, sd_deg=2.5))
    assert (gaze.status, gaze.eyes_used) == ("ok", 2)
    assert gaze.angles_deg == pytest.approx((0, 2))
    assert gaze.sd_deg == pytest.approx((math.hypot(0.8 * 1, 0.2 * 2.5),) * 2)


def test_eyes_that_are_about_as_certain_count_equally():
    assert fused(eye(-10, sd_deg=2), eye(10, sd_deg=2.4)).angles_deg == pytest.approx((0, 0))


def test_confidence_falls_with_uncertainty():
    assert 1 > fused(eye(), eye()).confidence > fused(eye(sd_deg=9), eye(sd_deg=9)).confidence > 0


@pytest.mark.parametrize("unusable", [eye(30, hidden=0.9), eye(30, closed=0.99), eye(math.nan)])
def test_one_eye_is_enough(unusable):
    gaze = fused(unusable, eye(10))
    assert (gaze.status, gaze.eyes_used) == ("ok", 1)
    assert gaze.angles_deg == pytest.approx((0, 10))
    assert np.isnan(gaze.eyes_deg[0]).all()


@pytest.mark.parametrize(
    ("right", "left", "status"),
    [
        (eye(closed=0.9), eye(closed=0.9), "closed"),
        (eye(closed=0.6), eye(closed=0.4), "closed"),
        (eye(hidden=0.9), eye(closed=0.9), "closed"),
        (eye(hidden=0.9), eye(hidden=0.9, closed=0.9), "eyes_hidden"),
    ],
)
def test_no_gaze_without_an_open_eye(right, left, status):
    gaze = fused(right, left)
    assert (gaze.status, gaze.confidence, gaze.eyes_used) == (status, 0, 0)
    assert np.isnan(gaze.angles_deg).all()


def test_a_hidden_eye_has_no_openness():
    assert fused(eye(hidden=0.9), eye()).openness == pytest.approx((math.nan, 1), nan_ok=True)


def test_without_uncertainty_the_eyes_count_equally():
    gaze = fused(eye(0, math.nan), eye(10, math.nan))
    assert gaze.angles_deg == pytest.approx((0, 5))
    assert np.isnan(gaze.sd_deg).all()
