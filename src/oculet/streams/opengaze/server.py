"""Connections, requests and the stream of records."""

import asyncio
import socket
from collections import deque
from contextlib import suppress

from oculet.errors import OculetError
from oculet.streams.events import Event, Reading
from oculet.streams.listening import MAX_CLIENTS, SEND_BUFFER_BYTES
from oculet.streams.opengaze.calibrating import DEFAULT_POINTS, MAX_POINTS, MAX_STEP_S, Procedure, Tracker, screen_px
from oculet.streams.opengaze.records import TICKS_PER_S, Fixations, record_groups
from oculet.streams.opengaze.wire import Request, Values, attributes, element, parse_request
from oculet.version import __version__

MAX_LINE_BYTES = 4096
MAX_UNREAD_BYTES = 1 << 20
MAX_SETTINGS = 256
MAX_WAITING_TAGS = 1024
NO_USER_DATA = "0"

_ENABLE = "ENABLE_SEND_"
_FACTS: dict[str, Values] = {
    "TIME_TICK_FREQUENCY": {"FREQ": TICKS_PER_S},
    "PRODUCT_ID": {"VALUE": "oculet"},
    "SERIAL_ID": {"VALUE": __version__},
    "COMPANY_ID": {"VALUE": "oculet"},
    "API_ID": {"VALUE": "2.0"},
}


class _Client:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self.writer = writer
        self.settings: dict[str, Values] = {}
        self.enabled: set[str] = set()
        self.read_points = self.has_calibrated = False
        self.tags: deque[str] = deque(maxlen=MAX_WAITING_TAGS)

    def send(self, tag: str, attribute_text: str) -> None:
        """A client that has stopped reading loses whole records, and holds nobody up."""
        transport = self.writer.transport
        limit_bytes = SEND_BUFFER_BYTES if tag == "REC" else MAX_UNREAD_BYTES
        if not transport.is_closing() and transport.get_write_buffer_size() < limit_bytes:
            transport.write(element(tag, attribute_text))


