"""Sockets that only this computer can reach."""

import os
import socket

from oculet.errors import OculetError

LOOPBACK = "127.0.0.1"
MAX_CLIENTS = 64
# Small, so that a client that falls behind meets a gap instead of minutes of old samples.
SEND_BUFFER_BYTES = 32 << 10


def listen(port: int, purpose: str) -> socket.socket:
    """Port 0 takes any free one. Accepted connections inherit the options."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise OculetError(f"cannot use port {port} for {purpose}: {reason}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
    return listener
