import json
import queue
import time
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
from websockets.sync.client import connect

from oculet import LiveTracker, Screen
from oculet.live.library import Library
from oculet.live.server import LiveServer
from oculet.synthetic.heads.participant import SimulatedParticipant

PATIENCE_S = 60


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "the condition never came true"
        time.sleep(0.01)
    return result


@pytest.fixture(scope="session")
def until():
    """Wait for a condition, and return its value."""
    return wait_until


@pytest.fixture(scope="session")
def screen():
    return Screen(1920, 1080, 344, 194)


@pytest.fixture(scope="session")
def face(screen):
    return SimulatedParticipant(screen).frame(0).image


@pytest.fixture(scope="session")
def blank(face):
    return np.full_like(face, 128)


@pytest.fixture(scope="session")
def clip(tmp_path_factory, face):
    """One second of a face at 20 frames a second."""
    from oculet.tracking.encoding import video_encoder

    path = tmp_path_factory.mktemp("clip") / "face.mp4"
    with video_encoder(path) as encoder:
        for index in range(20):
            encoder.add(face, index / 20)
    return path


class HandFed:
    """A source that gives exactly the pictures that a test sends, so that nothing depends on the machine's speed."""

    def __init__(self, first, **options):
        self.pictures = queue.SimpleQueue()
        self.pictures.put(first)
        self.tracker = LiveTracker(self._drain(), **options)

    def _drain(self):
        while (picture := self.pictures.get()) is not None:
            if isinstance(picture, Exception):
                raise picture
            yield picture

    def send(self, *pictures):
        for picture in pictures:
            before = self.tracker.newest
            self.pictures.put(picture)
            wait_until(lambda before=before: self.tracker.newest is not before)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def hand_fed(cleanup, face):
    def start(**options):
        source = HandFed(face, **options)
        cleanup.enter_context(source.tracker)
        cleanup.callback(source.pictures.put, None)
        return source

    return start


@pytest.fixture
def serve(cleanup, tmp_path):
    return lambda tracker, **options: cleanup.enter_context(
        LiveServer(tracker, Library(tmp_path / "out"), port=0, **options)
    )


class Client:
    def __init__(self, socket):
        self.socket = socket

    def next(self, kind):
        while (message := json.loads(self.socket.recv(PATIENCE_S), parse_constant=pytest.fail))["type"] != kind:
            pass
        return message

    def call(self, command, **values):
        self.socket.send(json.dumps({"command": command, **values}))
        return self.next("reply")


@pytest.fixture
def client(cleanup):
    """A WebSocket client that has been greeted with the state."""

    def open_client(server, path="/stream", **options):
        url = server.stream_url.replace("/stream", path)
        opened = Client(
            cleanup.enter_context(connect(url, proxy=None, open_timeout=PATIENCE_S, max_queue=None, **options))
        )
        opened.state = opened.next("state")
        return opened

    return open_client


@pytest.fixture
def mock_camera(monkeypatch, face):
    """Stands in for OpenCV's capture. Set `plugged_in` or `busy` on it."""

    class Capture:
        plugged_in, busy, in_use = True, False, 0

        def __init__(self, number):
            self.held = Capture.plugged_in
            Capture.in_use += self.held

        def isOpened(self):
            return self.held

        def grab(self):
            time.sleep(0.05)
            return Capture.plugged_in and not Capture.busy

        def retrieve(self):
            return True, np.ascontiguousarray(face[..., ::-1])

        def get(self, _):
            return 0.0

        def release(self):
            Capture.in_use -= self.held
            self.held = False

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    return Capture
