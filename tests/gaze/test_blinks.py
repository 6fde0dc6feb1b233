import numpy as np
import pytest

from oculet.gaze.blinks import BlinkGate


def gated(fps, knots_s, openness, closed=0.0):
    """Times and verdicts, for lids that move in straight lines and a network that is never sure of a blink."""
    gate, times_s = BlinkGate(), np.arange(0, 2, 1 / fps)
    return times_s, np.array([gate.blinking(t, np.interp(t, knots_s, openness), closed) for t in times_s])


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_a_blink_that_the_network_misses_is_covered_until_the_lids_are_back(fps):
    times_s, blinking = gated(fps, (1, 1.06, 1.12, 1.3), (0.9, 0.4, 0.4, 0.9))
    assert blinking[(times_s > 1.035) & (times_s < 1.24)].all()
    assert not blinking[(times_s <= 1) | (times_s > 1.26)].any()


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_lids_that_follow_a_look_down_are_no_blink(fps):
    assert not gated(fps, (1, 1.09), (0.9, 0.58))[1].any()


def test_gaze_returns_when_a_blink_ends_in_a_look_down():
    times_s, blinking = gated(30, (1, 1.06, 1.2), (0.9, 0.3, 0.55))
    assert blinking.any()
    assert not blinking[times_s > 1.3].any()


def test_shut_eyes_stay_shut():
    assert gated(30, (0, 1), (0.1, 0.1), closed=0.9)[1].all()


def test_a_clock_that_restarts_ends_a_blink():
    gate = BlinkGate()
    assert [gate.blinking(*step) for step in [(9, 1, 0), (9.03, 0.1, 1), (0, 0.7, 0)]] == [False, True, False]


@pytest.mark.parametrize("fps", [30, 120])
def test_a_look_down_as_fast_as_a_blink_is_held_back_only_until_the_lids_rest(fps):
    times_s, blinking = gated(fps, (1, 1.03), (0.9, 0.55))
    assert blinking.any()
    assert not blinking[times_s > 1.14].any()
