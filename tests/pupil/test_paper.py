"""Ko's confidence rule and mask clean-up, on inputs small enough to work by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from oculet import Recording
from oculet.pupil.confidence import apply_paper_rule, paper_visibility
from oculet.pupil.masks import close_mask, refine, weighted_median
from oculet.samples.pupil import PupilSample


@pytest.mark.parametrize(
    ("areas", "labels"),
    [
        ([100] * 5 + [0] * 3 + [100] * 5, "1111100011111"),
        # Stage 1: the mean is 65, so a steady 30 goes. With 40 the mean is 70, and only stage 2 bites, at the step.
        ([100] * 6 + [30] * 6, "111111000000"),
        ([100] * 6 + [40] * 6, "111111111111"),
        # Stage 2: 50 is not more than half of 100, and 51 is.
        ([100] * 4 + [50] * 3 + [100] * 4, "11110001111"),
        ([100] * 4 + [51] * 3 + [100] * 4, "11111111111"),
        # Stage 1 keeps exactly half the mean.
        ([50] * 8 + [200] * 4, "111111111111"),
        ([49] * 8 + [200] * 4, "000000001111"),
        # Stage 3 erases a two-frame blink and a two-frame pupil.
        ([100] * 4 + [0] * 2 + [100] * 4, "1111111111"),
        ([0] * 4 + [100] * 2 + [0] * 4, "0000000000"),
        # Reflection does not repeat the end frame.
        ([0, 0, 100, 100, 100, 100], "001111"),
        ([0, 100, 100, 100, 100], "11111"),
        ([100, 0, 100, 0, 0, 0, 0], "1000000"),
        ([np.nan] * 3, "000"),
        ([7], "1"),
        ([], ""),
    ],
)
def test_known_answers(areas, labels):
    assert "".join(map(str, paper_visibility(areas).astype(int))) == labels


def test_the_rule_judges_each_eye_alone_and_blanks_what_it_rejects():
    def sample(frame, eye, area):
        if not area:
            return PupilSample(frame, frame / 30, "closed", 0.0, eye=eye)
        return PupilSample(frame, frame / 30, "ok", 0.9, 1, 2, 3, 3, 0, area, 1, eye=eye)

    areas = [[1000] * 6 + [300] * 6, [10] * 5 + [0] + [10] * 6]
    rows = [sample(frame, eye, areas[eye][frame]) for frame in range(12) for eye in (0, 1)]
    judged = apply_paper_rule(Recording.from_samples("pupil", rows))
    assert judged["status"][::2].tolist() == ["ok"] * 6 + ["closed"] * 6
    assert np.isnan(judged["major_px"][::2][6:]).all()
    assert judged["confidence"][1::2].tolist() == [1] * 12
    assert judged["status"][1::2][5] == "closed"


def test_closing_fills_a_hole_and_keeps_the_outline():
    square = np.pad(np.ones((7, 7), np.uint8), 4)
    holed = square.copy()
    holed[7, 7] = 0
    assert np.array_equal(close_mask(holed, 1), square)
    field, gained = refine(holed.astype(np.float32) - 0.5, square * 200, 1, 0)
    assert gained == 1
    assert np.array_equal(field > 0, square)


def test_the_weighted_median_moves_the_outline_to_the_edge_in_the_picture():
    guide, mask = np.full((9, 12), 200, np.uint8), np.zeros((9, 12), np.uint8)
    guide[:, :6], mask[:, :7] = 20, 1
    assert np.array_equal(weighted_median(mask, guide, 2), guide == 20)


@given(arrays(np.uint8, (7, 8), elements=st.integers(0, 1)), arrays(np.uint8, (7, 8)), st.integers(1, 3))
def test_the_weighted_median_is_the_weighted_vote(mask, guide, radius):
    result = weighted_median(mask, guide, radius)
    for y, x in np.ndindex(mask.shape):
        near = np.s_[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        vote = (np.exp(-((guide[near] - float(guide[y, x])) ** 2) / (2 * 25.5**2)) * (mask[near] - 0.5)).sum()
        assert abs(vote) < 1e-4 or result[y, x] == (vote > 0)
