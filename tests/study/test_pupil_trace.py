import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import OculetError
from oculet.analysis import Cleaning, clean_pupil, cut_epochs, light_reflex, summarise, with_markers

RATES_HZ = [15, 30, 200, 1000]


def slow(time_s):
    return 40 + 4 * np.sin(time_s)


def reflex(time_s, light_s=2.0, depth=0.4):
    """Starts 0.25 s after the light, is fastest 0.146 s later and smallest 0.5 s after its start."""
    phase = np.maximum(time_s - light_s - 0.25, 0) / 0.25
    return 50 * (1 - depth * phase**2 * np.exp(2 - phase) / 4)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_one_set_of_settings_recovers_the_trace_at_every_rate(pupil, rate_hz):
    def spoiled(time_s):
        lid = (abs(time_s - 2.1) < 0.135) * 1.5
        return slow(time_s) - lid + 12 * (np.arange(time_s.size) == 5 * rate_hz)

    raw = pupil(rate_hz, diameter=spoiled, noise=0.05, periods=[(2, 2.2, "closed"), (7, 8, "no_pupil")])
    clean = clean_pupil(raw)
    time_s, trace = clean["time_s"], clean["clean_diameter_px"]
    assert np.nanmax(np.abs(trace - slow(time_s))) < 0.2
    assert np.isnan(trace[(time_s > 6.97) & (time_s < 8.01)]).all()
    assert np.isfinite(trace[(time_s < 6.9) | (time_s > 8.1)]).all()
    assert clean["outlier"][5 * rate_hz] and clean["outlier"].sum() <= 3
    assert clean["interpolated"][(time_s >= 2) & (time_s < 2.2)].all()
    assert all(np.array_equal(clean[name], raw[name], equal_nan=name != "status") for name in raw.columns)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_a_deep_reflex_in_a_quiet_recording_is_no_outlier(pupil, rate_hz):
    assert not clean_pupil(pupil(rate_hz, diameter=lambda t: reflex(t, depth=0.7), noise=0.01))["outlier"].any()


@pytest.mark.parametrize("rate_hz", [30, 500])
def test_the_filter_passes_one_hertz_and_stops_ten(pupil, rate_hz):
    recording = pupil(rate_hz, diameter=lambda t: 40 + np.sin(2 * np.pi * t) + 0.3 * np.sin(20 * np.pi * t + 1))
    error = clean_pupil(recording)["clean_diameter_px"] - 40 - np.sin(2 * np.pi * recording["time_s"])
    assert np.abs(error[rate_hz:-rate_hz]).max() < 0.01


def test_the_filter_equals_scipys_butterworth_run_both_ways(pupil):
    from scipy.signal import butter, sosfiltfilt

    recording = pupil(60, noise=1)
    expected = sosfiltfilt(butter(4, 4, fs=60, output="sos"), recording["major_px"], padtype="even", padlen=100)
    assert clean_pupil(recording)["clean_diameter_px"] == pytest.approx(expected, abs=1e-3)


def test_zero_switches_each_step_off(pupil):
    recording = pupil(diameter=slow, noise=1, periods=[(2, 2.2, "closed")])
    clean = clean_pupil(recording, Cleaning(outlier_mads=0, pad_s=0, max_gap_s=0, lowpass_hz=0))
    np.testing.assert_array_equal(clean["clean_diameter_px"], recording["major_px"])
    with pytest.raises(OculetError, match="pad_s"):
        Cleaning(pad_s=-1)


def test_an_irregular_late_clock_and_millimetres(pupil):
    time_s = 235_000 + np.cumsum(
        np.random.default_rng(1).choice([0.008, 0.01, 0.012, 0.07], 900, p=[0.3, 0.3, 0.3, 0.1])
    )
    recording = pupil(time_s=time_s, diameter=slow)
    clean = clean_pupil(recording.with_columns(diameter_mm=recording["major_px"] / 10))
    assert clean["clean_diameter_mm"] == pytest.approx(slow(time_s) / 10, abs=0.02)


@given(
    st.lists(
        st.tuples(st.sampled_from(["ok", "closed", "no_pupil"]), st.sampled_from([0.001, 0.02, 0.03, 9])), min_size=2
    )
)
def test_any_statuses_and_times_give_figures_and_invent_no_value(pupil, frames):
    statuses, intervals_s = zip(*frames, strict=True)
    recording = pupil(time_s=np.cumsum(intervals_s)).with_columns(status=statuses)
    trace = clean_pupil(recording)["clean_diameter_px"]
    assert trace[np.isfinite(trace)] == pytest.approx(40)
    assert "ok" in statuses or np.isnan(trace).all()
    assert 0 <= summarise(recording)[0]["tracking_loss_percent"] <= 100 + 1e-6


