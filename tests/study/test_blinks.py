import numpy as np
import pytest

from oculet import OculetError
from oculet.analysis import find_blinks, find_losses, summarise

RATES_HZ = [15, 30, 200, 1000]


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_blinks_are_told_from_losses_and_long_closures(pupil, rate_hz):
    recording = pupil(rate_hz, 20, periods=[(2, 2.2, "closed"), (5, 5.2, "no_pupil"), (8, 11, "closed")])
    blinks, losses = find_blinks(recording), find_losses(recording)
    assert blinks.to_numpy() == pytest.approx(np.array([[2, 2.2, 0.2, 1, 0]]))
    assert list(losses.cause) == ["no_pupil", "closed"]
    assert list(losses.duration_s) == pytest.approx([0.2, 3])


def test_a_two_frame_blink_counts_and_one_frame_does_not(pupil):
    assert list(find_blinks(pupil(30, periods=[(1, 1.06, "closed")])).duration_s) == pytest.approx([2 / 30])
    assert find_blinks(pupil(30, periods=[(1, 1.03, "closed")])).empty


def test_a_flicker_within_a_blink_does_not_split_it(pupil):
    periods = [(1, 1.1, "closed"), (1.12, 1.2, "closed"), (1.2, 1.3, "no_pupil"), (1.3, 1.4, "closed")]
    assert list(find_blinks(pupil(100, periods=periods)).duration_s) == pytest.approx([0.4])


def test_a_closed_frame_amid_loss_is_no_blink_and_an_unseen_end_is_marked(pupil):
    periods = [(0, 0.2, "closed"), (3, 7, "no_pupil"), (5, 5.1, "closed")]
    assert find_blinks(pupil(periods=periods))[["start_s", "truncated"]].to_numpy().tolist() == [[0, 1]]


def test_a_partial_blink_has_its_completeness_and_a_constriction_is_none(pupil):
    recording = pupil(200, cover=lambda t: 0.7 * (abs(t - 2) < 0.05), diameter=lambda t: np.where(t > 6, 12, 40))
    assert list(find_blinks(recording).completeness) == pytest.approx([0.7])


def test_a_squint_that_hovers_at_half_is_no_string_of_blinks(pupil):
    assert find_blinks(pupil(cover=lambda t: (0.5 + 0.1 * np.sin(10 * t)) * (abs(t - 5) < 2))).empty


def test_a_faces_blink_takes_its_completeness_from_the_lids(gaze):
    blinks = find_blinks(gaze(periods=[(1.5, 1.7, "closed"), (2.5, 2.7, "no_face")]))
    assert blinks[["start_s", "completeness"]].to_numpy() == pytest.approx(np.array([[1.5, 0.9]]))


def test_tracking_loss_does_not_lower_the_blink_rate(pupil):
    periods = [(start_s, start_s + 0.2, "closed") for start_s in (5, 15, 25)] + [(30, 60, "no_pupil")]
    (figures,) = summarise(pupil(30, 60, periods=periods))
    assert figures["blink_rate_per_min"] == pytest.approx(6)
    assert figures["tracking_loss_percent"] == pytest.approx(50)
    assert figures["data_loss_percent"] == pytest.approx(51)


def test_dropped_frames_are_a_loss_and_do_not_lengthen_a_blink(pupil):
    recording = pupil(periods=[(2, 2.2, "closed")])
    recording = recording.select((recording["time_s"] < 2.19) | (recording["time_s"] >= 5))
    assert list(find_blinks(recording).duration_s) == pytest.approx([0.2])
    assert find_losses(recording).iloc[0].tolist() == pytest.approx([2.2, 5, 2.8, "no_frames"])


@pytest.mark.parametrize("interleaved", [True, False])
def test_each_eye_has_its_own_blinks(pupil, two_eyes, interleaved):
    eyes = pupil(periods=[(1, 1.2, "closed")]), pupil(periods=[(4, 4.2, "closed")])
    blinks = find_blinks(two_eyes(*eyes, interleaved=interleaved))
    assert blinks[["eye", "start_s"]].to_numpy().tolist() == [[0, 1], [1, 4]]


def test_a_repeated_stamp_is_passed_over_and_a_shuffled_table_is_refused(pupil):
    recording = pupil(periods=[(1, 1.2, "closed")])
    assert len(find_blinks(recording.with_columns(time_s=np.r_[0, 0, recording["time_s"][2:]]))) == 1
    with pytest.raises(OculetError, match="does not rise"):
        find_blinks(recording.select(slice(None, None, -1)))


def test_stills_have_figures_but_no_events(stills):
    assert summarise(stills)[0]["data_loss_percent"] == pytest.approx(10)
    with pytest.raises(OculetError, match="--fps"):
        find_blinks(stills)
