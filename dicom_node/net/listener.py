"""What the DICOM and DICOMweb ports share: a thread for each connection, a limit, and TLS."""

import logging
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseServer, TCPServer, ThreadingMixIn
from typing import Any

from dicom_node.errors import DicomError
from dicom_node.net.tls import cause_of

logger = logging.getLogger(__name__)

MAX_TRANSFERS = 32  # on one port: associations, or STOW-RS requests, of callers that we know
MAX_CONNECTIONS = 128  # on one port, with those that have not yet said who they are
MAX_CONNECTIONS_PER_ADDRESS = 64
HANDSHAKE_S = 10


class Listener(ThreadingMixIn, TCPServer):
    """A handshake is made in the connection's own thread, so a silent caller holds up no other."""

    allow_reuse_address = True
    request_queue_size = MAX_CONNECTIONS

    def start(
        self, tls: ssl.SSLContext | None, handshake_s: float, on_leave: Callable[[], None] | None
    ) -> None:
        """`on_leave` is the last thing that a connection's thread does."""
        self._tls, self._handshake_s, self._on_leave = tls, handshake_s, on_leave
        self._connections: dict[socket.socket, str] = {}
        self._transfers = threading.BoundedSemaphore(MAX_TRANSFERS)
        self.port: int = self.socket.getsockname()[1]
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def stop(self) -> None:
        """Drops open connections, and waits for their threads."""
        BaseServer.shutdown(self)
        for connection in self._connections.copy():
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)  # under any TLS
        self.server_close()

    def begin_transfer(self) -> bool:
        return self._transfers.acquire(blocking=False)

    def end_transfer(self) -> None:
        self._transfers.release()

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = self.socket.accept()
        connection.settimeout(self._handshake_s)
        if self._tls:
            connection = self._tls.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        return connection, address

    def verify_request(self, request: Any, client_address: Any) -> bool:
        addresses, address = list(self._connections.copy().values()), client_address[0]
        is_greedy = addresses.count(address) >= MAX_CONNECTIONS_PER_ADDRESS
        if is_greedy or len(addresses) >= MAX_CONNECTIONS:
            return False
        self._connections[request] = address
        return True

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            if isinstance(request, ssl.SSLSocket):
                request.do_handshake()
            elif not request.recv(1, socket.MSG_PEEK):
                return  # a probe of the port
            self.finish_request(request, client_address)
        except OSError as error:
            logger.warning("Dropped %s: %s", plain_address(client_address[0]), cause_of(error))
        except Exception as error:  # its message may quote patient data
            logger.error("Dropped %s: %s", plain_address(client_address[0]), type(error).__name__)
        finally:
            del self._connections[request]
            self.shutdown_request(request)
            if self._on_leave:
                self._on_leave()


def plain_address(address: str) -> str:
    return address.removeprefix("::ffff:")  # IPv4 on an IPv6 socket


@contextmanager
def binding(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DicomError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
