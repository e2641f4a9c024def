"""Settings that both ends of an association share."""

import socket
from functools import partial

from pynetdicom import AE, _config
from pynetdicom.association import Association

from dicom_node.errors import DicomError
from dicom_node.identity import IMPLEMENTATION_CLASS_UID, IMPLEMENTATION_VERSION_NAME

_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False
_config.STORE_SEND_CHUNKED_DATASET = True

# A PDU may be held whole in memory, so "unlimited" would let one hold an entire video.
PDU_SIZE = 1 << 20
LARGEST_PDU = 16 * PDU_SIZE  # some senders overstep the size that they were offered
SILENCE_S = 60
CONNECT_S = 10


def application_entity(ae_title: str, timeout_s: float) -> AE:
    try:
        entity = AE(ae_title)
    except ValueError as error:
        raise DicomError(f"{ae_title!r} is not a valid AE title.") from error
    entity.implementation_class_uid = IMPLEMENTATION_CLASS_UID
    entity.implementation_version_name = IMPLEMENTATION_VERSION_NAME
    entity.maximum_pdu_size = PDU_SIZE
    entity.connection_timeout = min(timeout_s, CONNECT_S)
    entity.acse_timeout = entity.dimse_timeout = entity.network_timeout = timeout_s
    return entity


def connection_of(association: Association) -> socket.socket | None:
    return association.dul.socket.socket if association.dul.socket else None


def tune_connection(association: Association, timeout_s: float | None) -> None:
    if connection := connection_of(association):
        # pynetdicom's own timeout ends a stall between PDUs, but not one inside a PDU.
        connection.settimeout(timeout_s)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def limit_pdus(association: Association) -> None:
    if connection := connection_of(association):
        association.dul.socket.recv = partial(_read, connection)  # type: ignore[method-assign,union-attr]


def check_pdu_size(size: int) -> None:
    """pynetdicom would collect whatever length a PDU claims, up to 4 GB."""
    if size > LARGEST_PDU:
        raise ConnectionAbortedError(f"A PDU of {size} bytes is over the limit.")


def _read(connection: socket.socket, size: int) -> bytearray:
    check_pdu_size(size)
    data = bytearray()
    while len(data) < size and (chunk := connection.recv(min(size - len(data), PDU_SIZE))):
        data += chunk
    return data
