"""C-ECHO, and C-STORE of files."""

from collections.abc import Sequence
from pathlib import Path

from pydicom import Dataset, dcmread
from pynetdicom.association import Association
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from dicom_node.errors import DicomError, retriable_first
from dicom_node.net.associations import Context, Peer, associate, plain_contexts, request
from dicom_node.net.settings import SILENCE_S
from dicom_node.objects.header import Header, ObjectKind, read_header
from dicom_node.syntaxes import UNCOMPRESSED_SYNTAXES


def echo(peer: Peer, *, calling_ae_title: str, timeout_s: float = 30) -> None:
    contexts = plain_contexts(Verification)
    with associate(peer, calling_ae_title, contexts, timeout_s) as association:
        request(association, peer, "C-ECHO", association.send_c_echo)


def store(
    peer: Peer, paths: Sequence[Path], *, calling_ae_title: str, timeout_s: float = SILENCE_S
) -> None:
    """Returns only if the peer took every object. One refusal does not hold back the others."""
    if not paths:
        return
    headers = [read_header(path) for path in paths]
    contexts = list(dict.fromkeys(context for header in headers for context in _offers(header)))
    errors = []
    with associate(peer, calling_ae_title, contexts, timeout_s) as association:
        for path, header in zip(paths, headers, strict=True):
            try:
                _store_one(association, peer, path, header)
            except DicomError as error:
                errors.append(error)
    if errors:
        raise retriable_first(errors)


def _offers(header: Header) -> list[Context]:
    """The file's own syntax, then the uncompressed ones if it is small enough to convert."""
    fallbacks = UNCOMPRESSED_SYNTAXES if header.kind in (ObjectKind.STILL, ObjectKind.OTHER) else ()
    return [(header.sop_class_uid, syntax) for syntax in (header.transfer_syntax_uid, *fallbacks)]


def _store_one(association: Association, peer: Peer, path: Path, header: Header) -> None:
    what, syntax = header.sop_class_uid.name, header.transfer_syntax_uid
    accepted = {(cx.abstract_syntax, cx.transfer_syntax[0]) for cx in association.accepted_contexts}
    if accepted.isdisjoint(_offers(header)):
        raise DicomError(f"{peer} does not accept {what} in {syntax.name}.")
    payload = path if (header.sop_class_uid, syntax) in accepted else _uncompressed(path)
    request(association, peer, what, lambda: association.send_c_store(payload))


def _uncompressed(path: Path) -> Dataset:
    dataset = dcmread(path)
    if dataset.file_meta.TransferSyntaxUID.is_compressed:
        try:
            dataset.decompress(generate_instance_uid=False)
        except (RuntimeError, ValueError, AttributeError) as error:
            raise DicomError("The peer needs an image uncompressed, but it is corrupt.") from error
    return dataset
