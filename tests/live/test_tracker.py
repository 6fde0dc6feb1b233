import math
import threading
import time
from itertools import islice

import numpy as np
import pytest

from oculet import Calibration, LiveTracker, OculetError, Recording, Screen, read_frames
from oculet.live import feeds
from oculet.streams.events import Reading

FIVE = [(960, 540), (150, 100), (1770, 100), (1770, 980), (150, 980)]


def show(tracker, points_px, seconds=0.8):
    for point_px in points_px:
        tracker.show_target(*point_px)
        shown_s = tracker.now_s()
        settled = (sample for sample in tracker.samples() if sample.time_s > shown_s + 0.45 and sample.status == "ok")
        for count, sample in enumerate(settled):
            if count >= 4 and sample.time_s > shown_s + seconds:
                break


def test_calibrate_validate_recentre_and_record(tmp_path, screen):
    with LiveTracker("simulated", screen=screen, fps=20) as tracker:
        tracker.start_recording(tmp_path / "run.csv")
        assert math.isnan(next(tracker.samples()).screen_x_px)
        show(tracker, FIVE)
        calibration = tracker.calibrate()
        show(tracker, [(500, 300), (1400, 800)])
        assert tracker.validate().error_deg < 3

        tracker.show_target(960, 540)
        with pytest.raises(OculetError):
            tracker.calibrate()
        assert tracker.calibration is calibration

        show(tracker, [(960, 540)])
        assert tracker.recentre() is tracker.calibration is not calibration
        marker = tracker.mark("=cue, é")
        show(tracker, [(400, 800)])
    recording = Recording.load(tmp_path / "run.csv")
    assert marker._asdict() in recording.metadata["markers"]
    assert recording.metadata["screen"]["width_mm"] == 344
    last = recording.select((recording["time_s"] > marker.time_s + 0.45) & (recording["status"] == "ok"))
    assert math.dist(np.median([last["screen_x_px"], last["screen_y_px"]], axis=1), (400, 800)) < 160
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.csv", "run.csv.json"]


def test_a_file_is_replayed_at_its_pace_with_its_own_times(clip, tmp_path, until):
    tracker = LiveTracker(clip)
    early_s = []
    tracker.subscribe(lambda reading: early_s.append(reading.samples[0].time_s - tracker.now_s()))
    with tracker.start(record=tmp_path / "run.csv"):
        until(lambda: not tracker.running)
        assert not tracker.recording
        recording = Recording.load(tmp_path / "run.csv")
    assert max(early_s) < 0.02
    np.testing.assert_allclose(recording["time_s"], recording["frame"] / 20, atol=1e-4)
    assert len(recording) == len(early_s) > 1
    assert recording.metadata["source"]["width_px"] == 640


def test_a_loop_keeps_times_and_frames_rising(clip):
    with LiveTracker(clip, loop=True, fps=100) as tracker:
        samples = list(islice(tracker.samples(), 45))
    assert (np.diff([(sample.frame, sample.time_s) for sample in samples], axis=0) > 0).all()


@pytest.mark.parametrize("source", ["clip", "camera"])
def test_a_held_up_tracker_leaves_a_gap_instead_of_lagging(source, clip, mock_camera, monkeypatch, until):
    monkeypatch.setattr(feeds, "MAX_LATE_S", 0.2)
    frames = []

    def hold_up_once(reading):
        frames.append(reading.samples[0].frame)
        if len(frames) == 1:
            time.sleep(0.6)

    tracker = LiveTracker(clip if source == "clip" else 0, loop=True)
    tracker.subscribe(hold_up_once)
    with tracker:
        until(lambda: len(frames) > 4)
    assert frames == sorted(set(frames))
    assert frames[-1] - frames[0] >= len(frames)


def test_latest_never_gives_an_old_sample(hand_fed, until):
    tracker = hand_fed().tracker
    assert tracker.latest(max_age_s=600).status == "ok"
    until(lambda: tracker.latest() is None)


def test_an_unplugged_camera_is_named_released_and_its_recording_kept(mock_camera, tmp_path, until):
    with LiveTracker(0).start(record=tmp_path / "run.csv") as tracker:
        samples = tracker.samples()
        mock_camera.plugged_in = False
        with pytest.raises(OculetError, match=r"camera 0 .* unplugged"):
            list(samples)
        with pytest.raises(OculetError, match="unplugged"):
            tracker.latest()
        assert mock_camera.in_use == 0
        assert "unplugged" in Recording.load(tmp_path / "run.csv").metadata["notes"][0]

        mock_camera.plugged_in = True
        before = tracker.newest[0]
        after = tracker.start().latest(max_age_s=600)
        assert after.frame > before.index
        assert after.time_s > before.time_s
    assert mock_camera.in_use == 0
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("oculet")]


