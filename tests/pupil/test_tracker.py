"""What a user of PupilTracker can rely on, checked on rendered eyes."""

import tracemalloc
from dataclasses import replace
from itertools import cycle, islice

import cv2
import numpy as np
import pytest

from oculet import Frame, OculetError, PupilTracker
from oculet.geometry.ellipse import Ellipse
from oculet.pupil.draw import draw_pupil, full_mask
from oculet.runtime import Model
from oculet.synthetic.closeup.anatomy import EyeState
from oculet.synthetic.closeup.canvas import Canvas, View
from oculet.synthetic.closeup.clips import HUMAN, MOUSE, closure_for, film, plain_scene, random_clip
from oculet.synthetic.closeup.motion import Behaviour, Blink, Reflex, Saccade
from oculet.synthetic.closeup.scene import Scene
from oculet.synthetic.closeup.sensor import Sensor
from oculet.synthetic.closeup.surround import draw_clutter

SEED = 8
REST = EyeState(0.0, 0.0, 0.45)


def track(images, **options):
    images = [getattr(each, "image", each) for each in images]
    return list(PupilTracker(**options).track(Frame(image, index / 30, index) for index, image in enumerate(images)))


def letters(samples):
    return "".join(sample.status[0] for sample in samples)


def ellipse(sample):
    return Ellipse(*sample[4:9])


def still(state=REST, scene=None):
    return (scene or plain_scene(seed=SEED)).render(Behaviour(state), 0, 30)


@pytest.fixture(scope="module")
def opened():
    return still()


@pytest.fixture(scope="module")
def shut():
    return still(REST._replace(closure=1.0))


@pytest.mark.parametrize("count", range(7))
def test_every_frame_gives_one_sample_two_frames_later(opened, count):
    tracker = PupilTracker()
    given = [tracker.update(Frame(opened.image, index / 30, 10 + index)) for index in range(count)]
    assert [len(samples) for samples in given] == [0, 0, 1, 1, 1, 1][:count]
    samples = [sample for samples in (*given, tracker.flush()) for sample in samples]
    assert [(sample.frame, sample.time_s) for sample in samples] == [(10 + index, index / 30) for index in range(count)]
    assert all(opened.pupil.iou(ellipse(sample)) > 0.96 for sample in samples)
    assert tracker.flush() == []


def test_a_camera_may_reuse_its_buffer_and_change_its_size(opened, shut):
    buffer = opened.image.copy()

    def frames():
        for index, picture in enumerate([opened] * 3 + [shut] * 3):
            buffer[:] = picture.image
            yield Frame(buffer, index=index)
        yield Frame(cv2.resize(opened.image, None, fx=2, fy=2), index=6)

    samples = list(PupilTracker().track(frames()))
    assert letters(samples) == "oooccco"
    assert samples[6].major_px == pytest.approx(2 * opened.pupil.major_px, rel=0.03)


def test_reset_gives_the_same_results_again():
    clip = [Frame(each.image) for each in random_clip(np.random.default_rng(1), 160, 120, 20, 30)]
    tracker = PupilTracker()
    first = [sample[2:] for sample in tracker.track(clip)]
    tracker.update(clip[5])
    tracker.reset()
    np.testing.assert_equal([sample[2:] for sample in tracker.track(clip)], first)


def test_a_two_frame_blink_is_closed_and_leaves_no_numbers(opened, shut):
    samples = track([opened] * 5 + [shut] * 2 + [opened] * 5, mm_per_px=0.1)
    assert letters(samples) == "oooooccooooo"
    assert np.isnan(samples[5][4:12]).all()
    assert samples[5].confidence == 0
    assert samples[0].diameter_mm == samples[0].major_px * 0.1


@pytest.mark.parametrize("closed_frames", [3, 4, 41])
def test_the_pupil_is_back_within_two_frames_wherever_it_went(shut, closed_frames):
    before, after = (still(EyeState(u_rad, 0, 0.3)) for u_rad in (-0.5, 0.5))
    samples = track([before] * 4 + [shut] * closed_frames + [after] * 4)
    assert letters(samples[4:-4]) == "c" * closed_frames
    assert after.pupil.iou(ellipse(samples[-3])) > 0.9


def test_a_lost_eye_is_not_a_closed_one(opened):
    black = np.zeros_like(opened.image)
    assert (
        letters(track([opened] * 4 + [black] + [opened] * 3 + [black] * 9 + [opened] * 3))
        == "oooonooo" + "n" * 9 + "ooo"
    )


@pytest.mark.parametrize("stills", [False, True])
def test_pictures_with_no_eye_are_never_ok(stills):
    rng = np.random.default_rng(0)
    images = [np.full((120, 160), level, np.uint8) for level in (0, 128, 255)]
    images += [rng.integers(0, top, (120, 160), np.uint8) for top in (4, 40, 256)]
    images += [Sensor().capture(rng, draw_clutter(rng, Canvas(View(160, 120, 0, 0, 50)))) for _ in range(20)]
    assert "o" not in letters(track(images, stills=stills))


