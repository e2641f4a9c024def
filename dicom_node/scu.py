"""The calling side: C-ECHO, and C-STORE of files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydicom import Dataset, dcmread
from pydicom.uid import UID
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.events import Event
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from dicom_node import status
from dicom_node.errors import DicomError, RetriableDicomError
from dicom_node.header import Header, Kind, read_header
from dicom_node.network import PDU_SIZE, application_entity, tune_connection
from dicom_node.pacing import PacedDimse
from dicom_node.syntaxes import UNCOMPRESSED_SYNTAXES

_REJECTED_FOR_NOW = 2

Context = tuple[UID, UID]  # SOP class and transfer syntax


@dataclass(frozen=True)
class Peer:
    ae_title: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.ae_title} at {self.host}:{self.port}"


def echo(peer: Peer, *, calling_ae_title: str, timeout_s: float = 30) -> None:
    contexts = [(Verification, syntax) for syntax in UNCOMPRESSED_SYNTAXES]
    with _associate(peer, calling_ae_title, contexts, timeout_s) as association:
        _request(association, peer, "C-ECHO", association.send_c_echo)


def store(
    peer: Peer, paths: Sequence[Path], *, calling_ae_title: str, timeout_s: float = 60
) -> None:
    """Returns only if the peer took every object. One refusal does not hold back the others."""
    if not paths:
        return
    headers = [read_header(path) for path in paths]
    contexts = list(dict.fromkeys(context for header in headers for context in _offers(header)))
    errors = []
    with _associate(peer, calling_ae_title, contexts, timeout_s) as association:
        for path, header in zip(paths, headers, strict=True):
            try:
                _store_one(association, peer, path, header)
            except DicomError as error:
                errors.append(error)
    if errors:
        # While another try could still deliver something, the failure is not final.
        raise next((each for each in errors if isinstance(each, RetriableDicomError)), errors[0])


def _offers(header: Header) -> list[Context]:
    """The file's own syntax, then the uncompressed ones if it is small enough to convert."""
    fallbacks = UNCOMPRESSED_SYNTAXES if header.kind in (Kind.STILL, Kind.OTHER) else ()
    return [(header.sop_class_uid, syntax) for syntax in (header.transfer_syntax_uid, *fallbacks)]


def _store_one(association: Association, peer: Peer, path: Path, header: Header) -> None:
    what, syntax = header.sop_class_uid.name, header.transfer_syntax_uid
    accepted = {(cx.abstract_syntax, cx.transfer_syntax[0]) for cx in association.accepted_contexts}
    if accepted.isdisjoint(_offers(header)):
        raise DicomError(f"{peer} does not accept {what} in {syntax.name}.")
    payload = path if (header.sop_class_uid, syntax) in accepted else _uncompressed(path)
    _request(association, peer, what, lambda: association.send_c_store(payload))


def _uncompressed(path: Path) -> Dataset:
    dataset = dcmread(path)
    if dataset.file_meta.TransferSyntaxUID.is_compressed:
        try:
            dataset.decompress(generate_instance_uid=False)
        except (RuntimeError, ValueError, AttributeError) as error:
            raise DicomError("The peer needs an image uncompressed, but it is corrupt.") from error
    return dataset


def _request(association: Association, peer: Peer, what: str, send: Callable[[], Dataset]) -> None:
    try:
        response = send()
    except RuntimeError as error:
        raise RetriableDicomError(f"{peer} closed the association.") from error
    if "Status" not in response:
        association.abort()  # or the next request could wait out its timeout on a dead line
        raise RetriableDicomError(f"{peer} did not answer {what}.")
    if not status.is_stored(response.Status):
        kind = RetriableDicomError if status.is_transient(response.Status) else DicomError
        raise kind(f"{peer} refused {what} with status 0x{response.Status:04X}.")


@contextmanager
def _associate(
    peer: Peer, calling_ae_title: str, contexts: Sequence[Context], timeout_s: float
) -> Iterator[Association]:
    entity = application_entity(calling_ae_title, timeout_s)
    rejections: list[A_ASSOCIATE_RJ] = []

    def note_rejection(event: Event) -> None:
        # `is_rejected` misses a rejection when the peer closes the connection right after it.
        if isinstance(event.pdu, A_ASSOCIATE_RJ):
            rejections.append(event.pdu)

    try:
        for sop_class, syntax in contexts:
            entity.add_requested_context(sop_class, syntax)
        association = entity.associate(
            peer.host,
            peer.port,
            ae_title=peer.ae_title,
            max_pdu=PDU_SIZE,
            evt_handlers=[(evt.EVT_CONN_OPEN, _connected), (evt.EVT_PDU_RECV, note_rejection)],
        )
    except OSError as error:
        raise RetriableDicomError(f"{peer} cannot be reached: {error.strerror}.") from error
    except ValueError as error:
        raise DicomError(f"{peer} cannot be called: {error}") from error
    if rejections:
        kind = RetriableDicomError if rejections[0].result == _REJECTED_FOR_NOW else DicomError
        raise kind(f"{peer} rejected the association: {rejections[0].reason_str}.")
    if association.rejected_contexts and not association.accepted_contexts:
        raise DicomError(f"{peer} accepts none of the offered SOP classes and transfer syntaxes.")
    if not association.is_established:
        raise RetriableDicomError(f"{peer} cannot be reached or does not answer.")
    try:
        yield association
    except DicomError:
        association.release()
        raise
    except BaseException:  # a message may be half sent
        association.abort()
        raise
    association.release()


def _connected(event: Event) -> None:
    tune_connection(event.assoc)
    event.assoc.dimse = PacedDimse(event.assoc)
