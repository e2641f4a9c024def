"""The listening side: C-ECHO and C-STORE from callers that the application allows."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from pydicom import Dataset
from pydicom.uid import UID
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.events import Event
from pynetdicom.pdu_primitives import A_ASSOCIATE
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import ThreadedAssociationServer

from dicom_node import status
from dicom_node.errors import DicomError, RetriableDicomError
from dicom_node.header import Header, read_header
from dicom_node.network import application_entity, connection_of, tune_connection
from dicom_node.spool import SpooledObject, SpoolingDimse, sweep
from dicom_node.streaming import stream_data_sets
from dicom_node.syntaxes import ACCEPTED

logger = logging.getLogger(__name__)

MAX_ASSOCIATIONS = 32

# Result, source and reason of an A-ASSOCIATE-RJ (PS3.8 9.3.4).
_CALLER_NOT_RECOGNISED = (1, 1, 3)
_TRY_LATER = (2, 1, 1)


@dataclass(frozen=True)
class Caller:
    ae_title: str
    address: str


@dataclass(frozen=True)
class ReceivedObject:
    path: Path  # complete and on disk; deleted after the callback unless it has been moved
    header: Header
    caller: Caller


class StorageServer(AbstractContextManager["StorageServer"]):
    """Listens from the moment it is built. Callbacks run in their association's thread.

    The sender is answered Success only after `on_object` has returned.
    """

    def __init__(
        self,
        *,
        ae_title: str,
        host: str,
        port: int,
        spool: Path,
        is_allowed: Callable[[Caller], bool],
        on_object: Callable[[ReceivedObject], None],
        timeout_s: float = 60,
    ) -> None:
        self._spool = spool
        self._is_allowed = is_allowed
        self._on_object = on_object
        self._cleaners: set[threading.Thread] = set()
        self._is_stopped = False
        spool.mkdir(parents=True, exist_ok=True)
        sweep(spool)

        self._entity = application_entity(ae_title, timeout_s)
        self._entity.require_called_aet = True
        self._entity.maximum_associations = MAX_ASSOCIATIONS
        self._entity.add_supported_context(Verification)
        for sop_class, syntaxes in ACCEPTED.items():
            self._entity.add_supported_context(sop_class, list(syntaxes))
        handlers: list[evt.EventHandlerType] = [
            (evt.EVT_CONN_OPEN, self._connected),
            (evt.EVT_REQUESTED, self._requested),
            (evt.EVT_REJECTED, _log_rejection),
            (evt.EVT_C_STORE, self._store),
        ]
        try:
            server = self._entity.start_server((host, port), block=False, evt_handlers=handlers)
        except OSError as error:
            raise DicomError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
        self._server = cast(ThreadedAssociationServer, server)
        cast(socket.socket, self._server.socket).listen(MAX_ASSOCIATIONS)  # the default is 5
        self.port: int = self._server.server_address[1]

    def stop(self) -> None:
        """Drops open associations, and waits for callbacks that are running."""
        if self._is_stopped:
            return
        self._is_stopped = True
        self._server.shutdown()
        for association in self._entity.active_associations:
            if connection := connection_of(association):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
        for cleaner in self._cleaners.copy():
            cleaner.join()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _connected(self, event: Event) -> None:
        tune_connection(event.assoc)
        event.assoc.dimse = SpoolingDimse(event.assoc, self._spool)
        stream_data_sets(event.assoc)

    def _requested(self, event: Event) -> None:
        association = event.assoc
        if refusal := self._refusal(association):
            association.acse.send_reject(*refusal)
            association.kill()
            return
        _follow_senders_preference(association)
        cleaner = threading.Thread(target=self._clean_up_after, args=[association], daemon=True)
        cleaner.start()
        self._cleaners.add(cleaner)

    def _refusal(self, association: Association) -> tuple[int, int, int] | None:
        try:
            caller = _caller(association)
            if self._is_allowed(caller):
                return None
        except Exception as error:  # pynetdicom would swallow it and accept the caller
            logger.error("Could not check a caller: %s", type(error).__name__)
            return _TRY_LATER
        logger.warning("Refused %r from %s: not a known peer", caller.ae_title, caller.address)
        return _CALLER_NOT_RECOGNISED

    def _clean_up_after(self, association: Association) -> None:
        # No single event covers every way in which an association can end.
        association.join()
        association.dul.join()
        cast(SpoolingDimse, association.dimse).discard_all()
        self._cleaners.discard(threading.current_thread())

    def _store(self, event: Event) -> int | Dataset:
        request = cast(C_STORE, event.request)
        spooled = cast(SpooledObject, request.DataSet)
        caller = _caller(event.assoc)
        try:
            path = spooled.finish()
            header = read_header(path)
            announced = request.AffectedSOPClassUID, request.AffectedSOPInstanceUID
            if (header.sop_class_uid, header.instance_uid) != announced:
                return _refuse(
                    caller, status.DATA_SET_MISMATCH, "SOP UIDs differ from the request's."
                )
            self._on_object(ReceivedObject(path, header, caller))
        except RetriableDicomError as error:
            return _refuse(caller, status.OUT_OF_RESOURCES, str(error))
        except DicomError as error:
            return _refuse(caller, status.CANNOT_UNDERSTAND, str(error))
        except OSError as error:
            return _refuse(caller, status.OUT_OF_RESOURCES, error.strerror or "Storage failed.")
        except Exception as error:  # its message may quote patient data, so only its type is told
            return _refuse(caller, status.PROCESSING_FAILURE, f"Not stored: {type(error).__name__}")
        finally:
            spooled.discard()
        return status.SUCCESS


def _caller(association: Association) -> Caller:
    request = cast(A_ASSOCIATE, association.requestor.primitive)
    address = association.requestor.address.removeprefix("::ffff:")  # IPv4 on an IPv6 socket
    return Caller(request.calling_ae_title.strip(), address)


def _follow_senders_preference(association: Association) -> None:
    """pynetdicom would choose in our order, which can make a sender transcode its original."""
    for context in association.requestor.requested_contexts:
        accepted = ACCEPTED.get(cast(UID, context.abstract_syntax), ())
        if usable := [syntax for syntax in context.transfer_syntax if syntax in accepted]:
            context.transfer_syntax = [usable[0]]


def _log_rejection(event: Event) -> None:
    answer = cast(A_ASSOCIATE, event.assoc.acceptor.primitive)
    logger.warning("Refused %r: %s", _caller(event.assoc).ae_title, answer.reason_str)


def _refuse(caller: Caller, code: int, cause: str) -> Dataset:
    logger.warning("Answered %r with status 0x%04X: %s", caller.ae_title, code, cause)
    return status.failure(code, cause)