def test_a_long_empty_stretch_is_searched_rarely_and_its_end_is_seen(opened, monkeypatch):
    runs, run = [], Model.run
    monkeypatch.setattr(Model, "run", lambda model, *inputs: runs.append(1) or run(model, *inputs))
    samples = track([np.full_like(opened.image, 40)] * 500 + [opened.image] * 3)
    assert letters(samples) == "n" * 500 + "ooo"
    assert len(runs) < 100


@pytest.mark.parametrize(("eye", "dilation", "remaining"), [(HUMAN, 0.7, 0.3), (MOUSE, 0.6, 0.25)])
def test_a_deep_constriction_stays_ok(eye, dilation, remaining):
    behaviour = Behaviour(EyeState(dilation=dilation), reflexes=(Reflex(0.1, remaining, 0.6, 0.8),))
    clip = list(film(plain_scene(eye, seed=SEED), behaviour, 48, 30))
    samples = track(clip)
    assert letters(samples) == "o" * 48
    assert [each.major_px for each in samples] == pytest.approx([each.pupil.major_px for each in clip], rel=0.05)


@pytest.mark.parametrize("fps", [30, 250])
def test_a_saccade_is_neither_late_nor_smeared(fps):
    clip = list(film(plain_scene(seed=SEED), Behaviour(REST, (Saccade(3.3 / fps, 0.4, 0),)), 22, fps))
    samples = track(clip)
    assert [each.x_px for each in samples] == pytest.approx([each.pupil.x_px for each in clip], abs=0.5)
    assert [each.major_px for each in samples] == pytest.approx([each.pupil.major_px for each in clip], rel=0.03)


def test_the_whole_pupil_is_measured_with_a_third_covered():
    errors = []
    for seed in range(60):
        scene = plain_scene(seed=seed)
        frame = still(REST._replace(closure=closure_for(scene, REST, 2 / 3)), scene)
        sample = track([still(REST, scene)] * 2 + [frame] * 4)[-1]
        errors.append((sample.major_px / frame.pupil.major_px - 1, sample.area_px2 / frame.area_px2 - 1))
    diameter, area = np.median(np.abs(errors), axis=0)
    assert diameter < 0.02
    assert area < 0.08


