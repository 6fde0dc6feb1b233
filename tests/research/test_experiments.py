import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from oculet import Recording
from oculet.cli.experiment import EXPERIMENTS
from oculet.geometry.ellipse import Ellipse
from oculet.pupil.whole_frame import ARCHITECTURE
from oculet.samples.frame import Frame
from oculet.tracking import track_pupil
from oculet.training.datasets.pupil import read_pupil_sets
from oculet.training.experiments.cost import count_flops
from oculet.training.experiments.gudi.trials import draw_evenly
from oculet.training.experiments.ko.clips import AUGMENTATIONS, draw_batch, load_clips
from oculet.training.export import export_model
from oculet.training.finetune.vgg import Vgg16


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("experiments")


@pytest.fixture
def experiment(run, folder):
    def experiment(name, *arguments):
        outcome = run("experiment", name, "--size", "tiny", "-o", folder, *arguments)
        assert outcome.code == 0, outcome.err
        return json.loads((folder / f"{name}.json").read_text())["rows"], outcome

    return experiment


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name.startswith("ko")])
def test_kos_experiments_compare_variants_and_do_no_work_twice(experiment, name):
    rows, _ = experiment(name)
    again, outcome = experiment(name)
    assert len(rows) >= 2 and again == rows and "Training" not in outcome.err


def test_the_plain_autoencoder_runs_as_a_tracker(experiment, run, ganzin, tmp_path):
    model = experiment("ko-autoencoder")[1].out.split("--model ")[1].split()[0]
    run("pupil", ganzin / "S1/01", "-o", tmp_path / "out.csv", "--model", model, "--confidence", "paper")
    assert len(Recording.load(tmp_path / "out.csv")) == 30


def test_a_whole_frame_mask_comes_back_in_the_frames_pixels(tmp_path):
    class Threshold(torch.nn.Module):
        def forward(self, stacks):
            return (128 - stacks[:, 2:3]) / 10

    details = {"architecture": ARCHITECTURE}
    export_model(Threshold(), {"frames": torch.rand(1, 5, 48, 48)}, ["mask"], tmp_path / "m.onnx", "pupil", details)
    truth = Ellipse(140, 50, 60, 40, 30)
    image = (255 - 255 * truth.coverage((120, 200))).astype(np.uint8)
    frames = [Frame(image if index < 2 else image | 255, index / 30, index) for index in range(3)]
    recording = track_pupil(frames, model=tmp_path / "m.onnx")
    assert recording["status"].tolist() == ["ok", "ok", "no_pupil"]
    assert truth.iou(Ellipse(*(recording[name][1] for name in Ellipse._fields))) > 0.96


@pytest.mark.parametrize("augmentation", AUGMENTATIONS)
def test_augmentation_moves_the_mask_with_the_picture(ganzin, augmentation):
    clips = load_clips(read_pupil_sets(ganzin), (48, 32))
    clips = clips._replace(images=(clips.masks > 127) * np.uint8(255), masks=(clips.masks > 127) * np.uint8(255))
    rows = np.flatnonzero(clips.visible == 1)[:8]
    stacks, masks = draw_batch(clips, rows, 5, augmentation, np.random.default_rng(0))
    assert torch.allclose(stacks[:, 2:3] / 255, masks, atol=1e-3)
    assert torch.equal(stacks, clips.stacks(rows)) == (augmentation == "none")


def test_vgg16_has_its_known_cost():
    with torch.device("meta"):
        assert count_flops(Vgg16(), torch.empty(1, 224, 224, 3), None) == pytest.approx(2 * 15.35e9, rel=0.002)


def test_figure_4_says_what_was_not_trained(experiment, folder):
    (default, vgg), _ = experiment("gudi-inputs")
    assert (default["start"], vgg["start"], vgg["error_deg"]) == ("random", "not trained", None)
    assert default["error_deg"] > 0 and vgg["mflop"] > 50 * default["mflop"] and (folder / "gudi-inputs.png").exists()


def test_calibration_with_true_gaze_is_exact_only_for_the_geometric_methods(experiment, tmp_path):
    x_px, y_px = np.random.default_rng(0).uniform(0, 800, (2, 40))
    labels = np.column_stack([np.ones(40), x_px, y_px, np.full((40, 2), 800), -y_px / 2000, x_px / 2000])
    header = "person,x_px,y_px,width_px,height_px,pitch_rad,yaw_rad"
    np.savetxt(tmp_path / "labels.csv.gz", labels, delimiter=",", header=header, comments="")
    rows, _ = experiment("gudi-calibration", "--data", tmp_path / "labels.csv.gz")
    by_name = {(row["data"], row["gaze"], row["head"]): row for row in rows}
    true = by_name["rig", "true", "moving"]
    assert true["geometric"] < 0.1 and true["hybrid-paper"] < 0.1 < true["ridge"]
    assert by_name["rig", "default", "static"]["hybrid"] < 60 and ("rig", "30x18", "static") in by_name
    assert by_name["labels", "labels", "moving"]["ridge"] < 1


def test_learning_curves_leave_gaps_where_a_method_needs_more_points(experiment):
    rows, _ = experiment("gudi-curves")
    assert {(row["points"], row["ridge"] is None) for row in rows if row["gaze"] == "true"} == {(2, True), (6, False)}


def test_tuning_experiments_score_other_frames(experiment, ganzin, eyediap):
    (shipped, tuned), _ = experiment("tune-pupil", "--data", ganzin / "S1")
    assert shipped["scored_on"] + tuned["tuned_on"] == len(read_pupil_sets(ganzin / "S1")[0].labels)
    rows, _ = experiment("tune-gaze", "--data", eyediap)
    assert [(row["frames"], row["scored_on"]) for row in rows] == [(0, 1), (12, 1)]


@given(st.integers(1, 5), st.integers(0, 99))
def test_points_are_drawn_one_from_each_cell(side, seed):
    points_px = np.stack(np.meshgrid(np.arange(60), np.arange(60)), -1).reshape(-1, 2)
    drawn = points_px[draw_evenly(points_px, side**2, np.random.default_rng(seed))]
    assert len(np.unique(drawn // (60 // side), axis=0)) == side**2


def test_other_peoples_files_and_earlier_results_are_kept(experiment, run, folder, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert "holds other files" in run("experiment", "ko-median", "-o", tmp_path).err
    assert "choose from ko-autoencoder" in run("experiment", "ko", "-o", folder).err
    experiment("ko-median")
    (folder / "ko-median.json").write_text((folder / "ko-median.json").read_text().replace('"seed": 0', '"seed": 1'))
    assert "--overwrite" in run("experiment", "ko-median", "--size", "tiny", "-o", folder).err
