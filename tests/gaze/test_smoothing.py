import numpy as np
import pytest

from oculet.gaze.smoothing import Smoother


def smooth_yaw(times_s, yaws_deg):
    smoother = Smoother()
    return np.array([smoother.update(time_s, 0.0, yaw)[1] for time_s, yaw in zip(times_s, yaws_deg, strict=True)])


@pytest.mark.parametrize("noise_deg", [0.2, 1.5])
def test_fixations_are_steadier_and_saccades_land_at_once(noise_deg):
    times_s = np.arange(300) / 30
    truth = np.where(times_s < 8, 0, 8 * noise_deg)
    raw = truth + np.random.default_rng(0).normal(0, noise_deg, 300)
    smooth = smooth_yaw(times_s, raw)
    assert smooth[120:240].std() < 0.5 * raw[120:240].std()
    assert smooth[240] == raw[240]


def test_the_response_depends_on_time_and_not_on_the_frame_rate():
    reached = []
    for fps in (20, 120):
        times_s = np.arange(-fps, fps / 5) / fps
        reached.append(smooth_yaw(times_s, 0.5 * (times_s >= 0))[-1])
    assert reached == pytest.approx([0.5 * (1 - np.exp(-0.2 / 0.15))] * 2, abs=0.005)


@pytest.mark.parametrize("times_s", [(0, 5), (1, 0), (np.nan, np.nan)])
def test_nothing_is_carried_over_a_gap_or_without_a_clock(times_s):
    assert smooth_yaw(times_s, (0.0, 0.3))[1] == 0.3
