import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet.analysis import with_markers
from oculet.analysis.text import Field, text_chunks

MARKERS = [{"time_s": 0.5, "label": "=flash; 1"}, {"time_s": 3.9, "label": "stop\nEND 5 !V é"}]


@pytest.fixture
def gappy(pupil):
    """Ten seconds with a blink, and a second without frames."""
    recording = pupil(diameter=lambda t: 40 + t, periods=[(2, 2.2, "closed")])
    return with_markers(recording.select((recording["frame"] < 150) | (recording["frame"] >= 180)), MARKERS)


@pytest.fixture
def export(run, saved, tmp_path):
    def export(recording, to, out, *options):
        outcome = run(
            "export",
            saved(recording, f"{len(list(tmp_path.iterdir()))}.csv"),
            "--to",
            to,
            "-o",
            tmp_path / out,
            *options,
        )
        assert outcome.code == 0, outcome.err
        return tmp_path / out

    return export


def read_with_mne(path):
    import mne

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The inplace keyword|Annotations for .* none could be made")
        return mne.io.read_raw_eyelink(path, verbose="warning")


def read_with_pymovements(path):
    import pymovements

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No (mount configuration|eye tracker)")
        return pymovements.gaze.from_asc(path, events=True)


@given(st.lists(st.floats(-1e9, 1e9) | st.just(np.nan), min_size=1), st.integers(0, 6))
def test_numbers_are_spelled_to_their_last_decimal(values, decimals):
    ((_, text),) = text_chunks([Field(np.array(values), decimals), "x"], "\t", "n/a")
    for line, value in zip(text.decode().splitlines(), values, strict=True):
        cell = line.removesuffix("\tx")
        if np.isnan(value):
            assert cell == "n/a"
        else:
            assert cell == f"{float(cell) + 0:.{decimals}f}"
            assert abs(float(cell) - value) <= 0.5 * 10**-decimals + 1e-15 * abs(value)


def test_asc_keeps_its_duration_in_mne(export, gappy):
    raw = read_with_mne(export(gappy, "asc", "eye.asc", "--eye", "right"))
    assert (raw.n_times, raw.info["sfreq"]) == (300, 30)
    diameter = raw.get_data("pupil_right")[0]
    assert list(np.flatnonzero(np.isnan(diameter))) == [*range(60, 66), *range(150, 180)]
    assert diameter[270] == pytest.approx(49)
    assert list(raw.annotations.description) == ["=flash, 1", "BAD_blink", "stop END 5 ! V é"]
    assert list(raw.annotations.onset) == pytest.approx([0.5, 2, 3.9])
    assert raw.annotations.duration[1] == pytest.approx(0.2)


def test_asc_keeps_its_duration_in_pymovements(export, gappy):
    read = read_with_pymovements(export(gappy, "asc", "eye.asc"))
    assert read.samples.height == 300 and read.samples["pupil"][270] == pytest.approx(49)
    assert read._metadata["total_recording_duration_ms"] == pytest.approx(10_000)


def test_gaze_events_reach_both_readers(export, gaze):
    path = export(gaze(periods=[(0.4, 0.6, "closed")]), "asc", "gaze.asc")
    raw, read = read_with_mne(path), read_with_pymovements(path)
    assert raw.get_data(["xpos_left", "ypos_left"])[:, 75] == pytest.approx([1500, 800])
    assert pd.Series(raw.annotations.description).value_counts().to_dict() == {
        "fixation": 5,
        "saccade": 3,
        "BAD_blink": 1,
    }
    assert read.events.frame.height == 9
    assert (read.experiment.screen.width_px, read.experiment.screen.height_px) == (1920, 1080)


def test_two_eyes_on_their_own_clocks_share_one_asc(export, pupil, two_eyes):
    time_s = 235_000 + np.arange(400) / 200
    eyes = pupil(time_s=time_s), pupil(time_s=time_s[:300] + 0.001, diameter=lambda t: 20 + 0 * t)
    path = export(two_eyes(*eyes, interleaved=False), "asc", "both.asc")
    assert read_with_mne(path).get_data(["pupil_right", "pupil_left"])[:, [299, 300]].ravel() == pytest.approx(
        [40, 40, 20, np.nan], nan_ok=True
    )
    assert read_with_pymovements(path).samples.height == 400


def test_millisecond_stamps_keep_the_rate(export, pupil):
    raw = read_with_mne(export(pupil(time_s=(np.arange(2999) / 30).round(3)), "asc", "eye.asc"))
    assert (raw.n_times, raw.info["sfreq"]) == (2999, 30)