def test_a_busy_camera_is_refused_and_released(mock_camera):
    mock_camera.busy = True
    with pytest.raises(OculetError, match="another program is using it"):
        LiveTracker(0).start()
    assert mock_camera.in_use == 0


def test_video_is_saved_on_request(hand_fed, face, tmp_path):
    source = hand_fed()
    source.tracker.start_recording(tmp_path / "run.csv", video=True)
    source.send(*[face] * 5)
    recording = Recording.load(source.tracker.stop_recording())
    frames = list(read_frames(tmp_path / "run.mkv"))
    assert np.abs(frames[0].image.astype(int) - face).mean() < 4
    times_s = [frame.time_s + recording.metadata["video"]["start_s"] for frame in frames]
    np.testing.assert_allclose(times_s, recording["time_s"], atol=0.002)


def test_a_full_disk_ends_the_recording_but_not_tracking(hand_fed, face, tmp_path, monkeypatch, until):
    def full(*_):
        raise OculetError("no space left")

    source = hand_fed()
    source.tracker.start_recording(tmp_path / "run.csv")
    source.send(face, face)
    until(lambda: (tmp_path / "run.partial.csv").read_text().count("\n") == 3)
    monkeypatch.setattr("oculet.recording.RecordingWriter._write", full)
    source.send(face)
    until(lambda: not source.tracker.recording)
    source.send(face)
    with pytest.raises(OculetError, match=r"no space left.*run\.partial\.csv"):
        source.tracker.stop_recording()
    assert len(Recording.load(tmp_path / "run.partial.csv")) == 2


def test_a_failing_listener_is_dropped(hand_fed, face, caplog):
    source, seen = hand_fed(), []
    source.tracker.subscribe(lambda event: 1 / 0)
    source.tracker.subscribe(seen.append)
    source.send(face, face, face)
    source.tracker.mark("after")
    assert [isinstance(event, Reading) for event in seen] == [True, True, True, False]
    assert len(caplog.records) == 1


def test_an_assumed_screen_size_stays_out_of_the_recording(hand_fed, face, tmp_path):
    source = hand_fed()
    source.tracker.assume_screen(2560, 1440)
    source.tracker.calibration = Calibration.uncalibrated(source.tracker.screen)
    source.tracker.start_recording(tmp_path / "run.csv")
    source.send(face)
    metadata = Recording.load(source.tracker.stop_recording()).metadata
    assert "2560x1440" in metadata["notes"][0]
    assert not {"screen", "calibration"} & set(metadata)


def test_refusals(hand_fed, screen, tmp_path):
    tracker = hand_fed(calibration=Calibration.uncalibrated(screen)).tracker
    (tmp_path / "old.csv").write_text("mine")
    other = Calibration.uncalibrated(Screen(1280, 720, 300, 170))
    for action, message in [
        (lambda: tracker.start_recording(tmp_path / "old.csv"), "already exists"),
        (tracker.stop_recording, "nothing is being recorded"),
        (tracker.calibrate, "no target was shown"),
        (lambda: tracker.mark("x" * 1001), "1 to 1000 characters"),
        (lambda: tracker.mark("late", time.time()), "not on the tracker's clock"),
        (lambda: tracker.show_target(math.nan, 0), "cannot be at"),
        (lambda: LiveTracker(screen=screen, calibration=other), "another screen"),
    ]:
        with pytest.raises(OculetError, match=message):
            action()
    assert (tmp_path / "old.csv").read_text() == "mine"


def test_pupils_come_once_a_frame_across_a_change_of_region():
    with LiveTracker("simulated", pupil=True) as tracker:
        frames = []
        tracker.subscribe(lambda reading: frames.append((tracker.newest[0].index, reading.samples[0].frame)))
        whole = next(sample for sample in tracker.samples() if sample.status == "ok")
        with pytest.raises(OculetError, match="within the picture"):
            tracker.regions = [(300, 0, 200, 100)]
        tracker.regions = [(60, 40, 270, 210)]
        part = next(sample for sample in islice(tracker.samples(), 5, None) if sample.status == "ok")
    assert math.dist((whole.x_px, whole.y_px), (part.x_px, part.y_px)) < 50
    assert all(picture == sample for picture, sample in frames)
    assert frames == sorted(set(frames))
