import importlib.util
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from oculet import OculetError
from oculet.analysis import classify_gaze, dwell_time, find_fixations, find_saccades, heatmap, target_quality

POINTS_PX = [[400, 300], [1500, 300], [1500, 800], [400, 800]]
HALVES = pd.DataFrame({"name": ["left", "right"], "x_px": [0, 960], "y_px": 0, "width_px": 960, "height_px": 1080})


@pytest.mark.parametrize(
    ("rate_hz", "noise_px"), [(15, 0), (30, 0), (30, 30), (200, 30), (200, 1), (1000, 0), (1000, 1)]
)
def test_fixations_and_saccades_are_found_where_they_are(gaze, rate_hz, noise_px):
    recording = gaze(rate_hz, noise_px=noise_px)
    fixations, saccades = find_fixations(recording), find_saccades(recording)
    assert fixations[["x_px", "y_px"]].to_numpy() == pytest.approx(np.array(POINTS_PX), abs=1 + noise_px / 2)
    assert list(fixations.duration_s) == pytest.approx([0.95] * 4, abs=0.07)
    assert list((saccades.start_s + saccades.end_s) / 2) == pytest.approx([1, 2, 3], abs=0.015)
    assert list(saccades.amplitude_deg) == pytest.approx([18.6, 8.45, 18.6], abs=0.1 + noise_px / 30)
    assert np.cos(np.radians(saccades.direction_deg - [0, 90, 180])).min() > 0.99
    if rate_hz >= 200 and noise_px <= 1:
        assert list(saccades.peak_speed_deg_per_s) == pytest.approx(saccades.amplitude_deg / 0.05, rel=0.08)
    else:
        assert saccades.peak_speed_deg_per_s.isna().all()


@pytest.mark.parametrize("rate_hz", [30, 500])
def test_a_blink_ends_a_fixation_and_a_lost_frame_does_not(gaze, rate_hz):
    recording = gaze(rate_hz, [(900, 500)] * 3, periods=[(0.5, 0.5 + 1 / rate_hz, "no_face"), (2, 2.2, "closed")])
    assert list(find_fixations(recording).start_s) == pytest.approx([0, 2.2], abs=0.07)
    assert find_saccades(recording).empty


@pytest.mark.parametrize("rate_hz", [30, 500])
def test_no_saccade_is_made_up_across_a_pause(gaze, rate_hz):
    recording = gaze(rate_hz, POINTS_PX[:2])
    recording = recording.select(abs(recording["time_s"] - 1) > 0.3)
    assert len(find_fixations(recording)) == 2 and find_saccades(recording).empty


def test_a_long_saccade_with_two_frames_in_flight_is_one(gaze):
    recording = gaze(30, [(200, 500)] * 2)
    recording = recording.with_columns(screen_x_px=np.r_[[200] * 29, 700, 1300, [1800] * 29])
    assert list(find_saccades(recording).amplitude_deg) == pytest.approx([26.9], abs=0.2)


def test_an_overshoot_is_no_second_saccade(gaze):
    recording = gaze(30, [(200, 500)] * 2)
    recording = recording.with_columns(screen_x_px=np.r_[[200] * 29, 650, 1010, 1000, [950] * 28])
    assert len(find_saccades(recording)) == 1


def test_noise_alone_makes_few_saccades(gaze):
    assert len(find_saccades(gaze(30, [(900, 500)] * 120, noise_px=40))) <= 6


def test_wandering_noise_and_pursuit_are_no_staircase_of_saccades(gaze):
    recording = gaze(30, [(900, 500)] * 60)
    wander_px = lfilter([32], [1, -0.85], np.random.default_rng(0).normal(size=(2, len(recording))))
    pursuit_px = 600 * np.sin(recording["time_s"] / 2)
    recording = recording.with_columns(screen_x_px=960 + pursuit_px + wander_px[0], screen_y_px=500 + wander_px[1])
    assert len(find_saccades(recording)) <= 6


def test_uncalibrated_gaze_has_events_in_degrees_only(uncalibrated):
    assert len(find_saccades(uncalibrated)) == 3 and "x_px" not in find_fixations(uncalibrated)


@given(st.sampled_from([15, 60, 500]), st.lists(st.sampled_from([0, 0, 0.1, 5, 30, np.nan]), min_size=2, max_size=80))
def test_events_never_overlap_or_cover_missing_data(gaze, rate_hz, x_deg):
    x_deg = np.repeat(x_deg, 3)
    time_s = np.arange(x_deg.size) / rate_hz
    assert (classify_gaze(time_s, x_deg, 0 * x_deg)[np.isnan(x_deg)] == "lost").all()
    recording = gaze(60).select(slice(x_deg.size)).with_columns(time_s=time_s, screen_x_px=50 * x_deg)
    events = pd.concat([find_fixations(recording), find_saccades(recording)]).sort_values(["start_s", "end_s"])
    assert (events.duration_s > 0).all()
    assert (events.start_s.to_numpy()[1:] >= events.end_s.to_numpy()[:-1] - 1e-6).all()