class OpenGazeServer:
    """Lives on one event loop: `await start(...)`, then call it there with each event."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._clients: dict[_Client, asyncio.Task[None]] = {}
        self._fixations = Fixations()
        self._procedure = Procedure(tracker, self._announce)
        self._calibrating_for: _Client | None = None
        self._user_data = NO_USER_DATA

    async def start(self, listener: socket.socket) -> None:
        self._server = await asyncio.start_server(self._accept, sock=listener, limit=MAX_LINE_BYTES)

    async def close(self) -> None:
        self._server.close()
        for client in self._clients:
            client.writer.transport.abort()
        await asyncio.gather(*self._clients.values())

    def __call__(self, event: Event) -> None:
        clients = [client for client in self._clients if "DATA" in client.enabled]
        if not (clients and isinstance(event, Reading)):
            return
        tracker = self._tracker
        sizes_px = screen_px(tracker), tracker.frame_size_px
        groups = record_groups(event, self._fixations, tracker.clock_start_s, *sizes_px)
        texts = {name: attributes(values) for name, values in groups.items()}
        for client in clients:
            texts["USER_DATA"] = attributes({"USER": client.tags.popleft() if client.tags else self._user_data})
            client.send("REC", "".join(text for name, text in texts.items() if name in client.enabled))

    def _announce(self, values: Values) -> None:
        for client in self._clients:
            client.send("CAL", attributes(values))

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._clients) >= MAX_CLIENTS:
            writer.close()
        else:
            client = _Client(writer)
            self._clients[client] = asyncio.create_task(self._converse(client, reader))

    async def _converse(self, client: _Client, reader: asyncio.StreamReader) -> None:
        greeted = False
        with suppress(OSError, ValueError):  # ValueError is a line over the limit.
            while line := await reader.readline():
                if request := parse_request(line):
                    greeted = True
                    client.send(*self._answer(client, request))
                elif line.strip():
                    # A web page can post lines to this port, but never without HTTP's request line before them.
                    if not greeted:
                        break
                    client.send("NACK", attributes({"ID": "UNKNOWN"}))
                await client.writer.drain()
                await asyncio.sleep(0)
        if self._calibrating_for is client:
            self._procedure.stop()
        client.writer.close()
        del self._clients[client]

    def _answer(self, client: _Client, request: Request) -> tuple[str, str]:
        try:
            if request.verb == "SET":
                self._set(client, request.name, request.values)
            elif request.name == "CALIBRATE_ADDPOINT":
                client.read_points = True
            return "ACK", attributes({"ID": request.name, **self._get(client, request.name)})
        except (KeyError, ValueError, OculetError):
            return "NACK", attributes({"ID": request.name})

    def _set(self, client: _Client, name: str, values: dict[str, str]) -> None:
        procedure = self._procedure
        if name.startswith(_ENABLE):
            (client.enabled.add if _state(values) else client.enabled.discard)(name.removeprefix(_ENABLE))
        elif name in procedure.seconds:
            procedure.seconds[name] = _number(values["VALUE"], 0, MAX_STEP_S)
        elif name in ("CALIBRATE_CLEAR", "CALIBRATE_RESET"):
            procedure.points = list(DEFAULT_POINTS) if name == "CALIBRATE_RESET" else []
        elif name == "CALIBRATE_ADDPOINT":
            if len(procedure.points) >= MAX_POINTS:
                raise ValueError(name)
            procedure.points.append((_number(values["X"], 0, 1), _number(values["Y"], 0, 1)))
        elif name == "CALIBRATE_START":
            self._calibrating_for = client
            if _state(values):
                # A Gazepoint opens each later calibration with the last point, and PyGaze gives up if that does
                # not come. PyGaze alone reads the points back; PsychoPy's timer expects no extra one.
                procedure.start(lead_in=client.read_points and client.has_calibrated)
                client.has_calibrated = True
            else:
                procedure.stop()
        elif name == "SCREEN_SIZE":
            self._tracker.assume_screen(*(round(_number(values[side], 1, 1e5)) for side in ("WIDTH", "HEIGHT")))
        elif name == "USER_DATA":
            self._set_user_data(values["VALUE"] or NO_USER_DATA, once=values.get("DUR") == "1")
        if len(client.settings) >= MAX_SETTINGS and name not in client.settings:
            raise ConnectionAbortedError
        client.settings[name] = {key: value for key, value in values.items() if key != "ID"}

    def _set_user_data(self, text: str, *, once: bool) -> None:
        if text != NO_USER_DATA:
            self._tracker.mark(text)
        self._user_data = NO_USER_DATA if once else text
        for client in self._clients:
            if once and "DATA" in client.enabled:
                client.tags.append(text)

    def _get(self, client: _Client, name: str) -> Values:
        procedure = self._procedure
        if name in procedure.seconds:
            return {"VALUE": procedure.seconds[name]}
        if name.startswith(_ENABLE):
            return {"STATE": name.removeprefix(_ENABLE) in client.enabled}
        match name:
            case "CALIBRATE_ADDPOINT" | "CALIBRATE_CLEAR" | "CALIBRATE_RESET":
                points = enumerate(procedure.points, start=1)
                places = {f"{axis}{n}": value for n, point in points for axis, value in zip("XY", point, strict=True)}
                return {"PTS": len(procedure.points), **places}
            case "CALIBRATE_START":
                return {"STATE": procedure.running}
            case "CALIBRATE_SHOW" | "TRACKER_DISPLAY":
                return client.settings.get(name, {"STATE": 0})
            case "CALIBRATE_RESULT_SUMMARY":
                return procedure.summary
            case "SCREEN_SIZE":
                width_px, height_px = screen_px(self._tracker)
                return {"X": 0, "Y": 0, "WIDTH": width_px, "HEIGHT": height_px}
            case "CAMERA_SIZE":
                return dict(zip(("WIDTH", "HEIGHT"), self._tracker.frame_size_px, strict=True))
            case "USER_DATA":
                return client.settings.get(name, {"VALUE": self._user_data})
        return _FACTS[name] if name in _FACTS else client.settings[name]


def _state(values: dict[str, str]) -> bool:
    return {"0": False, "1": True, "false": False, "true": True}[values["STATE"].lower()]


def _number(text: str, low: float, high: float) -> float:
    if not low <= float(text) <= high:
        raise ValueError(text)
    return float(text)