@pytest.mark.parametrize("rate_hz", [15, 200])
def test_epochs_share_a_time_axis_and_subtract_the_baseline(pupil, rate_hz):
    recording = with_markers(
        pupil(rate_hz, diameter=lambda t: 40 + t), pd.DataFrame({"time_s": [9, 2], "label": [7, 8]})
    )
    epochs = cut_epochs(recording, window_s=(-0.5, 2), step_s=0.5)
    first, second = (epochs[epochs.epoch == number] for number in (0, 1))
    assert list(first.time_s) == [-0.5, 0, 0.5, 1, 1.5, 2] and set(first.label) == {"8"}
    assert list(first.change_px) == pytest.approx(first.time_s + 0.1, abs=0.04)
    assert first.change_percent.iloc[-1] == pytest.approx(100 * 2.1 / 41.9, abs=0.1)
    assert list(second.diameter_px.isna()) == [False] * 3 + [True] * 3


def test_epochs_leave_gaps_and_lost_baselines_empty(pupil):
    recording = pupil(periods=[(1, 2.05, "no_pupil")])
    recording = with_markers(recording.select(abs(recording["time_s"] - 7) > 0.6), [2, 6])
    epochs = cut_epochs(recording, window_s=(0, 2), step_s=1).set_index(["epoch", "time_s"])
    assert epochs.loc[0].change_px.isna().all() and epochs.loc[0].diameter_px[1] == pytest.approx(40)
    assert list(epochs.loc[1].change_px.isna()) == [False, True, False]


@pytest.mark.parametrize(
    ("markers", "labels", "message"),
    [([], None, "no markers"), ([2000, 6000], None, "recording's clock"), ([2], ["flash"], "labels are 'marker'")],
)
def test_markers_that_cannot_be_meant_are_refused(pupil, markers, labels, message):
    with pytest.raises(OculetError, match=message):
        cut_epochs(with_markers(pupil(), markers), labels)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_light_reflex_measures(pupil, rate_hz):
    (found,) = light_reflex(with_markers(pupil(rate_hz, diameter=reflex, noise=0.1), [2])).itertuples()
    assert found.outcome == "ok"
    assert found.latency_s == pytest.approx(0.25, abs=0.025)
    assert found.amplitude_px == pytest.approx(20, rel=0.02) and found.amplitude_percent == pytest.approx(40, rel=0.02)
    assert found.time_to_peak_s == pytest.approx(0.75, abs=0.03)
    assert found.peak_speed_px_per_s == pytest.approx(68.1, rel=0.06)
    assert (found.recovery_50_s, found.recovery_75_s) == pytest.approx((0.539, 0.846), abs=0.04)


@pytest.mark.parametrize(
    "shape",
    [
        lambda u: 1 - np.exp(-u / 0.2),
        lambda u: np.minimum(u / 0.8, 1),
        lambda u: np.sin(np.minimum(u * 2, np.pi / 2)) ** 2,
    ],
    ids=["abrupt", "ramp", "gradual"],
)
def test_latency_does_not_depend_on_the_responses_shape(pupil, shape):
    recording = pupil(30, diameter=lambda t: 50 - 15 * shape(np.maximum(t - 2.28, 0)), noise=0.02)
    assert light_reflex(with_markers(recording, [2])).latency_s[0] == pytest.approx(0.28, abs=0.015)


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({"diameter": lambda t: 50 + 0 * t, "noise": 0.2}, "no_response"),
        ({"periods": [(1, 2.05, "no_pupil")]}, "no_baseline"),
        ({"periods": [(2.6, 2.9, "closed")]}, "data_missing"),
        ({"periods": [(2.5, 4, "no_pupil")]}, "data_missing"),
        ({"duration_s": 2.55}, "data_missing"),
    ],
)
def test_a_reflex_that_was_not_seen_has_no_measures(pupil, options, outcome):
    (found,) = light_reflex(with_markers(pupil(60, **{"diameter": reflex} | options), [2])).itertuples()
    assert found.outcome == outcome and np.isnan([found.latency_s, found.amplitude_px]).all()
