"""Floors on real, labelled eyes, so that a change of weights or rules cannot quietly lose accuracy."""

from itertools import islice

import pytest

from oculet import PupilTracker, read_frames


@pytest.mark.parametrize(
    ("source", "frames", "floor"),
    [
        ("teyed/video.mp4", 3700, 0.95),
        ("pupilcore/video.avi", 3706, 0.95),
        ("itmo/images", 60, 0.88),
        ("zhao/images", 32, 0.6),
    ],
)
def test_overlap_and_false_pupils(shared, score, source, frames, floor):
    path = shared / "data/measure/pupil" / source
    with read_frames(path, grey=True) as pictures:
        samples = list(PupilTracker(stills=path.is_dir()).track(islice(pictures, frames)))
    rows = [{name: str(value) for name, value in sample._asdict().items()} for sample in samples]
    scores = score.score_pupil(score.read_rows(path.parent / "labels.csv")[:frames], rows)
    assert scores["iou"] >= floor
    assert scores.get("false_pupils", 0) < 0.05


def test_a_camera_with_no_eye_in_view(shared):
    with read_frames(shared / "data/measure/eye-clips/damaged-no-eye.mp4", grey=True) as pictures:
        assert {sample.status for sample in PupilTracker().track(pictures)} == {"no_pupil"}
