"""Keeps websites away from the camera: every request passes here first."""

import secrets
from collections.abc import Iterable

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from oculet.streams.listening import LOOPBACK

STREAM_PATH = "/stream"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Guard:
    """Only the page's own static files are served without the token. `stream_origins` may open the stream alone."""

    def __init__(self, app: ASGIApp, *, port: int, token: str, stream_origins: Iterable[str]) -> None:
        self._app = app
        self._token = token.encode()
        names = (LOOPBACK, "localhost")
        self._hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())
        self._origins = {f"http://{host}" for host in self._hosts}
        self._stream_origins = self._origins | {origin.lower().rstrip("/") for origin in stream_origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        if scope["type"] == "websocket":
            await (WebSocketClose() if refusal else self._app)(scope, receive, send)
        else:
            await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, connection: HTTPConnection) -> str | None:
        path = connection.scope["path"]
        # A site that points its own name at this computer sends that name as the host.
        if connection.headers.get("host", "").lower() not in self._hosts:
            return "Unknown host."
        origin = connection.headers.get("origin")
        if origin is not None and origin not in (self._stream_origins if path == STREAM_PATH else self._origins):
            return "Unknown origin."
        static = connection.scope["type"] == "http" and (path == "/" or path.startswith("/page/"))
        if not static and not secrets.compare_digest(connection.query_params.get("token", "").encode(), self._token):
            return "Wrong token. Use the address that oculet live printed."
        return None