@pytest.mark.parametrize(
    ("width_px", "contrast", "angle_deg"), [(110, 0.8, 0), (480, 0.8, 0), (240, 0.3, 0), (240, 0.8, 50)]
)
def test_the_diameter_has_under_one_percent_of_bias(width_px, contrast, angle_deg):
    eye = replace(HUMAN, pupil_shade=HUMAN.iris_shade * (1 - contrast), upper_lid=0.55, lower_lid=0.48)
    scenes = [plain_scene(eye, width_px, width_px * 3 // 4, seed=seed) for seed in range(64)]
    frames = [still(REST._replace(gaze_u_rad=np.radians(angle_deg)), scene) for scene in scenes]
    ratios = [a.major_px / b.pupil.major_px for a, b in zip(track(frames, stills=True), frames, strict=True)]
    assert np.isfinite(ratios).mean() > 0.9
    assert np.nanmedian(ratios) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("eye", "dilation", "view"),
    [
        pytest.param(MOUSE, 0.25, View(640, 480, 150, 160, 26), id="whole head"),
        pytest.param(MOUSE, 0.8, View(150, 150, 75, 75, 92), id="fills the frame"),
        pytest.param(replace(MOUSE, pupil_shade=0.9), 0.3, View(320, 240, 150, 110, 60), id="bright"),
        pytest.param(HUMAN, 0.4, View(100, 100, 50, 50, 45), id="100 px"),
        *(pytest.param(HUMAN, 0.4, View(240, 240, 120, 120, 90, turn), id=f"roll {turn}") for turn in (0.8, 1.6, 3.1)),
    ],
)
@pytest.mark.parametrize("stills", [False, True])
def test_the_pupil_is_found_with_no_region(eye, dilation, view, stills):
    frame = still(EyeState(dilation=dilation), Scene(np.random.default_rng(SEED), eye, view, Sensor()))
    assert frame.pupil.iou(ellipse(track([frame], stills=stills)[0])) > 0.85


def test_4k_with_dark_borders(opened):
    image = cv2.copyMakeBorder(cv2.resize(opened.image, None, fx=10, fy=10), 400, 320, 1500, 420, cv2.BORDER_CONSTANT)
    x_px, y_px, major_px, minor_px, angle_deg = opened.pupil
    truth = Ellipse(10 * x_px + 1504.5, 10 * y_px + 404.5, 10 * major_px, 10 * minor_px, angle_deg)
    assert image.shape == (2160, 3840)
    assert truth.iou(ellipse(track([image])[0])) > 0.95


@pytest.fixture(scope="module")
def winking(opened, shut):
    """Two eyes side by side; the left shuts, then the right, then the left is covered."""
    covered = np.full_like(opened.image, 90)
    left = [opened.image] * 4 + [shut.image] * 30 + [opened.image] * 34 + [covered] * 30 + [opened.image] * 4
    right = [opened.image] * 38 + [shut.image] * 26 + [opened.image] * 38
    return [np.hstack(pair) for pair in zip(left, right, strict=True)]


@pytest.mark.parametrize("options", [{"eyes": 2}, {"roi": [(0, 0, 192, 144), (192, 0, 192, 144)]}])
def test_two_eyes_give_two_tracks(winking, opened, options):
    samples = track(winking, **options)
    assert [(sample.frame, sample.eye) for sample in samples] == [
        (frame, eye) for frame in range(102) for eye in (0, 1)
    ]
    assert letters(samples[0::2]) == "o" * 4 + "c" * 30 + "o" * 34 + "n" * 30 + "o" * 4
    assert letters(samples[1::2]) == "o" * 38 + "c" * 26 + "o" * 38
    for sample in samples:
        assert sample.status != "ok" or sample.x_px == pytest.approx(opened.pupil.x_px + 192 * sample.eye, abs=0.5)


@pytest.mark.parametrize("step", [1, -1])
def test_one_track_never_hops_to_the_other_eye(winking, step):
    x_px = np.array([sample.x_px for sample in track([image[:, ::step] for image in winking])])
    assert np.isfinite(x_px).sum() >= 40
    assert np.nanmax(x_px) - np.nanmin(x_px) < 2


@pytest.mark.parametrize("gaze_rad", [0, 0.4])
def test_the_iris_gives_one_scale_from_the_first_frame(gaze_rad):
    scene = plain_scene(width_px=320, height_px=240, seed=SEED)
    clip = list(film(scene, Behaviour(REST._replace(gaze_u_rad=gaze_rad), reflexes=(Reflex(0, 0.6, 0.5),)), 16, 30))
    scales = [sample.diameter_mm / sample.major_px for sample in track(clip, iris_mm=12)]
    assert scales == pytest.approx([scales[0]] * 16)
    assert scales[0] == pytest.approx(12 / (2 * HUMAN.iris_radius * scene.view.px_per_unit), rel=0.04)


def test_higher_confidence_means_a_smaller_error():
    rng = np.random.default_rng(3)
    clips = [random_clip(rng, 160, 120, 6, 15) for _ in range(30)]
    pairs = [(a.confidence, b.pupil.iou(ellipse(a))) for clip in clips for a, b in zip(track(clip), clip, strict=True)]
    thirds = np.array_split(np.array(sorted(pair for pair in pairs if pair[0])), 3)
    low, middle, high = (np.median(third, axis=0) for third in thirds)
    assert low[1] < middle[1] < high[1]
    assert high[0] == pytest.approx(high[1], abs=0.03)


@pytest.mark.parametrize("options", [{}, {"closing_px": 2, "median_px": 2}, {"roi": (70, 45, 100, 90)}])
def test_masks_show_the_visible_part(options):
    scene = plain_scene(seed=SEED)
    frame = still(REST._replace(closure=closure_for(scene, REST, 0.75)), scene)
    (sample,) = track([frame], masks=True, **options)
    mask, truth = full_mask(sample, frame.image.shape) > 0, frame.mask > 127
    assert (mask & truth).sum() / (mask | truth).sum() > 0.9
    assert mask.sum() == pytest.approx(sample.area_px2, rel=0.04)


def test_drawing_marks_the_outline_or_the_status(opened, shut):
    for sample in track([opened, shut], stills=True):
        canvas = np.zeros((144, 192, 3), np.uint8)
        draw_pupil(canvas, sample)
        y, x = np.nonzero(canvas.any(axis=2))
        assert (np.hypot(x.mean() - opened.pupil.x_px, y.mean() - opened.pupil.y_px) < 1) == (sample.status == "ok")


def test_memory_stays_flat():
    clip = list(film(plain_scene(seed=SEED), Behaviour(REST, blinks=(Blink(0.2),)), 20, 30))
    samples = PupilTracker().track(Frame(each.image.copy()) for each in cycle(clip))
    tracemalloc.start()
    try:
        used = [max(islice(samples, count)) and tracemalloc.get_traced_memory()[0] for count in (200, 800)]
    finally:
        tracemalloc.stop()
    assert used[1] - used[0] < 100_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"roi": (1, 2, 3)}, "four numbers"),
        ({"roi": "1,2,3,4"}, "four numbers"),
        ({"roi": (0, 0, float("nan"), 50)}, "four numbers"),
        ({"roi": (-5, 0, 50, 50)}, "at least 0"),
        ({"roi": (500, 0, 50, 50)}, "outside the 192x144"),
        ({"eyes": 3}, "1 or 2"),
        ({"mm_per_px": 0}, "above 0"),
        ({"iris_mm": float("nan")}, "above 0"),
        ({"mm_per_px": 0.1, "iris_mm": 12}, "not both"),
        ({"median_px": -1}, "0 to 15"),
        ({"model": "missing.onnx"}, "cannot read"),
    ],
)
def test_bad_options_are_explained(opened, options, message):
    with pytest.raises(OculetError, match=message):
        track([opened], **options)
