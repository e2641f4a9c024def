"""A short cut from the socket to the spool, for the bulk of a large object.

pynetdicom reads 4 kB at a time and copies each PDU several times. A PDU that is one fragment from
the middle of a data set changes no state, so it is taken here. Every other PDU, and any whose
header has not wholly arrived, is left on the socket for pynetdicom.
"""

import select
import socket
import ssl
import struct
from typing import BinaryIO

from pynetdicom.association import Association

from dicom_node.net.settings import connection_of

# PDU type and length, then the first item's length, context and control byte (PS3.8 9.3.5, E.2).
_HEADER = struct.Struct(">BxIIxB")
_P_DATA = 4
_ITEM_LENGTH_SIZE = 4
_ITEM_PREFIX_SIZE = 2
_CHUNK_SIZE = 1 << 18
_PATIENCE_S = 0.02  # after a longer pause, pynetdicom's loop and its timeouts take over

_TRANSFERRING = "Sta6"
_CONNECTION_CLOSED = "Evt17"


def stream_data_sets(association: Association) -> None:
    if isinstance(connection_of(association), ssl.SSLSocket):
        return  # TLS cannot peek
    provider = association.dul
    read_any_pdu = provider._read_pdu_data

    def read() -> None:
        try:
            taken = _take_fragments(association)
        except (OSError, ValueError):  # the latter is select's word for a closed socket
            provider.event_queue.put(_CONNECTION_CLOSED)
            return
        if not taken:
            read_any_pdu()

    provider._read_pdu_data = read  # type: ignore[method-assign]


def _take_fragments(association: Association) -> bool:
    provider, message = association.dul, association.dimse.message
    connection = connection_of(association)
    if connection is None or message is None or message.data_set is None:
        return False
    taken = False
    while (
        provider.state_machine.current_state == _TRANSFERRING
        and provider.event_queue.empty()  # or an earlier PDU could be overtaken
        and provider.to_provider_queue.empty()  # or an abort would have to wait
        and select.select([connection], [], [], _PATIENCE_S)[0]
        and (length := middle_fragment_length(connection.recv(_HEADER.size, socket.MSG_PEEK)))
    ):
        connection.recv(_HEADER.size)
        _copy(connection, message.data_set, length)
        provider._idle_timer.restart()
        taken = True
    return taken


def middle_fragment_length(header: bytes) -> int:
    """Zero unless the PDU holds one fragment of a data set, and not its last."""
    if len(header) < _HEADER.size:
        return 0
    kind, pdu_length, item_length, control = _HEADER.unpack(header)
    if kind != _P_DATA or control or pdu_length != _ITEM_LENGTH_SIZE + item_length:
        return 0
    return max(0, item_length - _ITEM_PREFIX_SIZE)


def _copy(connection: socket.socket, target: BinaryIO, length: int) -> None:
    while length:
        if not (chunk := connection.recv(min(length, _CHUNK_SIZE))):
            raise ConnectionAbortedError
        target.write(chunk)
        length -= len(chunk)
