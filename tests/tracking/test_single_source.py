import os
import signal
import subprocess
import sys
import threading

import cv2
import numpy as np
import pandas as pd
import pytest
from clips import write_video

import oculet
from oculet import Frame, OculetError, PupilTracker, Recording, read_frames
from oculet.tracking.prefetch import prefetch


def test_the_command_the_function_and_the_tracker_agree(run, eye, tmp_path):
    assert run("pupil", eye, "-o", tmp_path / "eye.csv", "--mm-per-px", 0.1).code == 0
    stored = Recording.load(tmp_path / "eye.csv")
    pd.testing.assert_frame_equal(stored.to_pandas(), oculet.track_pupil(eye, mm_per_px=0.1).to_pandas(), rtol=1e-6)
    majors_px = [sample.major_px for sample in PupilTracker().track(read_frames(eye, grey=True))]
    np.testing.assert_allclose(stored["diameter_mm"] * 10, majors_px, rtol=1e-6)
    assert set(stored["status"]) == {"ok", "closed"}
    assert stored.metadata["source"]["width_px"] == 384
    assert stored.metadata["settings"]["mm_per_px"] == 0.1
    assert len(stored.metadata["models"]["pupil"]) == 64


def test_masks_and_overlay_match_the_table(run, eye, tmp_path):
    out = tmp_path / "eye.csv"
    assert run("pupil", eye, "-o", out, "--masks", tmp_path / "m", "--overlay", tmp_path / "o.mp4").code == 0
    recording = Recording.load(out)
    masks = [cv2.imread(tmp_path / "m" / f"{frame}.png", cv2.IMREAD_UNCHANGED) for frame in recording["frame"]]
    assert (masks[0].shape, np.unique(masks[0]).tolist()) == ((288, 384), [0, 255])
    areas_px2 = [np.count_nonzero(mask) for mask in masks]
    np.testing.assert_allclose(areas_px2, np.nan_to_num(recording["area_px2"]), rtol=0.05)
    overlay = list(read_frames(tmp_path / "o.mp4"))
    assert [frame.time_s for frame in overlay] == pytest.approx(recording["time_s"], abs=1e-3)
    for frame in overlay[:10]:
        rows, columns = np.nonzero(np.ptp(frame.image, axis=2) > 30)
        centre_px = recording["x_px"][frame.index], recording["y_px"][frame.index]
        assert [(side.min() + side.max()) / 2 for side in (columns, rows)] == pytest.approx(centre_px, abs=3)


def test_the_paper_rule_is_written_to_the_file(run, eye, tmp_path):
    assert run("pupil", eye, "-o", tmp_path / "a.csv", "--confidence", "paper").code == 0
    stored, direct = Recording.load(tmp_path / "a.csv"), oculet.track_pupil(eye, confidence="paper")
    assert stored["confidence"].tolist() == direct["confidence"].tolist()
    assert set(stored["confidence"]) == {0, 1}
    assert stored.metadata["settings"]["confidence"] == "paper"
    assert "partial" not in stored.metadata


def test_stills_of_mixed_sizes_give_named_rows_and_one_overlay(run, eye_images, tmp_path):
    (tmp_path / "in").mkdir()
    cv2.imwrite(tmp_path / "in" / "a.png", eye_images[0][:251, :333])
    cv2.imwrite(tmp_path / "in" / "b.png", cv2.resize(eye_images[0], None, fx=2, fy=2))
    outcome = run("pupil", tmp_path / "in", "--stills", "-o", tmp_path / "a.csv", "--overlay", tmp_path / "o.mp4")
    recording = Recording.load(tmp_path / "a.csv")
    assert (outcome.err, recording["file"].tolist()) == ("", ["a.png", "b.png"])
    assert recording["major_px"][1] == pytest.approx(2 * recording["major_px"][0], rel=0.03)
    assert len(list(read_frames(tmp_path / "o.mp4"))) == 2


