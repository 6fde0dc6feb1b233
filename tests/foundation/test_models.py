import shutil
from pathlib import Path

import pytest
import torch

from oculet import OculetError
from oculet.runtime import Model, write_manifest
from oculet.training.export import export_model, load_weights
from oculet.training.loop import Schedule, fit


def network():
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(2, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.Dropout(0.2), torch.nn.Conv2d(4, 1, 3)
    return torch.nn.Sequential(*layers).to(memory_format=torch.channels_last)


def train(checkpoint=None, fail_at=None, steps=12):
    trained, calls = network(), iter(range(steps))

    def batch_loss(random, device):
        if next(calls) == fail_at:
            raise KeyboardInterrupt
        images = torch.tensor(random.random((4, 2, 5, 5), "float32"), device=device)
        return (trained(images).flatten() - images[:, 0, 2, 2]).square().mean()

    fit(trained, batch_loss, Schedule(steps, 0.01), checkpoint=checkpoint)
    return trained


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr("oculet.training.loop.CHECKPOINT_EVERY_S", -1)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run.npz", fail_at=7)
    torch.testing.assert_close(train(tmp_path / "run.npz", fail_at=6).state_dict(), train().state_dict())
    with pytest.raises(OculetError, match="other settings"):
        train(tmp_path / "run.npz", steps=20)


def test_exported_weights_come_back(tmp_path):
    trained, fresh, images = train(), network().eval(), torch.rand(1, 2, 5, 5)
    export_model(trained, {"images": images}, ["value"], tmp_path / "a.onnx", "test", {})
    load_weights(fresh, Model.load(tmp_path / "a.onnx", "test"))
    torch.testing.assert_close(fresh(images), trained(images))


def test_an_export_that_differs_is_not_written(tmp_path):
    class Drifting(torch.nn.Module):
        calls = 0

        def forward(self, x):
            self.calls += 1
            return x + self.calls

    with pytest.raises(OculetError, match="differs"):
        export_model(Drifting(), {"x": torch.ones(1)}, ["y"], tmp_path / "a.onnx", "test", {})
    assert not list(tmp_path.iterdir())


def test_wrong_and_damaged_models_are_named(tmp_path):
    path = shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored") / "model-v1.onnx"
    with pytest.raises(OculetError, match="a gaze model is needed"):
        Model.load(path, "gaze")
    with pytest.raises(OculetError, match="manifest"):
        Model.load(shutil.copyfile(path, tmp_path / "alone.onnx"), "sum")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(OculetError, match="is damaged"):
        Model.load(path, "sum")
    write_manifest(path, "sum", {})
    with pytest.raises(OculetError, match="not an ONNX model"):
        Model.load(path, "sum")
