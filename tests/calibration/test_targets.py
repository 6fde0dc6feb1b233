import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import Calibration, OculetError
from oculet.calibration.looks import Dropped
from oculet.synthetic.rig import Rig, grid_px, targets_by_frame


def ellipse_px(time_s):
    return np.column_stack([960 + 800 * np.cos(time_s * 0.8), 540 + 450 * np.sin(time_s * 0.8)])


def test_travel_blinks_and_glances_are_dropped_and_counted(lab, without_gaze):
    def wander(looked_px):
        looked_px[45 * 2 + 25 : 45 * 2 + 33] = (100, 1000)
        looked_px[45 * 6 : 45 * 6 + 18] = looked_px[45 * 6 - 1]

    recording, targets = lab.timed(grid_px(lab.screen, 3, 3), wander)
    recording = without_gaze(recording, slice(45 * 4 + 20, 45 * 4 + 24), "closed")
    recording = without_gaze(recording, slice(45 * 7 + 30, 45 * 7 + 35), "no_face")
    calibration = Calibration.fit(recording, targets, lab.screen)
    dropped = calibration.quality.dropped
    assert (dropped.travel, dropped.glance, dropped.lost) == (9 * 12 + 6, 8, 5)
    assert 4 + 4 <= dropped.blink <= 4 + 6
    assert calibration.quality.frames_used + sum(vars(dropped).values()) == len(recording)
    assert calibration.quality.data_loss_percent == pytest.approx(100 * 9 / (len(recording) - dropped.travel))
    assert lab.error(calibration).error_deg < 0.6


def test_targets_given_by_frame_are_used_as_they_are(lab):
    recording = lab.timed(grid_px(lab.screen, 3, 3)).recording
    quality = Calibration.fit(recording, lab.grid(3, 3, 45).targets, lab.screen).quality
    assert (quality.frames_used, quality.dropped, quality.lag_s) == (len(recording), Dropped(), None)


@pytest.mark.parametrize("form", ["times", "intervals"])
def test_a_moving_target_with_lag_and_a_glance(lab, form):
    looked_px = ellipse_px(np.arange(480) / 30 - 0.2)
    looked_px[200:215] = (960, 540)
    time_s = np.arange(960) / 60
    x_px, y_px = ellipse_px(time_s).T
    clock = {"time_s": time_s} if form == "times" else {"start_s": time_s, "end_s": time_s + 1 / 60}
    calibration = Calibration.fit(lab.record(looked_px), {"x_px": x_px, "y_px": y_px, **clock}, lab.screen)
    assert calibration.quality.lag_s == pytest.approx(0.2, abs=0.021)
    assert 15 <= calibration.quality.dropped.glance <= 17
    assert lab.error(calibration).error_deg < 0.6


def test_a_moving_target_by_frame(lab):
    calibration = Calibration.fit(*lab.by_frame(ellipse_px(np.arange(480) / 30)), lab.screen)
    assert calibration.quality.frames_used == 480
    assert len(calibration.quality.targets) < 100
    assert lab.error(calibration).error_deg < 0.6


def test_a_log_of_every_drawn_frame_or_of_onsets_equals_the_intervals(lab):
    recording, targets = lab.timed(grid_px(lab.screen, 3, 3))
    onsets = {"x_px": targets["x_px"], "y_px": targets["y_px"], "time_s": targets["start_s"]}
    log = {name: np.repeat(targets[name], 90) for name in ("x_px", "y_px")} | {"time_s": np.arange(810) / 60 - 0.001}
    expected = Calibration.fit(recording, targets, lab.screen)
    assert Calibration.fit(recording, onsets, lab.screen) == expected
    assert Calibration.fit(recording, log, lab.screen) == expected


@given(st.permutations(range(9)))
def test_the_order_of_rows_does_not_matter(order):
    rig = Rig()
    points_px = grid_px(rig.screen, 3, 3)
    table = pd.DataFrame(targets_by_frame(points_px))
    first, second = (
        Calibration.fit(rig.record(points_px), rows, rig.screen, "ridge", report=False)
        for rows in (table, table.iloc[order])
    )
    assert first == second


def test_a_file_from_a_spreadsheet_equals_the_plain_table(lab, tmp_path):
    recording, targets = lab.timed([[100.5, 100], [1800, 100], [960, 1000]])
    path = tmp_path / "targets.csv"
    path.write_text(
        "My study\n\nStart (s);End (s);X px;Y px;Note\n-0,001;1,499;100,5;100;first\n;;;;\n"
        "1,499;2,999;1800;100;\n2,999;4,499;960;1000;\n4,5;5;;;pause\n"
    )
    assert Calibration.fit(recording, path, lab.screen) == Calibration.fit(recording, targets, lab.screen)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,x_px\n0,5", "no column named y_px"),
        ("x_px,y_px\n5,5", "frame, or start_s and end_s"),
        ("frame,x_px,y_px\n", "no targets"),
        ("frame,x_px,y_px\n0,5,5\n1,,5", "line 3: x_px is missing"),
        ("frame,x_px,y_px\n0,5,left", "not a number"),
        ("frame,x_px,y_px\n0.5,5,5", "whole number"),
        ("frame,x_px,y_px\n0,5,5\n0,900,5", "line 3: another target"),
        ("frame,x_px,y_px\n0,2500,5", "off a 1920x1080 screen"),
        ("frame,x_px,y_px\n0,-400,5", "top left"),
        ("frame,x_px,y_px\n0,0.1,0.9", "fractions"),
        ("frame,x_px,y_px\n500,5,5", "from 0 to 89 in the recording, and from 500 to 500"),
        ("frame,x_px,y_px,perpendicular\n0,5,5,maybe", "1, 0 or empty"),
        ("start_s,end_s,x_px,y_px\n2,1,5,5", "not after"),
        ("start_s,end_s,x_px,y_px\n0,2,5,5\n1,3,900,5", "same time"),
        ("start_s,end_s,x_px,y_px\n1000,2000,5,5", "no frame falls on a target"),
        ("start_s,end_s,x_px,y_px\n0,0.3,5,5", "show each for longer"),
        ("time_s,x_px,y_px\n0,5,5", "only one time_s"),
    ],
)
def test_bad_tables_name_the_cause(lab, tmp_path, text, message):
    (tmp_path / "targets.csv").write_text(text + "\n")
    with pytest.raises(OculetError, match=message):
        Calibration.fit(lab.grid(3, 3, 10).recording, tmp_path / "targets.csv", lab.screen)


@pytest.mark.parametrize(
    "targets",
    [[(1, 2)], {"x_px": [5]}, {"frame": [0, 1], "x_px": [5], "y_px": [5]}, {"frame": 0, "x_px": "a", "y_px": 5}],
)
def test_bad_tables_in_memory(lab, targets):
    with pytest.raises(OculetError, match="targets"):
        Calibration.fit(lab.grid(3, 3).recording, targets, lab.screen)


def test_timed_targets_need_times(lab):
    recording, targets = lab.timed([960, 540])
    with pytest.raises(OculetError, match="by frame"):
        Calibration.fit(recording.with_columns(time_s=np.full(len(recording), np.nan)), targets, lab.screen)
