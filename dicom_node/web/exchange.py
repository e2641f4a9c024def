"""One HTTP request and its answer. The body is read only if it is asked for.

The portal's server would spool a whole video before anyone could check who sent it.
"""

import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus

import h11

from dicom_node.web.multipart import CHUNK_SIZE

_LINGER_S = 2


class Exchange:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._http = h11.Connection(h11.SERVER)

    def request(self) -> h11.Request | None:
        event = self._next_event()
        return event if isinstance(event, h11.Request) else None

    def body(self) -> Iterator[bytes]:
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=100, headers=[], reason="Continue"))
        while isinstance(event := self._next_event(), h11.Data):
            yield bytes(event.data)

    def answer(
        self,
        status: HTTPStatus,
        content: str,
        content_type: str = "text/plain; charset=utf-8",
        headers: Sequence[tuple[str, str]] = (),
    ) -> None:
        data = content.encode()
        usual = [("Content-Type", content_type), ("Content-Length", str(len(data)))]
        headers = [*usual, ("Connection", "close"), *headers]
        self._send(h11.Response(status_code=status, reason=status.phrase, headers=headers))
        self._connection.sendall(data)
        if self._http.their_state not in (h11.DONE, h11.MUST_CLOSE):
            self._linger()

    def _linger(self) -> None:
        """Closing on unread data resets the connection, and the sender would miss the answer."""
        deadline = time.monotonic() + _LINGER_S
        self._connection.settimeout(_LINGER_S)
        with suppress(OSError):
            while self._connection.recv(CHUNK_SIZE) and time.monotonic() < deadline:
                pass

    def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(self._connection.recv(CHUNK_SIZE))
        return event

    def _send(self, event: h11.Event) -> None:
        self._connection.sendall(self._http.send(event) or b"")
