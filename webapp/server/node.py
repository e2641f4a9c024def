"""The DICOM node, joined to the database."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

from django import db
from django.conf import settings

from dicom_node.errors import DicomError, RefusedObjectError, RetriableDicomError
from dicom_node.net import status
from dicom_node.services.commitment import CommitmentHandler, CommitmentReport, Reference
from dicom_node.services.receiving import Caller, ReceivedObject
from dicom_node.services.scp import StorageServer
from dicom_node.web.stow import StowServer
from webapp.archives.commitment import note_request
from webapp.common.outages import outage
from webapp.config.environment import SettingError
from webapp.jobs.threads import start_repeating
from webapp.peers.admission import admit, identify
from webapp.peers.models import Peer
from webapp.peers.variables import credentials, spool
from webapp.pulls.arrivals import receive_from_peer
from webapp.server.service import Service
from webapp.studies.delivery import receive_commitment
from webapp.studies.intake.senders import TICK_S, quiet_period, senders

logger = logging.getLogger(__name__)


class Node(Service):
    def __init__(self) -> None:
        variables = settings.ENVIRONMENT
        quiet_period(1)  # a bad value stops the node now, and refuses no object later
        with ExitStack() as servers:
            if variables.dicom_port != variables.dicom_tls_port:
                with _naming("CLEARLUMEN_DICOM_PORT"):
                    servers.enter_context(_dicom_server(variables.dicom_port))
            if variables.dicom_tls_port:
                with _naming("CLEARLUMEN_DICOM_TLS_*"):
                    tls = credentials().server_context(ask_for_certificate=True)
                    servers.enter_context(_dicom_server(variables.dicom_tls_port, tls))
            if variables.dicomweb_port:
                with _naming("CLEARLUMEN_DICOMWEB_PORT"):
                    servers.enter_context(_stow_server(variables.dicomweb_port))
            self._servers = servers.pop_all()

    def run(self, up: Event) -> None:
        start_repeating(senders.tick, TICK_S)
        up.set()
        Event().wait()  # the servers have their own threads

    def stop(self) -> None:
        self._servers.close()


def _dicom_server(port: int, tls: ssl.SSLContext | None = None) -> StorageServer:
    return StorageServer(
        ae_title=settings.ENVIRONMENT.ae_title,
        host=settings.ENVIRONMENT.bind,
        port=port,
        spool=spool(),
        is_allowed=_admit,
        on_object=_on_object,
        commitment=CommitmentHandler(_on_commitment_request, _on_commitment_report),
        on_leave=_on_leave,
        tls=tls,
    )


def _stow_server(port: int) -> StowServer:
    ours = credentials()
    if not ours.certificate:
        logger.warning("STOW-RS is plain HTTP, since CLEARLUMEN_DICOM_TLS_CERTIFICATE is not set")
    return StowServer(
        host=settings.ENVIRONMENT.bind,
        port=port,
        spool=spool(),
        identify=_identify,
        on_object=_on_object,
        on_leave=_on_leave,
        tls=ours.server_context(ask_for_certificate=False) if ours.certificate else None,
    )


@contextmanager
def _naming(variable: str) -> Iterator[None]:
    try:
        yield
    except DicomError as error:
        raise SettingError(f"{error} See CLEARLUMEN_BIND and {variable}.") from error


@contextmanager
def _naming_outages() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        db.connection.close()  # the sender's next object gets a new one
        if cause := outage(error):
            raise RetriableDicomError(cause) from error
        raise


@_naming_outages()
def _admit(caller: Caller) -> bool:
    senders.connected(caller.ae_title)
    return admit(caller)


@_naming_outages()
def _identify(token: str, address: str) -> str | None:
    if ae_title := identify(token, address):
        senders.connected(ae_title)
    return ae_title


def _on_leave() -> None:
    senders.left()
    db.connections.close_all()


@_naming_outages()
def _on_object(received: ReceivedObject) -> None:
    study = receive_from_peer(received, _peer(received.caller))
    senders.received(received.caller.ae_title, study)


@_naming_outages()
def _on_commitment_request(caller: Caller, uid: str, references: list[Reference]) -> None:
    note_request(_peer(caller), uid, references)


def _on_commitment_report(caller: Caller, uid: str, verdicts: CommitmentReport) -> None:
    receive_commitment(caller.ae_title, uid, verdicts)


def _peer(caller: Caller) -> Peer:
    """An association may stay open for days, and so outlast its peer."""
    with db.connection.cursor() as cursor:  # asked for every image, so without the ORM's overhead
        query = "SELECT id, ae_title FROM peers_peer WHERE ae_title = %s AND active"
        cursor.execute(query, [caller.ae_title])
        if row := cursor.fetchone():
            return Peer.from_db(db.DEFAULT_DB_ALIAS, ["id", "ae_title"], row)
    raise RefusedObjectError("The peer has been removed.", status.NOT_AUTHORISED)
