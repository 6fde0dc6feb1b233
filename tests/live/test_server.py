import io
import json
import socket
import zipfile
from pathlib import Path

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from oculet import Calibration, Frame, OculetError, Recording
from oculet.live.hints import hint
from oculet.live.library import Library


@pytest.fixture
def source(hand_fed, screen):
    return hand_fed(calibration=Calibration.uncalibrated(screen))


@pytest.fixture
def server(source, serve):
    return serve(source.tracker, stream_origins=["http://localhost:8000/"])


def get(server, path, headers=None, **query):
    url = f"http://127.0.0.1:{server.port}{path}"
    return httpx.get(url, params=query, headers=headers, trust_env=False, verify=False, timeout=60)


def test_the_stream_gives_each_frame_once_and_null_for_what_is_missing(source, server, client, face, blank):
    stream = client(server)
    assert stream.state["status"] in ("running", "stalled")
    assert stream.state["screen"]["width_px"] == 1920
    source.send(face, blank, face)
    seen, lost, again = (stream.next("sample") for _ in range(3))
    assert [sample["frame"] for sample in (seen, lost, again)] == [1, 2, 3]
    assert (seen["status"], seen["calibrated"]) == ("ok", False)
    assert 0 < seen["screen_x_px"] < 1920
    assert (lost["status"], lost["screen_x_px"], lost["yaw_deg"]) == ("no_face", None, None)

    before_s = source.tracker.now_s()
    assert before_s <= stream.call("clock")["result"] <= source.tracker.now_s()
    other = client(server)
    time_s = stream.call("mark", label="<b>go</b>")["result"]
    assert other.next("marker") == {"type": "marker", "time_s": time_s, "label": "<b>go</b>"}


def test_host_origin_and_token_are_all_needed(server, client):
    assert get(server, "/").status_code == get(server, "/page/main.js").status_code == 200
    assert "frame-ancestors 'none'" in get(server, "/").headers["content-security-policy"]
    assert get(server, "/download", name="x", token=server.token).status_code == 404
    for headers, token in [
        ({}, ""),
        ({}, "wröng"),
        ({"host": f"site.example:{server.port}"}, server.token),
        ({"origin": "http://site.example"}, server.token),
        ({"origin": "null"}, server.token),
    ]:
        assert get(server, "/download", headers, name="x", token=token).status_code == 403
    assert get(server, "/page/%2e%2e/guard.py").status_code == 404

    base = f"ws://127.0.0.1:{server.port}"
    for url, origin in [
        (f"{base}/control", None),
        (f"{base}/stream?token=wrong", None),
        (server.stream_url, "http://site.example"),
        (f"{base}/control?token={server.token}", "http://localhost:8000"),
    ]:
        with pytest.raises(InvalidStatus, match="403"):
            connect(url, origin=origin, proxy=None, open_timeout=60)
    allowed = client(server, origin="http://localhost:8000")
    assert "one of clock, mark" in allowed.call("preview")["error"]


def test_bad_commands_get_an_answer_and_change_nothing(source, server, client):
    page = client(server, "/control")
    calibration = source.tracker.calibration
    for text in ["", "[", "[]", "[" * 5000, '{"command": []}', '{"command": "bind"}', b"\0"]:
        page.socket.send(text)
        assert "command is" in page.next("reply")["error"]
    for command, values in [
        ("mark", {}),
        ("mark", {"label": 3}),
        ("mark", {"label": "x", "colour": 1}),
        ("show_target", {"x_px": float("nan"), "y_px": 0, "time_s": 0}),
        ("open_source", {"key": __file__}),
        ("set_regions", {"regions": [[0, 0, "a", 9]]}),
        ("rough_point", {"screen": {"width_px": [1]}}),
        ("load_calibration", {"name": "missing"}),
        ("start_recording", {"name": "../../escape"}),
        ("accept", {"name": "x"}),
        ("recentre", {}),
    ]:
        assert page.call(command, **values)["error"]
    assert source.tracker.calibration is calibration
    assert source.tracker.running

    page.socket.send("x" * 20_000)
    with pytest.raises(ConnectionClosed):
        page.next("reply")


def test_record_and_download(source, server, client, face, tmp_path):
    page = client(server, "/control")
    assert page.call("start_recording", name="Zoë (2)")["state"]["recording"]
    assert "stop the recording" in page.call("open_source", key="simulated")["error"]
    source.send(face, face)
    page.call("mark", label="\ud800 half a character")
    page.call("stop_recording")
    assert "already exists" in page.call("start_recording", name="Zoë (2)")["error"]
    assert page.call("choices")["result"]["recordings"] == [{"name": "Zoë (2)", "video": False}]

    with zipfile.ZipFile(io.BytesIO(get(server, "/download", name="Zoë (2)", token=server.token).content)) as archive:
        archive.extractall(tmp_path)
    recording = Recording.load(tmp_path / "Zoë (2).csv")
    assert recording["frame"].tolist() == [1, 2]
    assert recording.metadata["markers"][0]["label"].endswith("half a character")
    assert get(server, "/download", name="../../Zoë (2)", token=server.token).status_code == 400


def test_a_client_that_stops_reading_holds_nobody_up(source, server, client, cleanup, face):
    stuck = cleanup.enter_context(socket.socket())
    stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    stuck.connect(("127.0.0.1", server.port))
    slow = cleanup.enter_context(connect(server.stream_url, sock=stuck, max_queue=1, open_timeout=60, close_timeout=0))
    slow.recv(60)
    quick = client(server)
    for number in range(1200):
        source.tracker.mark(f"{number:1000}")
        assert int(quick.next("marker")["label"]) == number
    source.send(face)
    assert quick.next("sample")["frame"] == 1

    numbers = []
    while (message := json.loads(slow.recv(60)))["type"] != "sample":
        numbers += [int(message["label"])] if message["type"] == "marker" else []
    assert numbers == sorted(set(numbers))
    assert len(numbers) < 1200


@given(st.text(st.sampled_from("ab./\\:~ \0\n*é"), max_size=8) | st.text(max_size=200))
def test_no_name_leaves_the_folder(name):
    library = Library("out")
    try:
        path = library.calibration(name)
    except OculetError:
        return
    assert path.resolve().parent == Path("out/calibrations").resolve()
    assert path.stem == name


def test_a_link_out_of_the_folder_is_refused(tmp_path):
    (tmp_path / "out/recordings").mkdir(parents=True)
    (tmp_path / "out/recordings/linked.csv").symlink_to(__file__)
    with pytest.raises(OculetError, match="outside the output folder"):
        Library(tmp_path / "out").recording("linked")


def test_hints_name_what_is_wrong(screen, face, blank):
    from oculet import GazeTracker
    from oculet.synthetic.heads.participant import SimulatedParticipant

    def hint_for(image):
        frame = Frame(np.ascontiguousarray(image))
        return hint(frame, GazeTracker(stills=True).update(frame))

    far = SimulatedParticipant(screen, distance_mm=1100).frame(0).image
    doubled = np.hstack([face[:, 160:480]] * 2)
    images = {"ok": face, "no_face": blank, "dark": face // 6, "far": far, "faces": doubled}
    assert [hint_for(image) for image in images.values()] == list(images)
