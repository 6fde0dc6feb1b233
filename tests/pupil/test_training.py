import numpy as np
import pytest

from oculet import Frame, OculetError, PupilTracker
from oculet.geometry.ellipse import Ellipse
from oculet.pupil.locator import read_cells
from oculet.synthetic.closeup.clips import demo_clip, random_clip

pytest.importorskip("torch")

from oculet.training.pupil.batches import locator_batch, segmenter_batch
from oculet.training.pupil.examples import Example

TINY = ("--examples", 30, "--steps", 3)


def test_the_renderer_is_seeded_and_its_truth_is_where_the_picture_is_dark():
    first, second = (random_clip(np.random.default_rng(0), 96, 72, 3, 30) for _ in range(2))
    assert all(np.array_equal(a.image, b.image) for a, b in zip(first, second, strict=True))
    frame = next(demo_clip())
    dark = (frame.image < 45) | (frame.image > 240)
    assert frame.pupil.iou(Ellipse.from_mask(dark & (frame.pupil.coverage(dark.shape) > 0))) > 0.95
    assert frame.visible_share == pytest.approx(1, abs=0.01)


@pytest.fixture
def spot():
    pupil = Ellipse(55, 70, 26, 18, 30)
    mask = (pupil.coverage((128, 128)) * 255).astype(np.uint8)
    return Example((200 - mask * 0.7).astype(np.uint8)[None], mask, pupil, pupil[:3])


def test_flips_and_jitter_keep_the_maps_on_the_picture(spot):
    batch = segmenter_batch(np.random.default_rng(0), [spot] * 40)
    for crops, maps in zip(batch.crops.numpy(), batch.maps.numpy(), strict=True):
        assert np.average(crops[2].reshape(32, 2, 32, 2).mean((1, 3)), weights=maps[0]) < -1


def test_flips_and_zoom_keep_the_locators_target_on_the_picture(spot):
    batch = locator_batch(np.random.default_rng(0), [spot] * 40)
    errors_px = []
    for picture, cells in zip(batch.pictures.numpy(), batch.cells.numpy(), strict=True):
        dark = Ellipse.from_mask(picture[0] < 0)
        errors_px.append(np.hypot(*np.subtract(read_cells(cells, 0, 0, 1, 1).candidates[0][1:3], dark[:2])))
    assert np.percentile(errors_px, 70) < 0.5


@pytest.mark.parametrize("frames", [1, 5])
def test_the_command_writes_a_model_that_the_tracker_runs(run, tmp_path, frames):
    path = tmp_path / "mine.onnx"
    assert run("train", "pupil", "-o", path, *TINY, "--locator-steps", 2, "--frames", frames).code == 0
    assert sorted(each.name for each in tmp_path.glob("*") if each.suffix != ".json") == [
        "mine-edge.onnx",
        "mine-locator.onnx",
        "mine.onnx",
    ]
    tracker = PupilTracker(model=path)
    assert tracker.delay_frames == frames // 2
    assert len(list(tracker.track([Frame(next(demo_clip()).image)] * 3))) == 3
    assert set(tracker.describe()["models"].values()).isdisjoint(PupilTracker().describe()["models"].values())
    assert "already exists" in run("train", "pupil", "-o", path, *TINY).err
    (tmp_path / "mine-locator.onnx").unlink()
    with pytest.raises(OculetError, match=r"mine-locator\.onnx"):
        PupilTracker(model=path)
