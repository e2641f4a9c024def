"""Stop a waitress server without cutting off the requests that it has begun."""

import time
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer

from webapp.server.service import FINISH_S


def drain(sockets: dict[int, Any]) -> None:
    """Takes the `map` that the server was created with. Its loop must go on running."""
    for each in list(sockets.values()):
        if isinstance(each, BaseWSGIServer):
            each.accepting = False
    deadline = time.monotonic() + FINISH_S
    while any(map(_is_busy, list(sockets.values()))) and time.monotonic() < deadline:
        time.sleep(0.02)


def _is_busy(socket: object) -> bool:
    """Receiving a request, working on one, or sending the answer."""
    return isinstance(socket, HTTPChannel) and bool(
        socket.request or socket.requests or socket.total_outbufs_len
    )
