import json
from pathlib import Path

import pytest

from oculet import Calibration, Recording
from oculet.calibration import METHODS
from oculet.cli.calibrate import Method
from oculet.synthetic.rig import grid_px
from oculet.tables import write_table

FIT = ("calibrate", "face.csv", "targets.csv", "--screen", "1920x1080", "--screen-mm", "527x296")


@pytest.fixture(autouse=True)
def folder(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recording, targets = lab.timed(grid_px(lab.screen, 3, 3))
    recording.save("face.csv")
    write_table("targets.csv", targets)


def test_fit_validate_recentre_and_apply(run, lab):
    fitted = run(*FIT, "-o", "me.json", "--camera-at", "0,-20")
    assert fitted.code == 0
    assert "on 9 left-out targets" in fitted.out
    assert "dropped 108 travel" in fitted.out

    lab.offset_deg = (5, 3)
    recording, targets = lab.timed([960, 540])
    recording.save("later.csv")
    write_table("dot.csv", targets)
    drifted = run("calibrate", "later.csv", "dot.csv", "--validate", "me.json", "--json")
    assert json.loads(drifted.out)["error_deg"] > 4

    assert run("calibrate", "later.csv", "dot.csv", "--recentre", "me.json", "-o", "new.json").code == 0
    assert run("calibrate", "later.csv", "--apply", "new.json", "-o", "points.csv").code == 0
    points = Recording.load("points.csv")
    assert (points["screen_x_px"].mean(), points["screen_y_px"].mean()) == pytest.approx((960, 540), abs=15)


def test_every_method_is_offered(run):
    assert tuple(Method) == METHODS
    assert run(*FIT, "-o", "me.json", "--method", "Ridge").code == 0
    assert Calibration.load("me.json").method == "ridge"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*FIT, "-o", "old.json"), "already exists"),
        ((*FIT, "-o", "targets.csv", "--overwrite"), "is an input"),
        ((*FIT, "-o", "face.csv.json", "--overwrite"), "is an input"),
        ((*FIT, "-o", "old.json", "--overwrite", "--method", "geometric"), "viewing distance"),
        ((*FIT[:5], "-o", "old.json", "--overwrite"), "--screen-mm"),
        ((*FIT[:6], "big", "-o", "new.json"), "344x194"),
        ((*FIT[:2], *FIT[3:], "-o", "new.json"), "table of targets"),
        (FIT, "-o"),
        (("calibrate", "none.csv", *FIT[2:], "-o", "new.json"), "none.csv"),
        (("calibrate", "targets.csv", "face.csv", *FIT[3:], "-o", "new.json"), "targets.csv has no column"),
        ((*FIT[:6], "344x194", "--validate", "old.json"), "another screen"),
        ((*FIT[:3], "--recentre", "old.json", "-o", "old.json", "--overwrite"), "is an input"),
        ((*FIT[:3], "--recentre", "old.json", "--validate", "old.json"), "does not go with"),
        ((*FIT[:3], "--validate", "old.json", "--method", "ridge"), "does not go with"),
        ((*FIT[:2], "--apply", "old.json", "-o", "face.csv", "--overwrite"), "is an input"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(run, lab, arguments, message):
    Calibration.uncalibrated(lab.screen).save("old.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refused = run(*arguments)
    assert refused.code != 0
    assert message in refused.err
    assert refused.err.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
