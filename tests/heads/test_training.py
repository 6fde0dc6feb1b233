import numpy as np
import pytest

import oculet
from oculet.gaze.network import DEFAULT_MODEL
from oculet.runtime import Model
from oculet.synthetic.heads.material import Material
from oculet.synthetic.heads.participant import SimulatedParticipant
from oculet.training.gaze.pool import EYE_CROP, TRAINING_CROP, portraits, render_pool

torch = pytest.importorskip("torch")

from oculet.training.gaze.batches import _rolled, draw_batch  # noqa: E402
from oculet.training.gaze.muon import Muon  # noqa: E402


@pytest.fixture(scope="module")
def material(shared):
    return Material(shared / "data/train")


def test_held_out_portraits_are_not_trained_on(material):
    held, trained = (set(portraits(material, held_out=held_out)) for held_out in (True, False))
    assert "composite-006" in held
    assert not held & trained
    assert held | trained == set(material.names)


def test_batches_carry_labels_that_the_shipped_network_agrees_with(material, tmp_path):
    pool = render_pool(material, 12, spec=TRAINING_CROP, held_out=True, cache=tmp_path)
    cached = render_pool(material, 12, spec=TRAINING_CROP, held_out=True, cache=tmp_path)
    np.testing.assert_array_equal(cached.images, pool.images)
    batch = draw_batch(pool, EYE_CROP, 32, np.random.default_rng(0))
    seen = (batch.closed == 0) & (batch.hidden == 0)
    found = Model.load(DEFAULT_MODEL, "gaze").run(batch.images[seen].repeat(3, axis=-1), batch.head[seen])[0]
    for axis in (0, 1):
        assert np.corrcoef(found[:, axis], batch.gaze_rad[seen][:, axis])[0, 1] > 0.8


def test_turning_a_picture_clockwise_turns_a_look_to_its_left_into_a_look_up():
    np.testing.assert_allclose(_rolled(np.array([0, 0.3]), np.array(np.pi / 2)), [0.3, 0], atol=1e-12)


def test_muon_fits_a_linear_map():
    torch.manual_seed(0)
    layer, truth, inputs = torch.nn.Linear(16, 32), torch.nn.Linear(16, 32), torch.randn(200, 16)
    optimiser, wanted = Muon(layer.parameters(), weight_decay=0), truth(inputs).detach()
    for rate in np.linspace(0.05, 0, 200):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        (loss := (layer(inputs) - wanted).square().mean()).backward()
        optimiser.step()
    assert loss < 1e-3


def test_the_command_writes_a_model_that_tracks(run, material, tmp_path):
    output = tmp_path / "eye.onnx"
    options = ("train", "gaze", "--material", material.folder, "--sittings", 2, "--steps", 2, "-o", output)
    assert run(*options, "--start", DEFAULT_MODEL, "--learning-rate", 1e-5).code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["eye.onnx", "eye.onnx.json"]
    participant = SimulatedParticipant(oculet.Screen(1920, 1080, 344, 194))
    participant.look_at(1920, 540)
    assert 10 < oculet.GazeTracker(model=output).update(participant.frame(0)).yaw_deg < 25
    written = output.read_bytes()
    assert "--overwrite" in run(*options).err
    assert output.read_bytes() == written


def test_the_command_asks_for_material(run, tmp_path):
    assert "--material" in run("train", "gaze", "-o", tmp_path / "eye.onnx").err
    assert "landmarks.json" in run("train", "gaze", "--material", tmp_path, "-o", tmp_path / "eye.onnx").err
    assert not list(tmp_path.iterdir())
