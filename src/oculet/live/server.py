"""The local server: the page, its WebSockets and the optional streams, on one event loop in its own thread."""

import asyncio
import mimetypes
import secrets
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Self

import cv2
import uvicorn
from starlette.applications import Starlette
from starlette.responses import FileResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from oculet.errors import OculetError
from oculet.live.commands import Commands
from oculet.live.downloads import download
from oculet.live.guard import STREAM_PATH, Guard
from oculet.live.library import Library
from oculet.live.sockets import MAX_MESSAGE_BYTES, Hub
from oculet.live.tracker import LiveTracker
from oculet.streams.events import Event
from oculet.streams.listening import LOOPBACK, listen
from oculet.streams.opengaze import OpenGazeServer

DEFAULT_PORT = 8642
PAGE_FOLDER = Path(__file__).with_name("page")

# Windows may have scripts registered as plain text, which browsers refuse to run as modules.
mimetypes.add_type("text/javascript", ".js")


class LiveServer:
    """Serves `tracker` within a `with` block. Without a `port`, it takes the usual one or else any free one."""

    def __init__(
        self,
        tracker: LiveTracker,
        library: Library,
        *,
        port: int | None = None,
        opengaze_port: int | None = None,
        lsl: bool = False,
        stream_origins: Sequence[str] = (),
        mirrored: bool = False,
    ) -> None:
        self.token = secrets.token_urlsafe(24)
        self.outputs: list[str] = []
        self._tracker = tracker
        with ExitStack() as cleanup:
            self._listener = cleanup.enter_context(_page_listener(port))
            self.port: int = self._listener.getsockname()[1]
            self._opengaze: tuple[OpenGazeServer, socket.socket] | None = None
            if opengaze_port is not None:
                listener = cleanup.enter_context(listen(opengaze_port, "Open Gaze"))
                self._opengaze, self.opengaze_port = (OpenGazeServer(tracker), listener), listener.getsockname()[1]
                self.outputs.append("Open Gaze")
            if lsl:
                from oculet.streams.lsl import LslOutlets

                cleanup.callback(tracker.subscribe(LslOutlets(tracker.kind, tracker.now_s, eyes=tracker.eyes)))
                self.outputs.append("LSL")
            self._hub = Hub(Commands(tracker, library, self.outputs, mirrored=mirrored))
            self._server = uvicorn.Server(self._config(library, stream_origins))
            self._cleanup = cleanup.pop_all()

    @property
    def page_url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    @property
    def stream_url(self) -> str:
        return f"ws://{LOOPBACK}:{self.port}{STREAM_PATH}?token={self.token}"

    def __enter__(self) -> Self:
        # On pictures this small, OpenCV's idle workers spin for longer than they work.
        self._cleanup.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        self._thread = Thread(target=lambda: asyncio.run(self._serve()), name="oculet server", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._cleanup.close()

    def _config(self, library: Library, stream_origins: Sequence[str]) -> uvicorn.Config:
        routes = [
            Route("/", lambda _: FileResponse(PAGE_FOLDER / "index.html")),
            Mount("/page", StaticFiles(directory=PAGE_FOLDER)),
            Route("/download", partial(download, library)),
            WebSocketRoute("/control", self._hub.serve_page),
            WebSocketRoute(STREAM_PATH, self._hub.serve_stream),
        ]
        config = uvicorn.Config(
            Guard(Starlette(routes=routes), port=self.port, token=self.token, stream_origins=stream_origins),
            ws="websockets-sansio",
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        config.load()
        return config

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        if self._opengaze:
            await self._opengaze[0].start(self._opengaze[1])
        unsubscribe = self._tracker.subscribe(lambda event: loop.call_soon_threadsafe(self._fan_out, event))
        states = asyncio.create_task(self._hub.keep_state_fresh())
        try:
            await self._server.serve([self._listener])
        finally:
            unsubscribe()
            states.cancel()
            if self._opengaze:
                await self._opengaze[0].close()

    def _fan_out(self, event: Event) -> None:
        if self._opengaze:
            self._opengaze[0](event)
        self._hub(event)


def _page_listener(port: int | None) -> socket.socket:
    try:
        return listen(DEFAULT_PORT if port is None else port, "the page")
    except OculetError:
        if port is not None:
            raise
        return listen(0, "the page")