def test_bids_passes_the_official_validator(export, gappy, gaze, uncalibrated, pupil, two_eyes):
    export(gappy, "bids", "bids", "--subject", "sub-a", "--task", "light", "--eye", "right")
    export(gaze(), "bids", "bids", "--subject", "b")
    export(uncalibrated, "bids", "bids", "--subject", "c", "--run", "2")
    root = export(
        two_eyes(pupil(), pupil(periods=[(0, 10, "no_pupil")])), "bids", "bids", "--subject", "d", "--session", "1"
    )
    command = [Path(sys.executable).with_name("bids-validator-deno"), root, "--format", "json"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"})
    report = json.loads(result.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert result.returncode == 0 and sorted(report["summary"]["subjects"]) == list("abcd")

    stem = root / "sub-a/beh/sub-a_task-light"
    about = json.loads(Path(f"{stem}_recording-eye1_physio.json").read_text())
    samples = pd.read_csv(f"{stem}_recording-eye1_physio.tsv.gz", sep="\t", names=about["Columns"])
    assert (about["SamplingFrequency"], about["RecordedEye"], about["x_coordinate"]["Units"]) == (30, "right", "pixel")
    assert (len(samples), samples.pupil_size.isna().sum(), samples.pupil_size[270]) == (300, 36, 49)
    assert list(pd.read_csv(f"{stem}_events.tsv", sep="\t").trial_type) == ["'=flash; 1", "stop END 5 !V é"]
    screen = json.loads((root / "sub-b/beh/sub-b_task-eyetracking_events.json").read_text())["StimulusPresentation"]
    assert (screen["ScreenDistance"], screen["ScreenSize"]) == (0.6, [0.344, 0.194])


def test_nwb_keeps_true_times_and_units(export, gappy, gaze):
    import pynwb

    path = export(
        gappy.with_columns(diameter_mm=gappy["major_px"] / 10), "nwb", "eye.nwb", "--start", "2026-05-04 10:00"
    )
    assert pynwb.validate(path=path) == []
    with pynwb.NWBHDF5IO(path) as io:
        file = io.read()
        diameter = file.processing["behavior"]["PupilTracking"]["pupil_diameter"]
        assert (diameter.unit, file.session_start_time.year) == ("millimeters", 2026)
        np.testing.assert_allclose(diameter.data[:], gappy["major_px"] / 10, rtol=1e-6)
        np.testing.assert_array_equal(diameter.timestamps[:], gappy["time_s"])
        assert list(file.intervals["blinks"]["start_time"][:]) == [2]
        assert list(file.intervals["markers"]["label"][:]) == [marker["label"] for marker in MARKERS]
    with pynwb.NWBHDF5IO(export(gaze(), "nwb", "gaze.nwb")) as io:
        file = io.read()
        points = file.processing["behavior"]["EyeTracking"]["gaze_on_screen"]
        assert (points.unit, list(points.data[75]), len(file.intervals["fixations"])) == ("pixels", [1500, 800], 4)


def test_pupil_labs_ellipses_follow_opencvs_convention(export, gappy):
    table = pd.read_csv(export(gappy, "pupil-labs", "out") / "pupil_positions.csv")
    row, blink = table.iloc[30], table.iloc[61]
    assert (table.shape, row.diameter, row.norm_pos_x, row.norm_pos_y) == ((270, 34), 41, 100 / 320, 0.75)
    corners = cv2.boxPoints(((0, 0), (row.ellipse_axis_a, row.ellipse_axis_b), row.ellipse_angle))
    x, y = max(np.diff(corners, axis=0), key=np.linalg.norm)
    assert np.degrees(np.arctan2(y, x)) % 180 == pytest.approx(30, abs=0.01)
    assert blink.confidence == 0 and np.isnan(blink.diameter)


def test_pupil_labs_gaze_has_rays_and_points(export, gaze):
    folder = export(gaze(points_px=[(960, 540), (480, 270)]), "pupil-labs", "out")
    ahead = pd.read_csv(folder / "pupil_positions.csv").iloc[0]
    assert (ahead.circle_3d_normal_z, ahead.theta, ahead.phi) == pytest.approx((-1, np.pi / 2, -np.pi / 2))
    assert pd.read_csv(folder / "gaze_positions.csv").loc[45, ["norm_pos_x", "norm_pos_y"]].tolist() == [0.25, 0.75]


def test_ganzin_numbers_the_masks_from_zero(export, pupil, tmp_path):
    (masks := tmp_path / "masks").mkdir()
    for frame in range(4):
        cv2.imwrite(masks / f"{frame}.png", np.full((2, 2), frame, np.uint8))
    recording = pupil(1, 4, periods=[(2, 3, "closed")]).select(slice(1, None)).with_metadata(masks=str(masks))
    folder = export(recording, "ganzin", "S1/01")
    assert [cv2.imread(folder / f"{order}.png").max() for order in range(3)] == [1, 2, 3]
    assert list(np.loadtxt(folder / "conf.txt")) == [0.9, 0, 0.9]


def test_what_a_format_cannot_hold_is_refused(run, saved, tmp_path, pupil, gaze, stills, uncalibrated, two_eyes):
    cases = [
        *((stills, [to], "--fps") for to in ("bids", "asc", "nwb", "pupil-labs")),
        (uncalibrated, ["asc"], "--calibration"),
        (gaze(), ["ganzin"], "pupil recording"),
        (pupil(), ["ganzin"], "--masks"),
        (pupil(), ["bids", "--subject", "../x"], "letters and digits"),
        (two_eyes(pupil(), pupil(), pupil()), ["asc"], "two eyes at most"),
        (pupil(time_s=np.r_[np.arange(50) / 30, 1e7]), ["asc"], "pauses"),
    ]
    for number, (recording, options, message) in enumerate(cases):
        outcome = run("export", saved(recording, f"{number}.csv"), "-o", tmp_path / "out", "--to", *options)
        assert outcome.code == 1 and message in outcome.err
        assert not (tmp_path / "out").exists()


def test_nothing_is_replaced_unasked(run, saved, tmp_path, pupil, gappy):
    path, out = saved(gappy), tmp_path / "bids"
    assert "is an input" in run("export", path, "--to", "pupil-labs", "-o", path, "--overwrite").err
    assert run("export", path, "--to", "bids", "-o", out).code == 0
    assert "already exists" in run("export", path, "--to", "bids", "-o", out).err
    assert run("export", saved(pupil(), "no-blinks.csv"), "--to", "bids", "-o", out, "--overwrite").code == 0
    assert not list(out.rglob("*physioevents*"))
