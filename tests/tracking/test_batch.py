import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import Recording
from oculet.batch.plan import output_names, plan
from oculet.batch.workers import run_locally
from oculet.demo.clips import FOLDER
from oculet.tracking.job import Job


def tables(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("*.csv"))}


def copies(video, folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(video, folder / name)
    return folder


def test_a_tree_is_mirrored_past_a_bad_file_and_a_rerun_skips(run, eye, eye_images, tmp_path):
    study = copies(eye, tmp_path / "study", ["s1/a.mp4", "s1/a.MOV", "s2/день 1/a.mp4"])
    (study / "s2" / "bad.mp4").write_text("broken")
    (study / "s3").mkdir()
    for name in ("s3/0.png", "s3/1.png", "logo.png"):
        cv2.imwrite(study / name, eye_images[0])
    arguments = ("pupil", study, "-o", study / "out", "--overlay", study / "check", "--workers", 2)

    first = run(*arguments)
    assert first.code == 1
    assert "bad.mp4 is not a video" in first.err
    assert "4 tracked, 0 skipped, 1 failed" in first.err
    results = tables(study / "out")
    assert list(results) == ["s1/a.MOV.csv", "s1/a.mp4.csv", "s2/день 1/a.csv", "s3.csv"]
    assert (study / "check" / "s2" / "день 1" / "a.mp4").exists()
    run("pupil", eye, "-o", tmp_path / "serial.csv")
    assert results["s1/a.MOV.csv"] == (tmp_path / "serial.csv").read_bytes()

    shutil.copyfile(eye, study / "s2" / "bad.mp4")
    assert "1 tracked, 4 skipped, 0 failed" in run(*arguments[:-1], 1).out
    assert "0 tracked, 0 skipped, 5 failed" in run(*arguments[:-1], 1, "--mm-per-px", 1).err
    assert results.items() <= tables(study / "out").items()


def test_a_trailing_slash_asks_for_a_folder_and_an_empty_name_is_no_folder(run, eye, tmp_path):
    assert run("pupil", eye, "-o", f"{tmp_path / 'out'}/").code == 0
    assert list(tables(tmp_path / "out")) == ["eye.csv"]
    assert "empty name" in run("pupil", "", "-o", tmp_path / "out").err


def test_a_changed_source_is_not_skipped(run, eye, tmp_path):
    run("pupil", eye, "-o", tmp_path / "a.csv")
    shutil.copyfile(FOLDER / "eye.mp4", eye)
    assert "already exists" in run("pupil", eye, "-o", tmp_path / "a.csv").err


def test_several_sources_need_a_folder_and_a_missing_one_is_reported(run, eye, tmp_path):
    assert "must be a folder" in run("pupil", eye, tmp_path / "gone.mp4", "-o", tmp_path / "a.csv").err
    outcome = run("pupil", eye, eye, tmp_path / "gone.mp4", "-o", tmp_path / "out", "--workers", 1)
    assert "1 tracked, 0 skipped, 1 failed" in outcome.err
    assert list(tables(tmp_path / "out")) == ["eye.csv"]


@given(st.sets(st.lists(st.sampled_from(["a", "A", ".mp4", ".avi", ".partial"]), max_size=3).map("".join), min_size=1))
def test_two_inputs_never_share_an_output(endings):
    names = output_names([Path(f"/study/x{ending}.mp4") for ending in sorted(endings)], Path("/study"))
    files = [f"{name}{ending}".casefold() for name in names for ending in (".csv", ".partial.csv")]
    assert len(set(files)) == len(files)


def test_a_crashed_worker_costs_only_its_own_file(eye, tmp_path):
    study = copies(eye, tmp_path / "study", [f"{number}.mp4" for number in range(5)])
    outcomes = run_locally(plan(Job("pupil", ""), [str(study)], tmp_path / "out"), 2)
    first = next(outcomes)
    multiprocessing.active_children()[0].kill()
    errors = [outcome.error for outcome in (first, *outcomes)]
    assert len(errors) == 5
    assert errors.count(None) >= 4
    assert all("crashed" in error for error in errors if error)


def wait_for(condition):
    deadline_s = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.002)
    return result


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker_gives_a_serial_run_s_results(run, tmp_path):
    from distributed import Client, LocalCluster

    study = copies(FOLDER / "eye.mp4", tmp_path / "study", [f"{number}.mp4" for number in range(6)])
    out = tmp_path / "cluster"
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        pids = set(client.run(os.getpid).values())
        command = [sys.executable, "-m", "oculet", "pupil", study, "-o", out, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as batch:

            def writing():
                workers = map(psutil.Process, pids)
                return next((w for w in workers if any(".partial" in file.path for file in w.open_files())), None)

            wait_for(writing).kill()
            assert "0 failed" in batch.communicate(timeout=240)[0]
    assert run("pupil", study, "-o", tmp_path / "serial", "--workers", 1).code == 0
    assert tables(out) == tables(tmp_path / "serial")
    assert len(Recording.load(out / "5.csv")) == 180
