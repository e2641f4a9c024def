"""The SCP: C-ECHO, C-STORE and Storage Commitment, for callers that are allowed."""

import logging
import ssl
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache, partial
from pathlib import Path
from typing import cast

from pydicom.uid import UID
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.events import Event
from pynetdicom.pdu_primitives import A_ASSOCIATE
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import AssociationServer, RequestHandler

from dicom_node.net.listener import HANDSHAKE_S, Listener, binding, plain_address
from dicom_node.net.settings import SILENCE_S, application_entity, connection_of, tune_connection
from dicom_node.net.spool import Spool
from dicom_node.net.spooling_dimse import SpoolingDimse, StoreRequest
from dicom_node.net.tls import certified_names
from dicom_node.net.upper_layer import run_in_this_thread
from dicom_node.objects.header import Header
from dicom_node.objects.similar_headers import SimilarHeaders
from dicom_node.services.commitment import PUSH_MODEL, CommitmentHandler
from dicom_node.services.receiving import Caller, ReceivedObject, take_stored
from dicom_node.syntaxes import ACCEPTED

logger = logging.getLogger(__name__)

# Result, source and reason of an A-ASSOCIATE-RJ (PS3.8 9.3.4).
CALLER_NOT_RECOGNISED = (1, 1, 3)
CALLED_NOT_RECOGNISED = (1, 1, 7)
TRY_LATER = (2, 1, 1)
LIMIT_EXCEEDED = (2, 3, 2)


class _Server(Listener, AssociationServer):
    pass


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
        spool: Spool,
        is_allowed: Callable[[Caller], bool],
        on_object: Callable[[ReceivedObject], None],
        commitment: CommitmentHandler | None = None,
        on_leave: Callable[[], None] | None = None,
        tls: ssl.SSLContext | None = None,
        timeout_s: float = SILENCE_S,
    ) -> None:
        self._ae_title, self._spool, self._commitment = ae_title, spool, commitment
        self._is_allowed, self._on_object = is_allowed, on_object
        spool.sweep()

        entity = application_entity(ae_title, timeout_s)
        entity.acse_timeout = min(timeout_s, HANDSHAKE_S)
        entity.add_supported_context(Verification)
        for sop_class, syntaxes in ACCEPTED.items():
            entity.add_supported_context(sop_class, list(syntaxes))
        if commitment:
            entity.add_supported_context(PUSH_MODEL, scu_role=True, scp_role=True)
        serve = self._serve

        class Handler(RequestHandler):
            def handle(self) -> None:
                serve(self._create_association())

        with binding(host, port):
            server = entity.make_server((host, port), server_class=_Server, request_handler=Handler)
        self._server = cast(_Server, server)
        self._server.start(tls, entity.acse_timeout, on_leave)
        self.port = self._server.port

    def stop(self) -> None:
        """Drops open associations, and waits for callbacks that are running."""
        self._server.stop()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _serve(self, association: Association) -> None:
        tune_connection(association, association.acse_timeout)
        headers = SimilarHeaders()
        caller = cache(partial(_caller, association))

        def store(request: StoreRequest) -> tuple[int, str]:
            def on_file(path: Path, header: Header) -> None:
                self._on_object(ReceivedObject(path, header, caller(), request.command.moved_for))

            receipt = take_stored(request, on_file, headers.parse)
            return receipt.code, receipt.cause

        with ExitStack() as ending:
            association.bind(evt.EVT_REQUESTED, self._requested, [ending])
            run_in_this_thread(association, SpoolingDimse(association, self._spool, store))

    def _requested(self, event: Event, ending: ExitStack) -> None:
        association = event.assoc
        try:
            caller = _caller(association)
            refusal = self._refusal(caller)
        except Exception as error:  # pynetdicom would swallow it and accept the caller
            logger.error("Could not check a caller: %s", type(error).__name__)
            refusal = TRY_LATER
        if refusal:
            association.acse.send_reject(*refusal)
            association.kill()
            return
        ending.callback(self._server.end_transfer)
        tune_connection(association, association.network_timeout)
        _follow_senders_preference(association)
        if self._commitment:
            self._commitment.bind_to(association, caller)

    def _refusal(self, caller: Caller) -> tuple[int, int, int] | None:
        if not self._is_allowed(caller):
            refusal, cause = CALLER_NOT_RECOGNISED, "not a known peer"
        elif caller.called_ae_title != self._ae_title:
            refusal, cause = CALLED_NOT_RECOGNISED, f"it called {caller.called_ae_title!r}"
        elif not self._server.begin_transfer():
            refusal, cause = LIMIT_EXCEEDED, "too many associations"
        else:
            return None
        logger.warning("Refused %r from %s: %s", caller.ae_title, caller.address, cause)
        return refusal


def _caller(association: Association) -> Caller:
    request = cast(A_ASSOCIATE, association.requestor.primitive)
    return Caller(
        request.calling_ae_title.strip(),
        plain_address(association.requestor.address),
        certified_names(connection_of(association)),
        request.called_ae_title.strip(),
    )


def _follow_senders_preference(association: Association) -> None:
    """pynetdicom would choose in our order, which can make a sender transcode its original."""
    for context in association.requestor.requested_contexts:
        accepted = ACCEPTED.get(cast(UID, context.abstract_syntax), ())
        if usable := [syntax for syntax in context.transfer_syntax if syntax in accepted]:
            context.transfer_syntax = [usable[0]]
