import numpy as np
import pytest

from oculet import Calibration, OculetError
from oculet.geometry.screen import CameraPose
from oculet.synthetic.rig import Rig, grid_px, targets_by_frame


def test_validation_gives_known_errors_in_each_unit(make_lab):
    lab = make_lab(Rig(camera=CameraPose(0, -8, 0)))
    recording = lab.record([[1060, 540]] * 4)
    quality = Calibration.uncalibrated(lab.screen).validate(recording, targets_by_frame([[960, 540]] * 4))
    miss_mm = 100 * 527 / 1920
    expected = [100, miss_mm, np.degrees(np.arctan(miss_mm / 620)), 620, 0]
    found = [quality.error_px, quality.error_mm, quality.error_deg, quality.distance_mm, quality.rms_s2s_deg]
    assert found == pytest.approx(expected)


def test_precision_is_the_noise_that_was_added(make_lab):
    lab = make_lab(noise_deg=0.5)
    quality = Calibration.fit(*lab.grid(3, 3, 100), lab.screen).quality
    assert (quality.std_deg, quality.rms_s2s_deg) == pytest.approx((0.5 * 2**0.5, 1.0), rel=0.1)


@pytest.mark.parametrize("method", ["hybrid", "hybrid-paper", "ridge"])
def test_the_error_is_that_of_a_fit_without_the_target(make_lab, method):
    lab = make_lab(offset_deg=(2, 4), gain=(0.9, 0.8), noise_deg=2)
    recording, targets = lab.grid(3, 2)
    calibration = Calibration.fit(recording, targets, lab.screen, method)
    others = Calibration.fit(recording.select(slice(1, None)), targets, lab.screen, method, report=False)
    alone = others.validate(recording.select(slice(1)), targets)
    assert calibration.quality.targets[0].error_mm == pytest.approx(alone.error_mm, rel=0.1)
    assert calibration.quality.error_mm > 1.2 * calibration.validate(recording, targets).error_mm


def test_a_target_shown_twice_is_left_out_as_one(lab):
    points_px = grid_px(lab.screen, 3, 3)
    looked_px = points_px + np.eye(9)[:, :1] * (300, 0)
    twice = Calibration.fit(lab.record([*looked_px] * 2), targets_by_frame([*points_px] * 2), lab.screen, "ridge")
    assert twice.quality.targets[0].error_px > 230


def test_a_missed_target_does_not_bend_the_fit_and_stays_in_the_error(lab):
    def miss(looked_px):
        looked_px[45 * 8 : 45 * 9] = (1000, 300)

    calibration = Calibration.fit(*lab.timed(grid_px(lab.screen, 3, 3), miss), lab.screen)
    errors_deg = [target.error_deg for target in calibration.quality.targets]
    assert calibration.quality.max_error_deg == errors_deg[8] > 20
    assert calibration.quality.error_deg == pytest.approx(np.mean(errors_deg))
    assert lab.error(calibration).error_deg < 1


def test_a_glance_is_kept_out_of_the_fit_but_not_out_of_the_error(ideal):
    def glance(looked_px):
        looked_px[30:41] += (900, 0)

    quality = Calibration.fit(*ideal.timed(grid_px(ideal.screen, 3, 3), glance), ideal.screen).quality
    assert quality.targets[0].error_px == pytest.approx(300, abs=30)


def test_what_cannot_be_known_is_said(lab, without_gaze):
    single = Calibration.fit(*lab.grid(1, 1, 10), lab.screen).quality
    assert single.error_deg is None
    assert single.std_deg > 0
    assert "too few targets" in str(single)
    assert "one line" in str(Calibration.fit(*lab.grid(5, 1), lab.screen).quality)

    recording, targets = lab.grid(3, 3)
    holed = Calibration.fit(without_gaze(recording, [4], "no_face").select(slice(8)), targets, lab.screen).quality
    assert (holed.targets[4].error_deg, holed.targets[4].data_loss_percent) == (None, 100)
    assert "No gaze was found on 1 of the 8" in str(holed)
    assert "no frames for 1 of" in str(holed)


def test_staring_at_one_spot_is_reported(lab):
    staring = lab.record([[960, 540]] * 90)
    assert "hardly follows" in str(Calibration.fit(staring, lab.grid(3, 3, 10).targets, lab.screen).quality)


@pytest.mark.parametrize("method", ["hybrid", "ridge"])
def test_one_dot_takes_out_a_drift(lab, method):
    calibration = Calibration.fit(*lab.grid(3, 3, 20), lab.screen, method)
    before_deg = lab.error(calibration).error_deg
    lab.offset_deg = (5, 3)
    recentred = calibration.recentre(*lab.timed([960, 540]))
    assert lab.error(calibration).error_deg > 4
    assert lab.error(recentred).error_deg < before_deg + 0.5
    assert "Re-centred" in str(recentred.quality)


def test_a_miss_within_the_usual_error_is_only_half_believed(make_lab):
    noisy = make_lab(noise_deg=2)
    calibration = Calibration.fit(*noisy.grid(4, 4), noisy.screen)
    dot = make_lab(offset_deg=(1, 0)).by_frame([960, 540])
    before, after = (each.validate(*dot).error_mm for each in (calibration, calibration.recentre(*dot)))
    assert after == pytest.approx(before / 2, rel=0.01)


def test_recentring_on_gaze_far_from_the_screen_is_refused(make_lab, ideal):
    with pytest.raises(OculetError, match="a screen away"):
        Calibration.uncalibrated(ideal.screen).recentre(*make_lab(offset_deg=(60, 0)).by_frame([960, 540]))
