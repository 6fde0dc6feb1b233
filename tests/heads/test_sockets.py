"""The renderer of single eyes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import OculetError
from oculet.synthetic.heads.lids import EyeState
from oculet.synthetic.sockets.material import EyeRegions
from oculet.synthetic.sockets.paint import Stage, paint, random_look
from oculet.synthetic.sockets.raster import FAR, rasterise
from oculet.synthetic.sockets.shape import gap_mm, random_socket


@pytest.fixture(scope="module")
def regions(shared):
    return EyeRegions(shared / "data/train")


@given(st.integers(0, 2**32 - 1))
def test_a_triangle_covers_its_area_and_interpolates_its_corners(seed):
    corners = np.random.default_rng(seed).uniform(0, 63, (3, 3))
    depth, values = rasterise(corners, np.array([[0, 1, 2]]), corners, (64, 64))
    rows, columns = np.nonzero(depth < FAR)
    sides = corners[1:, :2] - corners[0, :2]
    assert len(rows) == pytest.approx(abs(np.linalg.det(sides)) / 2, abs=64)
    np.testing.assert_allclose(values[rows, columns], np.column_stack([columns, rows, depth[rows, columns]]), atol=0.01)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_nearer_triangle_shows_even_if_it_leaves_the_picture(order):
    points = np.array([[-9, -9, 5], [30, -9, 5], [-9, 30, 5], [0, 0, 7], [7, 0, 7], [0, 7, 7]], float)
    depth, values = rasterise(points, np.arange(6).reshape(2, 3)[order], points[:, 2:], (8, 8))
    assert (depth == 5).all()
    assert (values == 5).all()


def test_lids_follow_gaze_and_shut(regions):
    for seed in range(10):
        socket = random_socket(regions, np.random.default_rng(seed))
        up, ahead, down = (gap_mm(socket.posed(EyeState(pitch_rad))) for pitch_rad in (0.3, 0, -0.4))
        assert up > ahead > down > 2
        assert gap_mm(socket.posed(EyeState(blink=1))) < 1


@pytest.mark.parametrize("yaw_rad", [-0.3, 0, 0.3])
def test_the_pupil_is_drawn_where_the_gaze_puts_it(regions, yaw_rad):
    random = np.random.default_rng(0)
    socket, look, state = random_socket(regions, random), random_look(regions, random), EyeState(0, yaw_rad)
    stage = Stage((120, 160), 4.0, np.eye(3), np.array([80.0, 60.0]))
    picture = paint(regions, socket.posed(state), look, state, stage)
    look.eyeball[look.eyeball.max(axis=2) < 4] = 255
    _, columns = np.nonzero((paint(regions, socket.posed(state), look, state, stage) - picture).max(axis=2) > 20)
    assert np.median(columns) == pytest.approx(80 - 4 * look.iris_depth_mm * np.sin(yaw_rad), abs=1.5)


def test_missing_material_is_named(tmp_path):
    with pytest.raises(OculetError, match="eye-region-model"):
        EyeRegions(tmp_path)
