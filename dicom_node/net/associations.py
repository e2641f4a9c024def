"""Opening an association with a peer, and telling its failures apart."""

import socket
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast

from pydicom import Dataset
from pydicom.uid import UID
from pynetdicom import build_role, evt
from pynetdicom.association import Association
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.events import Event
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.transport import AssociationSocket

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError, UnreachableError
from dicom_node.net import status
from dicom_node.net.flow_control import FlowControlledDimse
from dicom_node.net.reactor import pause_reliably
from dicom_node.net.settings import (
    PDU_SIZE,
    SILENCE_S,
    application_entity,
    limit_pdus,
    tune_connection,
)
from dicom_node.net.tls import cause_of
from dicom_node.syntaxes import UNCOMPRESSED_SYNTAXES

_REJECTED_FOR_NOW = 2

Context = tuple[UID, UID]  # SOP class and transfer syntax


@dataclass(frozen=True)
class Peer:
    ae_title: str
    host: str
    port: int
    tls: ssl.SSLContext | None = None
    certificate_name: str = ""  # what its certificate calls it, if not `host`

    def __str__(self) -> str:
        return f"{self.ae_title} at {self.host}:{self.port}"


def plain_contexts(sop_class: UID) -> list[Context]:
    return [(sop_class, syntax) for syntax in UNCOMPRESSED_SYNTAXES]


@contextmanager
def associate(
    peer: Peer,
    calling_ae_title: str,
    contexts: Sequence[Context],
    timeout_s: float = SILENCE_S,
    *,
    provided: Sequence[UID] = (),
    dimse: Callable[[Association], DIMSEServiceProvider] = FlowControlledDimse,
) -> Iterator[Association]:
    """`provided` are the SOP classes for which we call as the SCP."""
    entity = application_entity(calling_ae_title, timeout_s)
    negotiation = _Negotiation(peer, dimse)
    try:
        for sop_class, syntax in contexts:
            entity.add_requested_context(sop_class, syntax)
        association = entity.associate(
            peer.host,
            peer.port,
            ae_title=peer.ae_title,
            max_pdu=PDU_SIZE,
            ext_neg=[build_role(sop_class, scp_role=True) for sop_class in provided],
            evt_handlers=[
                (evt.EVT_CONN_OPEN, negotiation.connected),
                (evt.EVT_PDU_RECV, negotiation.pdu_received),
            ],
        )
    except OSError as error:
        raise UnreachableError(f"{peer} cannot be reached: {cause_of(error)}.") from error
    except ValueError as error:
        raise DicomError(f"{peer} cannot be called: {error}") from error
    negotiation.check(association)
    try:
        yield association
    except DicomError:
        association.release()
        raise
    except BaseException:  # a message may be half sent
        association.abort()
        raise
    association.release()


def request(association: Association, peer: Peer, what: str, send: Callable[[], Dataset]) -> None:
    try:
        response = send()
    except RuntimeError as error:
        raise RetriableDicomError(f"{peer} closed the association.") from error
    if not status.is_stored(code := status_in(response, association, peer, what)):
        raise refusal(peer, what, code)


def status_in(response: Dataset, association: Association, peer: Peer, what: str) -> int:
    if "Status" not in response:
        association.abort()  # or the next request could wait out its timeout on a dead line
        raise RetriableDicomError(f"{peer} did not answer {what}.")
    return int(response.Status)


def refusal(peer: object, what: str, code: int) -> DicomError:
    kind = RetriableDicomError if status.is_transient(code) else DicomError
    return kind(f"{peer} refused {what} with status 0x{code:04X}.")


@dataclass
class _Negotiation:
    """Notes what pynetdicom would only log, or miss."""

    peer: Peer
    dimse: Callable[[Association], DIMSEServiceProvider]
    is_connected: bool = False
    errors: list[DicomError] = field(default_factory=list)

    def connected(self, event: Event) -> None:
        self.is_connected = True
        if self.peer.tls:
            self._tls_handshake(self.peer.tls, cast(AssociationSocket, event.assoc.dul.socket))
        if not self.errors:
            tune_connection(event.assoc, event.assoc.network_timeout)
            limit_pdus(event.assoc)
            pause_reliably(event.assoc)
            event.assoc.dimse = self.dimse(event.assoc)

    def pdu_received(self, event: Event) -> None:
        # `is_rejected` misses a rejection when the peer closes the connection right after it.
        if isinstance(event.pdu, A_ASSOCIATE_RJ):
            kind = UnreachableError if event.pdu.result == _REJECTED_FOR_NOW else PeerRefusalError
            cause = event.pdu.reason_str
            self.errors.append(kind(f"{self.peer} rejected the association: {cause}."))

    def check(self, association: Association) -> None:
        peer = self.peer
        if self.errors:
            raise self.errors[0]
        if association.rejected_contexts and not association.accepted_contexts:
            offered = (
                cast(UID, each.abstract_syntax).name for each in association.rejected_contexts
            )
            raise PeerRefusalError(f"{peer} does not accept {', '.join(dict.fromkeys(offered))}.")
        if not self.is_connected:
            raise UnreachableError(f"{peer} cannot be reached.")
        if not association.is_established:
            hint = "It may not trust our certificate." if peer.tls else "It may expect TLS."
            raise UnreachableError(f"{peer} does not answer. {hint}")

    def _tls_handshake(self, tls: ssl.SSLContext, transport: AssociationSocket) -> None:
        plain = cast(socket.socket, transport.socket)
        plain.settimeout(transport.assoc.connection_timeout)
        name = self.peer.certificate_name or self.peer.host
        try:
            transport.socket = tls.wrap_socket(plain, server_hostname=name.removesuffix("."))
        except (OSError, ValueError) as error:
            self.errors.append(UnreachableError(f"{self.peer}: {cause_of(error)}."))
        finally:
            plain.close()  # whatever happened, nothing goes out in the clear
