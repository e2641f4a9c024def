"""STOW-RS as the server (PS3.18 10.5)."""

import base64
import logging
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import AbstractContextManager
from http import HTTPStatus
from pathlib import Path

import h11

from dicom_node.errors import DicomError, RefusedObjectError
from dicom_node.net import status
from dicom_node.net.listener import HANDSHAKE_S, Listener, binding, plain_address
from dicom_node.net.settings import SILENCE_S
from dicom_node.net.spool import LowDiskError, Spool, SpooledObject
from dicom_node.objects.header import Header
from dicom_node.services.receiving import Caller, Receipt, ReceivedObject, take
from dicom_node.web.exchange import Exchange
from dicom_node.web.multipart import boundary_in, read_parts
from dicom_node.web.stow_answer import answer_for

logger = logging.getLogger(__name__)

ROOT = "/dicom-web"
MAX_PARTS = 200_000

_TARGET = re.compile(rf"{ROOT}/studies(?:/(?P<study>[0-9.]+))?/?(\?.*)?")
_HEADERS_FOR = {
    HTTPStatus.UNAUTHORIZED: [("WWW-Authenticate", 'Basic realm="STOW-RS", Bearer')],
    HTTPStatus.METHOD_NOT_ALLOWED: [("Allow", "POST")],
    HTTPStatus.SERVICE_UNAVAILABLE: [("Retry-After", "60")],
}


class _RefusedError(Exception):
    def __init__(self, code: HTTPStatus, cause: object) -> None:
        super().__init__(cause)
        self.code = code


class _Server(Listener):
    def __init__(self, host: str, port: int, serve: Callable[[socket.socket, str], None]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), lambda connection, at, _: serve(connection, at[0]))  # type: ignore[arg-type,return-value]


class StowServer(AbstractContextManager["StowServer"]):
    """Listens from the moment it is built.

    `identify` is given a token and an address, and returns the AE title of the peer that they fit.
    """

    def __init__(
        self,
        *,
        host: str,
        port: int,
        spool: Spool,
        identify: Callable[[str, str], str | None],
        on_object: Callable[[ReceivedObject], None],
        on_leave: Callable[[], None] | None = None,
        tls: ssl.SSLContext | None = None,
        timeout_s: float = SILENCE_S,
    ) -> None:
        self._spool, self._timeout_s = spool, timeout_s
        self._identify, self._on_object = identify, on_object
        spool.sweep()
        with binding(host, port):
            self._server = _Server(host, port, self._serve)
        self._server.start(tls, min(timeout_s, HANDSHAKE_S), on_leave)
        self.port = self._server.port

    def stop(self) -> None:
        self._server.stop()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _serve(self, connection: socket.socket, address: str) -> None:
        exchange, address = Exchange(connection), plain_address(address)
        try:
            if request := exchange.request():
                connection.settimeout(self._timeout_s)
                self._store(exchange, request, address)
        except h11.RemoteProtocolError:
            exchange.answer(HTTPStatus.BAD_REQUEST, "The request is malformed or cut short.")
        except _RefusedError as error:
            logger.warning("Answered %s with HTTP %d: %s", address, error.code, error)
            exchange.answer(error.code, str(error), headers=_HEADERS_FOR.get(error.code, ()))

    def _store(self, exchange: Exchange, request: h11.Request, address: str) -> None:
        headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
        if not (target := _TARGET.fullmatch(request.target.decode("latin-1"))):
            raise _RefusedError(HTTPStatus.NOT_FOUND, f"STOW-RS is at {ROOT}/studies.")
        if request.method != b"POST":
            raise _RefusedError(HTTPStatus.METHOD_NOT_ALLOWED, "Only STOW-RS is served.")
        caller = self._caller(headers.get("authorization", ""), address)
        try:
            boundary = boundary_in(headers.get("content-type", ""))
            self._spool.check_room(int(headers.get("content-length", 0)))
        except LowDiskError as error:
            raise _RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, error) from error
        except DicomError as error:
            raise _RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, error) from error
        receipts = self._receive(exchange, boundary, caller, target["study"])
        exchange.answer(*answer_for(receipts, headers.get("accept", "")))

    def _caller(self, authorization: str, address: str) -> Caller:
        try:
            ae_title = self._identify(_token_in(authorization), address)
        except Exception as error:
            cause = f"The caller cannot be checked now: {type(error).__name__}"
            raise _RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, cause) from error
        if ae_title is None:
            raise _RefusedError(HTTPStatus.UNAUTHORIZED, "No peer has this token and address.")
        return Caller(ae_title, address)

    def _receive(
        self, exchange: Exchange, boundary: str, caller: Caller, study_uid: str | None
    ) -> list[Receipt]:
        receipts: list[Receipt] = []

        def on_file(path: Path, header: Header) -> None:
            if study_uid not in (None, header.study_uid):
                raise RefusedObjectError("It is of another study.", status.DATA_SET_MISMATCH)
            self._on_object(ReceivedObject(path, header, caller))

        def on_part(part: SpooledObject) -> None:
            if len(receipts) == MAX_PARTS:
                cause = f"A request may hold {MAX_PARTS} objects."
                raise _RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
            receipts.append(take(part, on_file, sender=caller.ae_title))

        if not self._server.begin_transfer():
            raise _RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, "Too many requests at once.")
        try:
            read_parts(exchange.body(), boundary, self._spool, on_part)
        except DicomError as error:
            raise _RefusedError(HTTPStatus.BAD_REQUEST, error) from error
        finally:
            self._server.end_transfer()
        if not receipts:
            raise _RefusedError(HTTPStatus.BAD_REQUEST, "The request holds no object.")
        return receipts


def _token_in(authorization: str) -> str:
    """A bearer token, or the password of a sender that knows only Basic authentication."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(credentials).decode("latin-1").rpartition(":")[2]
    except ValueError:
        return ""
