"""How a spooled object reaches the application, and the status that its sender is told."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from dicom_node.errors import DicomError, RefusedObjectError, RetriableDicomError
from dicom_node.net import status
from dicom_node.net.spool import SpooledObject
from dicom_node.net.spooling_dimse import StoreRequest
from dicom_node.objects.header import Header, Parse, parse_header, read_header
from dicom_node.syntaxes import ACCEPTED

logger = logging.getLogger(__name__)

# The file is complete and on disk. It is deleted after the call, unless it has been moved.
OnFile = Callable[[Path, Header], None]


@dataclass(frozen=True)
class Caller:
    ae_title: str
    address: str
    certified_names: frozenset[str] | None = None  # None: it did not call over TLS
    called_ae_title: str = field(default="", compare=False)


@dataclass(frozen=True)
class ReceivedObject:
    path: Path
    header: Header
    caller: Caller
    moved_for: str = ""  # the AE title whose C-MOVE it answers, if the sender says so


@dataclass(frozen=True)
class Receipt:
    code: int = status.SUCCESS
    cause: str = ""
    sop_class_uid: str = ""  # both are empty if the header could not be read
    instance_uid: str = ""

    def as_error(self) -> DicomError:
        kind = RetriableDicomError if status.is_transient(self.code) else DicomError
        return kind(f"An object was not stored here: {self.cause}")


def take(
    spooled: SpooledObject, on_file: OnFile, *, sender: str, parse: Parse = parse_header
) -> Receipt:
    """Success only once `on_file` has returned."""
    uids: tuple[str, ...] = ()
    try:
        path = spooled.finish()
        header = read_header(path, parse)
        uids = header.sop_class_uid, header.instance_uid
        _check_accepted(header)
        on_file(path, header)
    except Exception as error:
        code, cause = status_for(error)
        logger.warning("Answered %r with status 0x%04X: %s", sender, code, cause)
        return Receipt(code, cause, *uids)
    finally:
        spooled.discard()
    return Receipt(status.SUCCESS, "", *uids)


def take_stored(request: StoreRequest, on_file: OnFile, parse: Parse) -> Receipt:
    """Hand over the object of a C-STORE request."""

    def if_announced(path: Path, header: Header) -> None:
        announced = request.command.sop_class_uid, request.command.instance_uid
        if (header.sop_class_uid, header.instance_uid) != announced:
            cause = "SOP UIDs differ from the request's."
            raise RefusedObjectError(cause, status.DATA_SET_MISMATCH)
        on_file(path, header)

    return take(request.spooled, if_announced, sender=request.sender, parse=parse)


def status_for(error: Exception) -> tuple[int, str]:
    match error:
        case RefusedObjectError():
            return error.code or status.CANNOT_UNDERSTAND, str(error)
        case RetriableDicomError():
            return status.OUT_OF_RESOURCES, str(error)
        case DicomError():
            return status.CANNOT_UNDERSTAND, str(error)
        case OSError():
            return status.OUT_OF_RESOURCES, error.strerror or "Storage failed."
    # Its message may quote patient data, so only its type is told.
    return status.PROCESSING_FAILURE, f"Not stored: {type(error).__name__}"


def _check_accepted(header: Header) -> None:
    """An association settles this beforehand, but DICOMweb has no negotiation."""
    if header.sop_class_uid not in ACCEPTED:
        cause = f"{header.sop_class_uid.name} is not accepted."
        raise RefusedObjectError(cause, status.CLASS_NOT_SUPPORTED)
    if header.transfer_syntax_uid not in ACCEPTED[header.sop_class_uid]:
        cause = f"{header.transfer_syntax_uid.name} is not accepted."
        raise RefusedObjectError(cause, status.SYNTAX_NOT_SUPPORTED)
