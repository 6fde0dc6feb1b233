import json
import socket
import subprocess
import sys

import pytest
from websockets.sync.client import connect

from oculet import Recording, read_frames


@pytest.fixture
def start(cleanup, tmp_path, clip):
    def start(*options):
        arguments = ["live", "--source", clip, "--loop", "--no-browser", "--port", "0", "-o", tmp_path, *options]
        process = subprocess.Popen([sys.executable, "-m", "oculet", *arguments], stdout=subprocess.PIPE, text=True)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        assert process.stdout.readline().startswith("Page:      http://127.0.0.1:")
        url = process.stdout.readline().split()[1]
        return process, cleanup.enter_context(connect(url, proxy=None, open_timeout=60, max_queue=None))

    return start


def samples(stream):
    return (message for message in map(json.loads, stream) if message["type"] == "sample")


def test_a_kill_loses_at_most_the_last_second(start, tmp_path):
    process, stream = start("--record", "run", "--video")
    stream.send('{"command": "mark", "label": "early"}')
    first = next(samples(stream))
    last = next(sample for sample in samples(stream) if sample["time_s"] > first["time_s"] + 3)
    process.kill()
    process.wait()
    recording = Recording.load(tmp_path / "recordings/run.partial.csv")
    assert recording["time_s"][-1] > last["time_s"] - 1
    assert [marker["label"] for marker in recording.metadata["markers"]] == ["early"]
    assert len(list(read_frames(tmp_path / "recordings/run.mkv"))) > 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot ask a process to end")
def test_a_request_to_end_finishes_the_recording(start, tmp_path):
    process, stream = start("--record", "run")
    last = next(samples(stream))
    process.terminate()
    assert process.wait(60) == 0
    assert "Saved" in process.stdout.read()
    assert sorted(path.name for path in (tmp_path / "recordings").iterdir()) == ["run.csv", "run.csv.json"]
    assert last["frame"] in Recording.load(tmp_path / "recordings/run.csv")["frame"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--source", "missing.mp4"], "cannot read missing.mp4"),
        ([], "cannot open camera 0"),
        (["--roi", "1,2,30,40"], "need --pupil"),
        (["--pupil", "--mirrored"], "for gaze"),
        (["--screen", "1920x1080"], "both --screen and --screen-mm"),
        (["--record", "../up"], "a name is made of"),
        (["--calibration", "nobody"], "cannot read nobody"),
    ],
)
def test_bad_options_get_one_line(run, mock_camera, tmp_path, options, message):
    mock_camera.plugged_in = False
    outcome = run("live", "--no-browser", "--port", 0, "-o", tmp_path / "out", *options)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = run(
            "live", "--source", "simulated", "--no-browser", "--port", 0, "--opengaze", "--opengaze-port", port
        )
    assert f"cannot use port {port} for Open Gaze" in outcome.err
