"""The WebSocket connections: events and state out, commands in."""

import asyncio
import json
from collections import deque
from collections.abc import Set
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from oculet.errors import OculetError
from oculet.live.commands import PAGE_COMMANDS, QUICK_COMMANDS, STREAM_COMMANDS, Commands
from oculet.streams.events import Event
from oculet.streams.listening import MAX_CLIENTS
from oculet.streams.messages import encode, event_messages

MAX_MESSAGE_BYTES = 16 << 10
MAX_WAITING_MESSAGES = 256
STATE_EVERY_S = 0.25

_TRY_AGAIN_LATER = 1013


class _Client:
    """A client that reads too slowly loses its oldest messages, and holds nobody up."""

    def __init__(self, socket: WebSocket, *, page: bool) -> None:
        self.socket = socket
        self.page = page
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING_MESSAGES)
        self._ready = asyncio.Event()
        self._state: str | None = None
        self._sent_state: str | None = None

    def post(self, messages: list[str]) -> None:
        self._waiting.extend(messages)
        self._ready.set()

    def post_state(self, state: str) -> None:
        self._state = state
        self._ready.set()

    async def write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # RuntimeError is a send after the close.
            while True:
                if self._state and self._state != self._sent_state:
                    self._sent_state = self._state
                    await self.socket.send_text(self._state)
                elif self._waiting:
                    await self.socket.send_text(self._waiting.popleft())
                else:
                    self._ready.clear()
                    await self._ready.wait()


class Hub:
    """Lives on one event loop: call it there with each event."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._clients: set[_Client] = set()

    def __call__(self, event: Event) -> None:
        self._commands.see(event)
        messages = event_messages(event) if self._clients else []
        for client in self._clients:
            client.post(messages)

    async def keep_state_fresh(self) -> None:
        while True:
            await asyncio.sleep(STATE_EVERY_S)
            self._post_state()

    async def serve_stream(self, socket: WebSocket) -> None:
        await self._serve(_Client(socket, page=False), STREAM_COMMANDS)

    async def serve_page(self, socket: WebSocket) -> None:
        await self._serve(_Client(socket, page=True), PAGE_COMMANDS)

    def _post_state(self) -> None:
        for page, describe in ((False, self._commands.stream_state), (True, self._commands.page_state)):
            if clients := [client for client in self._clients if client.page == page]:
                state = encode("state", describe())
                for client in clients:
                    client.post_state(state)

    async def _serve(self, client: _Client, allowed: Set[str]) -> None:
        socket = client.socket
        await socket.accept()
        if len(self._clients) >= MAX_CLIENTS:
            await socket.close(_TRY_AGAIN_LATER, f"at most {MAX_CLIENTS} clients")
            return
        self._clients.add(client)
        self._post_state()
        writer = asyncio.create_task(client.write())
        try:
            while (message := await socket.receive())["type"] == "websocket.receive":
                reply = await self._answer(message.get("text") or "", allowed)
                with suppress(WebSocketDisconnect, RuntimeError):
                    await (socket.send_bytes(reply) if isinstance(reply, bytes) else socket.send_text(reply))
                # A client that floods takes turns with the samples.
                await asyncio.sleep(0)
        finally:
            self._clients.discard(client)
            writer.cancel()

    async def _answer(self, text: str, allowed: Set[str]) -> str | bytes:
        """Replies come in the order of their commands."""
        try:
            arguments = _parse(text)
            name = arguments.pop("command", None)
            if not isinstance(name, str) or name not in allowed:
                raise OculetError(f"the command is one of {', '.join(sorted(allowed))}")
            command = self._commands.bind(name, arguments)
            result = command() if name in QUICK_COMMANDS else await asyncio.to_thread(command)
        except OculetError as error:
            return encode("reply", {"error": str(error)})
        if isinstance(result, bytes):
            return result
        fresh = {} if name in QUICK_COMMANDS else {"state": self._commands.page_state()}
        return encode("reply", {"result": result, **fresh})


def _parse(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        content = json.loads(text, parse_int=float)
        if isinstance(content, dict):
            return content
    raise OculetError("a command is a JSON object, sent as text")
