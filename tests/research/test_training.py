import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from oculet import GazeTracker, PupilTracker, read_frames
from oculet.errors import OculetError
from oculet.geometry.ellipse import Ellipse
from oculet.runtime import Model
from oculet.training import loop
from oculet.training.datasets.crops import INPUTS, CropSet
from oculet.training.datasets.pupil import read_pupil_sets
from oculet.training.finetune import recipe
from oculet.training.finetune.gaze import export_gaze
from oculet.training.finetune.pupil import labelled_stacks, own_examples
from oculet.training.finetune.vgg import Vgg16, load_features

NARROW = ((4, 2), (4, 2), (8, 3), (8, 3), (8, 3))


def test_examples_keep_their_labels_through_cutting(ganzin):
    close, wide = own_examples(read_pupil_sets(ganzin / "S1"), 5, np.random.default_rng(0))
    assert {example.frames.shape[0] for example in close} == {5}
    for example in close + [one for one in wide if one.pupil and one.visible_share > 0.95 and one.pupil.minor_px > 12]:
        assert Ellipse.from_mask(example.mask > 127).iou(example.pupil) > 0.85


def test_stacks_are_centred_and_held_at_the_ends(ganzin):
    (one,) = read_pupil_sets(ganzin / "S1")
    images = [frame.image for frame in read_frames(ganzin / "S1/01", grey=True)]
    first, last = min(one.labels), max(one.labels)
    for (stack, _), middle in zip(labelled_stacks(one.only([first, last]), 5), (first, last), strict=True):
        assert np.array_equal(stack, [images[np.clip(middle + step, 0, 29)] for step in range(-2, 3)])


def test_fine_tuning_the_pupil_networks(ganzin, run, tmp_path):
    model = tmp_path / "rig.onnx"
    outcome = run("train", "pupil", "--data", ganzin, "-o", model, "--steps", 2)
    assert "held-out frames of S" in outcome.out and "before" in outcome.out
    assert not list(tmp_path.glob("*.npz"))
    tuned, shipped = (PupilTracker(model=path).describe()["models"] for path in (model, None))
    assert tuned["pupil"] != shipped["pupil"] and tuned["pupil_locator"] != shipped["pupil_locator"]
    assert "already exists" in run("train", "pupil", "--data", ganzin, "-o", model).err
    assert "--frames does not go with --data" in run("train", "pupil", "--data", ganzin, "--frames", 5).err


def test_a_tuned_eye_network_changes_gaze_and_nothing_else(eyediap, run, tmp_path):
    model = tmp_path / "me.onnx"
    outcome = run("train", "gaze", "--data", eyediap, "-o", model, "--steps", 2, "--hold-out", 0)
    assert "Trained on 24 frames" in outcome.out
    frame = next(read_frames(eyediap / "Data/1_A_DS_S/rgb_vga.mov"))
    tuned, shipped = (GazeTracker(model=path).update(frame) for path in (model, None))
    assert tuned.yaw_deg != shipped.yaw_deg and tuned.left_openness == pytest.approx(shipped.left_openness, abs=1e-4)


def test_training_a_new_eye_network(eyediap, run, tmp_path):
    arguments = "train", "gaze", "--data", eyediap, "-o", tmp_path / "new.onnx", "--hold-out", 0
    assert "give --input" in run(*arguments, "--network", "vgg16").err
    assert run(*arguments, "--input", "eyes-90x30", "--epochs", 1).code == 0
    assert Model.load(tmp_path / "new.onnx", "gaze").details["crop"]["kind"] == "eyes"


@pytest.mark.parametrize("name", ["eye-30x18", "eyes-90x30", "face-112"])
def test_vgg_runs_in_the_tracker(eyediap, tmp_path, name):
    export_gaze(Vgg16(NARROW), INPUTS[name], tmp_path / "vgg.onnx", {})
    frame = next(read_frames(eyediap / "Data/1_A_DS_S/rgb_vga.mov"))
    sample = GazeTracker(model=tmp_path / "vgg.onnx").update(frame)
    assert sample.status == "ok" and np.isfinite(sample.yaw_deg)


def test_vgg_has_the_published_layers():
    with torch.device("meta"):
        weights = Vgg16().features.state_dict()
    convolutions = [int(name.partition(".")[0]) for name, tensor in weights.items() if tensor.ndim == 4]
    assert convolutions == [0, 3, 7, 10, 14, 17, 20, 24, 27, 30, 34, 37, 40]
    assert weights["40.weight"].shape == (512, 512, 3, 3)


def test_vgg_weights_come_from_a_file(tmp_path):
    source, network = Vgg16(NARROW), Vgg16(NARROW)
    save_file({**source.state_dict(), "head.fc.weight": torch.ones(3)}, tmp_path / "vgg.safetensors")
    load_features(network, tmp_path / "vgg.safetensors")
    assert torch.equal(network.features[40].weight, source.features[40].weight)
    (tmp_path / "text.safetensors").write_text("no weights here")
    for other, name in ((Vgg16(((2, 2), *NARROW[1:])), "vgg"), (network, "text")):
        with pytest.raises(OculetError, match="not a safetensors file of VGG16"):
            load_features(other, tmp_path / f"{name}.safetensors")


class Contrast(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(2, 2)

    def forward(self, crops, head):
        return self.layer(crops.flatten(1) / 255)


def two_pixel_crops(count=64):
    """Yaw is the difference between a crop's two pixels, so it changes sign in a mirror."""
    images = np.random.default_rng(0).integers(256, size=(count, 1, 1, 2, 1), dtype=np.uint8)
    gaze_rad = np.zeros((count, 1, 2), np.float32)
    gaze_rad[:, 0, 1] = np.diff(images.reshape(count, 2) / 1000)[:, 0]
    return CropSet(images, np.zeros((count, 1, 3), np.float32), gaze_rad, *[np.full(count, "a")] * 2)


def test_the_recipe_learns_and_stops_on_a_plateau():
    network, crops = Contrast(), two_pixel_crops()
    epochs = recipe.train_by_recipe(network, crops, crops, learning_rate=0.05, epochs=500)
    assert 5 < epochs < 500 and recipe.errors_deg(network, crops).mean() < 3


def test_the_plateau_rule():
    state = recipe.Plateau(Contrast())
    assert [state.end_epoch(error) for error in (5, 6, 4, 4, 4, 4, 4, 4)] == [True] * 7 + [False]
    assert (state.decays, state.least_error_deg) == (1, 4)


def test_an_interrupted_recipe_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    crops, options = two_pixel_crops(), {"learning_rate": 0.05, "epochs": 6}
    whole, broken, resumed = Contrast(), Contrast(), Contrast()
    recipe.train_by_recipe(whole, crops, crops, **options)
    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
        patch.setattr(recipe, "augmented", interrupt_after(5, recipe.augmented))
        with pytest.raises(KeyboardInterrupt):
            recipe.train_by_recipe(broken, crops, crops, checkpoint=tmp_path / "run.npz", **options)
    monkeypatch.setattr(recipe, "augmented", interrupt_after(7, recipe.augmented))
    recipe.train_by_recipe(resumed, crops, crops, checkpoint=tmp_path / "run.npz", **options)
    assert torch.equal(resumed.layer.weight, whole.layer.weight)


def interrupt_after(calls, function):
    allowed = iter(range(calls))

    def limited(*arguments):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return function(*arguments)

    return limited