def test_agreement_with_human_coders_beats_pymovements(shared):
    spec = importlib.util.spec_from_file_location(
        "agreement", Path(__file__).parents[2] / "benchmarks/event_agreement.py"
    )
    benchmark = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(benchmark)
    peers = [
        (name, settings)
        for name, settings in benchmark.peers()
        if name.endswith(("ivt, defaults", "microsaccades, defaults"))
    ]
    for condition, least in (((500, 0, 0), 0.85), ((30, 0.5, 0), 0.55)):
        scores = benchmark.measure(
            shared / "data/measure/events", *condition, [("oculet", [benchmark.oculet_labels]), *peers]
        )
        assert scores["oculet"].mean(axis=1).min() > least
        assert all((scores["oculet"] > scores[name]).all() for name, _ in peers)


def test_dwell_time_leaves_out_what_was_not_tracked(gaze):
    dwell = dwell_time(gaze(200, periods=[(1.2, 1.7, "no_face")]), HALVES).set_index("name")
    assert list(dwell.dwell_s) == pytest.approx([2, 1.5], abs=0.006)
    assert dwell.dwell_percent.sum() == pytest.approx(100)
    assert list(dwell.fixations) == [2, 3] and list(dwell.visits) == [2, 1]
    assert dwell.first_fixation_s["right"] == pytest.approx(1.025, abs=0.02)


def test_a_region_counts_only_while_shown(gaze):
    regions = pd.concat(
        [HALVES.assign(start_s=[0.21, 0.5], end_s=[0.61, 1.5]), HALVES[:1].assign(start_s=50, end_s=60)]
    )
    dwell = dwell_time(gaze(), regions)
    assert list(dwell.tracked_s) == pytest.approx([0.4, 1, 0])
    assert list(dwell.dwell_s) == pytest.approx([0.4, 0.48, np.nan], abs=0.02, nan_ok=True)


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,0,0,,5", "line 2: width_px needs a number"), ("a,0,0,-5,5", "more than zero"), (",0,0,5,5", "needs a name")],
)
def test_a_bad_region_is_named(gaze, tmp_path, row, message):
    (path := tmp_path / "regions.csv").write_text(f"name,x_px,y_px,width_px,height_px\n{row}\n")
    with pytest.raises(OculetError, match=message):
        dwell_time(gaze(), path)


def test_a_spreadsheets_total_row_is_no_region(gaze, tmp_path):
    rows = "Name;X (px);Y (px);Width (px);Height (px)\n07;0;0;960,5;1080\nmy\xa0face;961;0;900;1080\n"
    for last, names in (
        ("Total;961;0;1860,5;2160", ["07", "my face"]),
        ("Total;0;0;1920;1080", ["07", "my face", "Total"]),
    ):
        (path := tmp_path / "regions.csv").write_text(rows + last, encoding="utf-8")
        assert list(dwell_time(gaze(), path).name) == names


def test_screen_measures_refuse_gaze_that_is_not_calibrated(gaze, uncalibrated, pupil):
    empty = np.full(len(uncalibrated), np.nan)
    live = uncalibrated.with_columns(screen_x_px=empty, screen_y_px=empty)
    for recording in (uncalibrated, live, gaze().with_metadata(calibration={"method": "uncalibrated"}), pupil()):
        for measure in (heatmap, lambda recording: dwell_time(recording, HALVES)):
            with pytest.raises(OculetError, match=r"--calibration|gaze recording"):
                measure(recording)


def test_a_heatmap_keeps_each_places_share(gaze):
    share, _, off_screen_share = heatmap(gaze(200, [(10, 10), (1500, 800), (1500, 800), (2500, 800)]))
    assert (share[:40, :40].sum(), off_screen_share) == pytest.approx((0.25, 0.25), abs=0.01)
    assert share.sum() + off_screen_share == pytest.approx(1)
    assert np.unravel_index(share[20:].argmax(), share.shape) == (800 // 8 - 20, 1500 // 8)


def test_quality_equals_etdqualitizers(gaze):
    import ETDQualitizer

    recording = gaze(60, noise_px=25, periods=[(1.4, 1.6, "closed")])
    targets = pd.DataFrame(np.add(POINTS_PX, [30, -50]), columns=["x_px", "y_px"])
    targets = targets.assign(start_s=targets.index + 0.21, end_s=targets.index + 0.91)
    time_s = recording["time_s"]
    shown = np.floor(time_s).astype(int)
    table = pd.DataFrame(
        {
            "timestamp": time_s * 1000,
            "left_x": recording["screen_x_px"] - 960,
            "left_y": recording["screen_y_px"] - 540,
            "target_id": np.where((time_s % 1 >= 0.21) & (time_s % 1 < 0.91), shown, -1),
            "tar_x": targets.x_px.to_numpy()[shown] - 960,
            "tar_y": targets.y_px.to_numpy()[shown] - 540,
        }
    )
    screen = ETDQualitizer.ScreenConfiguration(344, 194, 1920, 1080, 600)
    theirs = ETDQualitizer.compute_data_quality_from_validation(table, "pixels", screen, include_data_loss=True)
    ours = target_quality(recording, targets).drop(columns=["x_px", "y_px", "frames"])
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    assert ours.data_loss_percent[1] > 20
