import math
import socket
import time
import warnings
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import Calibration, LiveTracker, Recording
from oculet.streams.events import Marker
from oculet.streams.opengaze.records import Fixations
from oculet.streams.opengaze.wire import attributes, element, parse_request

FIVE = [(0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]


class Raw:
    def __init__(self, connection):
        self.connection = connection
        self.lines = connection.makefile("rb")

    def next(self, *tags, name=None):
        while True:
            line = self.lines.readline()
            assert line.endswith(b" />\r\n")
            message = ElementTree.fromstring(line)
            if message.tag in tags and name in (None, message.get("ID")):
                return {"tag": message.tag, **message.attrib}

    def ask(self, verb, name, **values):
        fields = "".join(f' {key}="{value}"' for key, value in values.items())
        self.connection.sendall(f'<{verb} ID="{name}"{fields} />\r\n'.encode())
        return self.next("ACK", "NACK", name=name)

    def enable(self, *groups):
        for group in groups:
            assert self.ask("SET", f"ENABLE_SEND_{group}", STATE=1)["STATE"] == "1"


@pytest.fixture
def raw(cleanup):
    def open_client(server):
        client = Raw(cleanup.enter_context(socket.create_connection(("127.0.0.1", server.opengaze_port), 60)))
        cleanup.callback(client.lines.close)
        return client

    return open_client


def test_pygaze_samples_calibrates_and_logs(cleanup, serve, screen, tmp_path, until):
    with warnings.catch_warnings(action="ignore"):
        from pygaze._eyetracker.opengaze import OpenGazeTracker

    tracker = cleanup.enter_context(LiveTracker("simulated", screen=screen, fps=20))
    server = serve(tracker, opengaze_port=0)
    tracker.start_recording(tmp_path / "run.csv")
    pygaze = OpenGazeTracker(port=server.opengaze_port, logfile=tmp_path / "log.tsv")
    try:
        pygaze.start_recording()
        assert until(lambda: None not in pygaze.sample() and pygaze.sample()) == (-1, -1)
        assert pygaze.calibrate_delay(0.5) and pygaze.calibrate_timeout(1.0) and pygaze.calibrate_clear()
        for point in FIVE:
            pygaze.calibrate_addpoint(*point)
        assert pygaze.get_calibration_points() == FIVE
        result = pygaze.calibrate()
        assert [(point["CALX"], point["CALY"]) for point in result] == FIVE
        assert all(
            point["LV"] and math.dist((point["LX"], point["LY"]), at) < 0.2
            for point, at in zip(result, FIVE, strict=True)
        )
        error_px, valid_points = pygaze.calibrate_result_summary()
        assert (float(error_px), valid_points) == (pytest.approx(tracker.calibration.quality.error_px, abs=1), "5")

        tracker.show_target(0.25 * 1920, 0.7 * 1080)
        until(lambda: math.dist(pygaze.sample(), (0.25, 0.7)) < 0.1)
        pygaze.log("trial 1: a < b")
        until(lambda: pygaze._incoming["REC"]["NO_ID"]["USER"] == "0" and len(tracker.recorder.markers) == 2)
        logged = int(pygaze._incoming["REC"]["NO_ID"]["CNT"])
        until(lambda: int(pygaze._incoming["REC"]["NO_ID"]["CNT"]) > logged)
    finally:
        pygaze.close()
    assert (tmp_path / "log.tsv").read_text().count("trial_1:_a_<_b") == 1
    labels = [marker["label"] for marker in Recording.load(tracker.stop_recording()).metadata["markers"]]
    assert labels == ["calibration changed", "trial 1: a < b"]


def test_one_record_a_frame_marked_invalid_without_a_point(hand_fed, serve, raw, screen, face, blank):
    source = hand_fed()
    client = raw(serve(source.tracker, opengaze_port=0))
    client.enable("DIAL", "GSR", "COUNTER", "TIME", "TIME_TICK", "POG_BEST", "POG_FIX", "PUPIL_LEFT")
    ticks_per_s = int(client.ask("GET", "TIME_TICK_FREQUENCY")["FREQ"])
    client.enable("DATA")
    before_s = time.perf_counter()
    source.send(face)
    source.tracker.calibration = Calibration.uncalibrated(screen)
    source.send(face)
    sample = source.tracker.latest(max_age_s=600)
    source.send(blank)
    records = [client.next("REC") for _ in range(3)]
    assert [(record["CNT"], record["BPOGV"]) for record in records] == [("1", "0"), ("2", "1"), ("3", "0")]
    assert float(records[1]["BPOGX"]) == pytest.approx(sample.screen_x_px / 1920, abs=1e-5)
    assert float(records[1]["TIME"]) == pytest.approx(sample.time_s, abs=1e-5)
    assert before_s < int(records[1]["TIME_TICK"]) / ticks_per_s < time.perf_counter()
    assert float(records[2]["FPOGX"]) == float(records[2]["BPOGY"]) == -1
    assert records[1]["LPV"] == "0"
    assert "LPOGX" not in records[1]


def test_a_failed_calibration_is_reported_on_time_and_keeps_the_old_one(hand_fed, serve, raw, screen):
    calibration = Calibration.uncalibrated(screen)
    tracker = hand_fed(calibration=calibration).tracker
    client = raw(serve(tracker, opengaze_port=0))
    client.ask("SET", "CALIBRATE_DELAY", VALUE=0.02)
    client.ask("SET", "CALIBRATE_TIMEOUT", VALUE=0.03)

    def announced_points():
        client.ask("SET", "CALIBRATE_START", STATE=1)
        points = []
        while (message := client.next("CAL"))["ID"] != "CALIB_RESULT":
            points += [int(message["PT"])] if message["ID"] == "CALIB_START_PT" else []
        assert len(message) == 2 + 8 * 5
        assert message["LV5"] == "0"
        return points

    started_s = time.perf_counter()
    assert announced_points() == announced_points() == [1, 2, 3, 4, 5]
    assert time.perf_counter() - started_s > 0.48
    assert client.ask("GET", "CALIBRATE_RESULT_SUMMARY")["VALID_POINTS"] == "0"
    assert tracker.calibration is calibration
    client.ask("GET", "CALIBRATE_ADDPOINT")
    assert announced_points() == [5, 1, 2, 3, 4, 5], "PyGaze expects this of every calibration but its first"


def test_bad_requests_are_refused(hand_fed, serve, raw):
    client = raw(serve(hand_fed().tracker, opengaze_port=0))
    for verb, name, values in [
        ("GET", "NO_SUCH_THING", {}),
        ("SET", "CALIBRATE_ADDPOINT", {"X": "nan", "Y": 0}),
        ("SET", "CALIBRATE_DELAY", {"VALUE": -1}),
        ("SET", "ENABLE_SEND_DATA", {}),
    ]:
        assert client.ask(verb, name, **values)["tag"] == "NACK"
    assert client.ask("SET", "SOMETHING_NEW", VALUE=2) == {"tag": "ACK", "ID": "SOMETHING_NEW", "VALUE": "2"}


@pytest.mark.parametrize("opening", [b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", b"x" * 10_000 + b"\r\n"])
def test_http_and_long_lines_do_nothing(hand_fed, serve, raw, opening):
    tracker, events = hand_fed().tracker, []
    tracker.subscribe(events.append)
    server = serve(tracker, opengaze_port=0)
    client = raw(server)
    client.connection.sendall(opening + b'<SET ID="USER_DATA" VALUE="posted" />\r\n')
    with suppress(ConnectionResetError):
        assert client.lines.read() == b""
    raw(server).ask("SET", "USER_DATA", VALUE="real")
    assert [event.label for event in events if isinstance(event, Marker)] == ["real"]


def test_pupils_are_sent_in_pixels_and_metres(cleanup, serve, raw):
    tracker = cleanup.enter_context(LiveTracker("simulated", pupil=True, mm_per_px=0.05))
    client = raw(serve(tracker, opengaze_port=0))
    client.enable("PUPIL_LEFT", "EYE_LEFT", "POG_BEST", "DATA")
    while (record := client.next("REC"))["LPV"] != "1":
        pass
    assert float(record["LPUPILD"]) == pytest.approx(float(record["LPD"]) * 0.05 / 1000, rel=1e-3)
    assert 0.3 < float(record["LPCX"]) < 0.7
    assert record["BPOGV"] == "0"


@given(st.text(min_size=1))
def test_any_text_is_one_token_of_valid_xml(text):
    line = element("REC", attributes({"USER": text}))
    assert len(ElementTree.fromstring(line).get("USER")) == len(text)
    assert [token.count("=") for token in line.decode("ascii").split()] == [0, 1, 0]


def test_unescaped_values_are_read_whole():
    request = parse_request(b'<SET ID="USER_DATA" VALUE="say "hi" & <go/>" DUR="1"/>\r\n')
    assert request.values == {"VALUE": 'say "hi" & <go/>', "DUR": "1"}


def test_fixations_are_numbered_once_they_last():
    fixations = Fixations()
    xs_px = [100, 104, 102, 900, 500, 500, 500, math.nan, 500]
    rows = [fixations.update(0.06 * step, x_px, 50, (1000, 500)) for step, x_px in enumerate(xs_px)]
    assert [row["FPOGID"] * row["FPOGV"] for row in rows] == [0, 0, 1, 0, 0, 0, 2, 0, 0]
    assert (rows[2]["FPOGX"], rows[2]["FPOGY"], rows[2]["FPOGD"]) == pytest.approx((0.102, 0.1, 0.12))
