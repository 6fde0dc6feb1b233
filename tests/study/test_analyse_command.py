import json
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from oculet.analysis.study import find_recordings
from oculet.recording import sidecar_path


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_pupil_recording_with_a_spreadsheets_markers(run, saved, pupil, tmp_path):
    path = saved(pupil(periods=[(1, 1.2, "closed")]))
    (markers := tmp_path / "markers.csv").write_text("Session 1\n\nTime (s);Event\n2,5;=flash\n6;tone\n")
    out = tmp_path / "out"
    assert (
        run("analyse", path, "-o", out, "--markers", markers, "--label", "=flash", "--reflex", "--window", "-1,2").code
        == 0
    )
    assert names(out) == ["blinks.csv", "clean.csv", "epochs.csv", "losses.csv", "reflexes.csv", "summary.json"]
    epochs = pd.read_csv(out / "epochs.csv")
    assert (len(epochs), set(epochs.marker_s), set(epochs.label)) == (151, {2.5}, {"'=flash"})
    assert pd.read_csv(out / "clean.csv").sum()[["major_px", "clean_diameter_px", "blink"]].tolist() == [
        294 * 40,
        300 * 40,
        6,
    ]
    assert json.loads((out / "summary.json").read_text())["figures"][0]["blinks"] == 1

    assert "already exists" in run("analyse", path, "-o", out).err
    assert run("analyse", path, "-o", out, "--overwrite").code == 0
    assert names(out) == ["blinks.csv", "clean.csv", "losses.csv", "summary.json"]


def test_a_gaze_recording_with_regions_targets_and_a_background(run, saved, gaze, tmp_path):
    (tmp_path / "regions.csv").write_text("name,x_px,y_px,width_px,height_px\ntop,0,0,1920,540\n")
    (tmp_path / "targets.csv").write_text("x_px,y_px,start_s,end_s\n400,300,0.2,0.8\n")
    cv2.imwrite(tmp_path / "background.png", np.full((9, 16, 3), (255, 0, 0), np.uint8))
    options = [
        word
        for name in ("regions.csv", "targets.csv", "background.png")
        for word in (f"--{Path(name).stem}", tmp_path / name)
    ]
    assert run("analyse", saved(gaze()), "-o", (out := tmp_path / "out"), *options).code == 0
    assert pd.read_csv(out / "dwell.csv").dwell_s[0] == pytest.approx(2, abs=0.04)
    assert pd.read_csv(out / "quality.csv").accuracy_deg[0] == pytest.approx(0, abs=1e-6)
    for name in ("heatmap.png", "scanpath.png"):
        assert np.isclose(cv2.imread(out / name), (255, 0, 0), atol=30).all(axis=2).mean() > 0.3


def test_lost_bare_and_uncalibrated_recordings_work_and_stills_are_refused(
    run, saved, pupil, gaze, uncalibrated, stills, tmp_path
):
    recordings = [pupil(periods=[(0, 10, "no_pupil")]), gaze(periods=[(0, 4, "no_face")]), uncalibrated, gaze()]
    paths = [saved(recording, f"{number}.csv") for number, recording in enumerate(recordings)]
    sidecar_path(paths[-1]).unlink()
    assert run("analyse", *paths, "-o", tmp_path / "out").code == 0
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert list(summary.data_loss_percent) == [100, 100, 5, 0] and list(summary.fixations[1:]) == [0, 5, 4]
    assert summary.blink_rate_per_min[:2].isna().all()
    assert "--fps" in run("analyse", saved(stills), "-o", tmp_path / "stills").err
    assert not (tmp_path / "stills").exists()


def test_a_study_goes_on_past_a_bad_file_with_each_recordings_markers(run, saved, pupil, tmp_path):
    for number in range(8):
        path = saved(pupil(), f"study/s{number}/eye.csv")
        path.with_name("eye_markers.csv").write_text(f"time_s\n{number + 1}\n")
    (tmp_path / "study/s3/eye.csv").write_text("broken")
    outcome = run("analyse", tmp_path / "study", "-o", tmp_path / "out", "--markers", "{}_markers.csv", "--workers", 2)
    assert outcome.code == 1 and "1 of 8" in outcome.err
    assert list(pd.read_csv(tmp_path / "out/summary.csv").error.notna()) == [number == 3 for number in range(8)]
    assert set(pd.read_csv(tmp_path / "out/s5/eye/epochs.csv").marker_s) == {6}


def test_no_two_recordings_share_a_name(tmp_path):
    files = ["a/eye.csv", "b/eye.csv", "b/eye.tsv", "b/EYE.csv", "index.csv", "b/eye.csv.csv"]
    members = find_recordings([tmp_path / name for name in files + files[:1]])
    assert len({str(member.name).casefold() for member in members} - {"index"}) == len(files)
    assert members[0].name == Path("a/eye")
