"""One message for each connection, so that a late acknowledgement never answers another."""

import socket
import ssl
import time
from collections.abc import Iterator

from dicom_node.errors import DicomError, RetriableDicomError, UnreachableError
from dicom_node.net.settings import CONNECT_S
from dicom_node.net.tls import cause_of
from webapp.ehr.hl7.encoding import Parsed
from webapp.peers.errors import RejectedError

START, END = b"\x0b", b"\x1c\r"
LARGEST_FRAME = 32 << 20  # some receivers quote the message in their answer
APPLICATION_ACK_S = 2  # after a commit acknowledgement, a rejection may still follow
REJECTIONS = {"AE": "an error", "AR": "a rejection", "CE": "an error", "CR": "a rejection"}


def connect(host: str, port: int, tls: ssl.SSLContext | None, name: str = "") -> socket.socket:
    try:
        plain = socket.create_connection((host, port), CONNECT_S)
        return tls.wrap_socket(plain, server_hostname=name or host) if tls else plain
    except OSError as error:
        cause = f"{host}, port {port}, cannot be reached: {cause_of(error)}."
        raise UnreachableError(cause) from error


class Frames:
    """What the other end sends, until it closes or the deadline passes."""

    def __init__(self, connection: socket.socket, timeout_s: float) -> None:
        self._connection = connection
        self.allow(timeout_s)

    def allow(self, timeout_s: float) -> None:
        self._deadline = time.monotonic() + timeout_s

    def __iter__(self) -> Iterator[bytes]:
        received = bytearray()
        while more := self._receive():
            received += more
            if END[:1] in more:  # no message holds this byte, and the return after it adds nothing
                *whole, received = received.split(END[:1])
                yield from (bytes(each.rpartition(START)[2]) for each in whole)
            if len(received) > LARGEST_FRAME:
                raise DicomError(f"its answer is longer than {LARGEST_FRAME >> 20} MiB.")

    def _receive(self) -> bytes:
        if (left_s := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(left_s)
        return self._connection.recv(1 << 16)


def exchange(connection: socket.socket, message: bytes, control_id: str, timeout_s: float) -> None:
    """Returns once the receiver has accepted this very message."""
    codes, cause = [], "it closed the connection"
    try:
        connection.settimeout(timeout_s)
        connection.sendall(START + message + END)
        for frame in (frames := Frames(connection, timeout_s)):
            codes.append(_acceptance(Parsed(frame), control_id))
            if codes[-1] == "AA":
                return
            if codes[-1] == "CA":
                frames.allow(APPLICATION_ACK_S)
    except OSError as error:
        cause = cause_of(error)
    if not codes:
        raise RetriableDicomError(
            f"no acknowledgement came ({cause}). The message is sent again under the same ID."
        )
    if "CA" not in codes:
        raise DicomError("its answer is no acknowledgement of this message.")


def _acceptance(answer: Parsed, control_id: str) -> str:
    """AA or CA, or empty if it is not about this message. Raises for a rejection."""
    code, about = answer.get("MSA", 1), answer.get("MSA", 2)
    # A receiver that could not read the message cannot name it.
    if code in REJECTIONS and about in (control_id, ""):
        raise RejectedError(f"it answered with {REJECTIONS[code]} ({code}).", _explanation(answer))
    return code if code in ("AA", "CA") and about == control_id else ""


def _explanation(answer: Parsed) -> str:
    texts = [answer.get("MSA", 3)]
    for error in answer.all("ERR"):
        texts += [answer.field(error, 3, 2) or answer.field(error, 3, 1)]
        texts += [answer.field(error, number) for number in (8, 7, 1)]
    return "; ".join(dict.fromkeys(filter(None, texts)))