def test_own_frames_may_share_one_buffer(eye_images):
    def frames():
        buffer = np.empty_like(eye_images[0], np.float32)
        for image in eye_images[:6]:
            yield Frame(np.divide(image, 255, out=buffer))

    recording = oculet.track_pupil(frames(), fps=10)
    expected = oculet.track_pupil([Frame(image, index / 10, index) for index, image in enumerate(eye_images[:6])])
    pd.testing.assert_frame_equal(recording.to_pandas(), expected.to_pandas())


def test_a_pupil_core_folder_gives_both_eyes_on_their_own_clocks(run, eye_images, tmp_path):
    (tmp_path / "000").mkdir()
    for number in (0, 1):
        write_video(tmp_path / "000" / f"eye{number}.mp4", eye_images[: 4 + number])
        np.save(tmp_path / "000" / f"eye{number}_timestamps.npy", 50 + number + np.arange(4 + number) / 100)
    assert run("pupil", tmp_path / "000", "-o", tmp_path / "a.csv", "--masks", tmp_path / "m").code == 0
    recording = Recording.load(tmp_path / "a.csv")
    assert recording["eye"].tolist() == [0] * 4 + [1] * 5
    assert recording["time_s"][3:5].tolist() == [50.03, 51]
    assert (tmp_path / "m" / "eye1" / "4.png").exists()


def test_gaze_with_a_screen_is_marked_as_uncalibrated(run, face, tmp_path):
    screen = ("--screen", "1920x1080", "--screen-mm", "344 X 194")
    assert run("gaze", face, "-o", tmp_path / "a.csv", *screen, "--overlay", tmp_path / "o.mp4").code == 0
    recording = Recording.load(tmp_path / "a.csv")
    assert recording["screen_x_px"] == pytest.approx(960, abs=400)
    assert recording.metadata["calibration"]["method"] == "uncalibrated"
    assert len(list(read_frames(tmp_path / "o.mp4"))) == len(recording) == 8


def test_the_other_half_s_video_is_named(run, eye, face, tmp_path):
    refused = run("pupil", face, "-o", tmp_path / "a.csv")
    assert refused.code == 1
    assert "whole face" in refused.err
    assert not list(tmp_path.glob("a*"))
    assert "no face was found" in run("gaze", eye, "-o", tmp_path / "b.csv").err


@pytest.mark.parametrize("command", ["pupil", "gaze"])
@pytest.mark.parametrize("content", [None, b"", b"not a video" * 100])
def test_a_bad_source_gets_one_line_and_leaves_results_alone(run, tmp_path, command, content):
    if content is not None:
        (tmp_path / "in.mp4").write_bytes(content)
    for name in ("out.csv", "out.mp4"):
        (tmp_path / name).write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outputs = ("-o", tmp_path / "out.csv", "--overlay", tmp_path / "out.mp4", "--overwrite")
    outcome = run(command, tmp_path / "in.mp4", *outputs)
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert "in.mp4" in outcome.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_results_and_inputs_are_not_replaced(run, eye, tmp_path):
    out = tmp_path / "a.csv"
    run("pupil", eye, "-o", out)
    first, video = out.read_bytes(), eye.read_bytes()
    assert "skipped" in run("pupil", eye, "-o", out).out
    assert "already exists" in run("pupil", eye, "-o", out, "--mm-per-px", 1).err
    assert "is an input" in run("pupil", eye, "-o", out, "--overlay", eye, "--overwrite").err
    assert run("pupil", eye, "-o", eye, "--overwrite").code == 1
    for command in (["report"], ["export", "--to", "asc"]):
        assert "is an input" in run(*command, out, "-o", eye, "--overwrite").err
    assert (out.read_bytes(), eye.read_bytes()) == (first, video)
    assert run("pupil", eye, "-o", out, "--mm-per-px", 1, "--overwrite").code == 0
    assert "diameter_mm" in Recording.load(out)


def test_masks_never_replace_the_images_they_come_from(eye_images, tmp_path):
    cv2.imwrite(tmp_path / "0.png", eye_images[0])
    for source in (tmp_path, tmp_path / "0.png"):
        with pytest.raises(OculetError, match="input"):
            oculet.track_pupil(source, masks=tmp_path, overwrite=True)
    assert np.array_equal(cv2.imread(tmp_path / "0.png", cv2.IMREAD_GRAYSCALE), eye_images[0])


