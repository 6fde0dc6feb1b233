import json
import shutil

import numpy as np
import pytest

from oculet import Calibration, Screen, track_gaze
from oculet.geometry.ellipse import Ellipse
from oculet.samples.pupil import PupilMask, PupilSample
from oculet.training.datasets.pupil import PupilLabel
from oculet.training.evaluation.pupil import compare, score

TRUTH = Ellipse(50, 50, 20, 20, 0)


def found(confidence, diameter_px=20, x_px=50, **more):
    return PupilSample(0, 0, "ok", confidence, x_px, 50, diameter_px, diameter_px, 0, **more)


def test_pupil_scores_known_answers():
    missing = PupilSample(0, 0, "closed", 0.0)
    visible = [found(1.0), found(0.5, diameter_px=40), found(1.0, x_px=90), missing]
    outcomes = [compare(sample, PupilLabel(True, TRUTH)) for sample in visible]
    outcomes += [compare(sample, PupilLabel(False)) for sample in (found(0.8), missing)]
    weighted = (1 + 0.5 * 0.25) / 4
    assert score(outcomes) == pytest.approx(
        {
            "reported": 3 / 4,
            "within_5px": 2 / 4,
            "iou": 1.25 / 4,
            "false_pupils": 1 / 2,
            "visibility_accuracy": 4 / 6,
            "area_error": 3 / 3,
            "median_area_error": 0,
            "area_bias": 3 / 3,
            "weighted_iou": weighted,
            "ganzin_score": 0.7 * weighted + 0.3 * (0.2 + 1) / 2,
        },
        abs=6e-4,
    )
    assert score(outcomes[:4])["ganzin_score"] is None


def test_mask_labels_are_compared_with_the_visible_mask():
    truth = np.zeros((100, 100), bool)
    truth[40:60, 40:60] = True
    upper_half = PupilMask(np.ones((4, 4), np.float32), 40, 40, 20, 10)
    outcome = compare(found(1.0, area_px2=200, detail=upper_half), PupilLabel.from_mask(truth))
    assert (outcome.mask_iou, outcome.area_error) == (0.5, -0.5)


def test_evaluating_sequences_writes_a_sheet_and_keeps_the_last(ganzin, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores = json.loads(run("evaluate", "pupil", ganzin, "--json").out)
    assert list(scores["sets"]) == ["S1/01", "S2/01"]
    assert scores["frames"] == sum(one["frames"] for one in scores["sets"].values()) > 50
    assert scores["sets"]["S2/01"]["ganzin_score"] > 0.6
    sheet = (tmp_path / "worst-frames.png").read_bytes()
    outcome = run("evaluate", "pupil", ganzin, "--subjects", "s2", "--confidence", "paper")
    assert "ganzin_score" in outcome.out and "worst-frames-2.png" in outcome.err
    assert (tmp_path / "worst-frames.png").read_bytes() == sheet


def test_bad_requests_get_one_line(ganzin, run, tmp_path):
    (tmp_path / "model.onnx").write_text("not a model")
    for arguments, message in {
        (tmp_path,): "holds no labelled eyes",
        (tmp_path / "absent",): "is not a folder",
        (ganzin, "--no-sheet", "--model", tmp_path / "model.onnx"): "not an oculet model",
        (ganzin, "--sheet", ganzin / "S1/01/0.png", "--overwrite"): "is an input",
        (ganzin, "--stills", "--confidence", "paper"): "cannot judge stills",
    }.items():
        outcome = run("evaluate", "pupil", *arguments)
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1) and message in outcome.err


def test_pupil_scores_equal_the_reference_scorer(shared, run, tmp_path, request):
    reference, folder = request.getfixturevalue("score"), shared / "data/measure/pupil/zhao"
    run("pupil", folder / "images", "--stills", "-o", tmp_path / "out.csv")
    expected = reference.score_pupil(*map(reference.read_rows, (folder / "labels.csv", tmp_path / "out.csv")))
    scores = json.loads(run("evaluate", "pupil", folder, "--stills", "--json", "--no-sheet").out)
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=0.0011)


def test_gaze_scores_equal_the_reference_scorer(shared, run, tmp_path, request):
    for name in ("p4-01", "p4-02"):
        shutil.copytree(shared / "data/measure/gaze/dots" / name, tmp_path / name, copy_function=shutil.copyfile)
    recordings = {path: track_gaze(path / "images", stills=True) for path in tmp_path.iterdir()}

    def predict(calibrated, frames, tested):
        targets = {"frame": frames, **dict(zip(("x_px", "y_px"), calibrated.targets_px[frames].T, strict=True))}
        calibration = Calibration.fit(recordings[calibrated.folder], targets, Screen(**tested.screen), report=False)
        return calibration.apply(recordings[tested.folder]).to_pandas()[["screen_x_px", "screen_y_px"]].to_numpy()

    expected = request.getfixturevalue("score").score_dots(tmp_path, predict)
    scores = json.loads(run("evaluate", "gaze", tmp_path, "--json").out)
    for name, pair in expected.items():
        assert scores[name] == pytest.approx(pair, abs=0.11)