def test_ctrl_c_keeps_the_rows_so_far_and_a_rerun_finishes(run, eye, tmp_path, monkeypatch):
    update = PupilTracker.update

    def interrupted(self, frame):
        if frame.index == 20:
            raise KeyboardInterrupt
        return update(self, frame)

    with monkeypatch.context() as patch:
        patch.setattr(PupilTracker, "update", interrupted)
        outcome = run("pupil", eye, "-o", tmp_path / "a.csv")
    partial = Recording.load(tmp_path / "a.partial.csv")
    assert outcome.code != 0
    assert "a.partial.csv" in outcome.err
    assert (len(partial), partial.metadata["partial"]) == (20 - PupilTracker().delay_frames, True)
    assert run("pupil", eye, "-o", tmp_path / "a.csv").code == 0
    assert sorted(path.name for path in tmp_path.glob("a*")) == ["a.csv", "a.csv.json"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_keeps_the_rows_that_fitted(eye, tmp_path):
    limited = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2000, 2000)); from oculet.cli.app import main; main()"
    command = [sys.executable, "-B", "-c", limited, "pupil", eye, "-o", tmp_path / "a.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    partial, whole = Recording.load(tmp_path / "a.partial.csv"), oculet.track_pupil(eye)
    assert 10 < len(partial) < len(whole)
    pd.testing.assert_frame_equal(partial.to_pandas(), whole.to_pandas()[: len(partial)], rtol=1e-6)


def test_ctrl_c_ends_a_camera_with_a_whole_recording(run, eye_images, tmp_path, monkeypatch):
    class Capture:
        def __init__(self, number):
            self.grabs = 0
            self.isOpened = self.release = lambda: True
            self.get = lambda _: 0.0
            self.retrieve = lambda: (True, eye_images[0])

        def grab(self):
            self.grabs += 1
            if self.grabs == 12:
                os.kill(os.getpid(), signal.SIGINT)
            return self.grabs < 50

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    assert run("pupil", 0, "-o", tmp_path / "a.csv").code == 0
    assert len(Recording.load(tmp_path / "a.csv")) == 12
    assert "already exists" in run("pupil", 0, "-o", tmp_path / "a.csv").err


def test_a_decoding_process_gives_the_same_recording(run, eye_images, tmp_path, monkeypatch):
    """With small slots, so that they wrap around and a late, larger frame does not fit."""
    folder = tmp_path / "in"
    folder.mkdir()
    for number, image in enumerate([*eye_images[:12], cv2.resize(eye_images[0], None, fx=2, fy=2), eye_images[0]]):
        cv2.imwrite(folder / f"{number}.png", image)
    (folder / "5.png").write_text("damaged")
    monkeypatch.setattr("oculet.tracking.run._FRAMES_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("oculet.sources.apart._SLOT_BYTES", 2 * eye_images[0].nbytes)
    for workers in (1, 2):
        assert run("pupil", folder, "--fps", 6, "-o", tmp_path / f"{workers}.csv", "--workers", workers).code == 0
    assert "5.png" in Recording.load(tmp_path / "2.csv").metadata["notes"][0]
    for suffix in (".csv", ".csv.json"):
        assert (tmp_path / f"1{suffix}").read_bytes() == (tmp_path / f"2{suffix}").read_bytes()


def test_reading_ahead_passes_on_errors_and_stops_when_closed(eye_images):
    def frames(count):
        yield from (Frame(eye_images[0], 0, index) for index in range(count))
        raise OculetError("broke")

    seen = []
    with pytest.raises(OculetError, match="broke"):
        seen.extend(frame.index for frame in prefetch(frames(70)))
    assert seen == list(range(70))
    endless = prefetch(frames(10**9))
    next(endless)
    endless.close()
    assert "oculet-decode" not in [thread.name for thread in threading.enumerate()]
