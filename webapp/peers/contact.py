"""How to reach a peer, from its settings."""

from collections.abc import Sequence
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from dicom_node.errors import DicomError, UnreachableError
from dicom_node.net import associations
from dicom_node.net.spool import Spool
from dicom_node.services import scu
from dicom_node.services.archive import Archive
from dicom_node.services.query import GetArchive, MoveArchive
from dicom_node.web import archive as web
from dicom_node.web.client import WebService
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.config.environment import SettingError
from webapp.peers.models import Peer
from webapp.peers.options import DeliverBy, PullBy
from webapp.peers.sealing import secret_of
from webapp.peers.variables import credentials


def our_title() -> str:
    return settings.ENVIRONMENT.ae_title


def dicom_address(peer: Peer) -> associations.Peer:
    if peer.port is None:
        raise UnreachableError(f"{peer} has no DICOM port in its settings.")
    tls = credentials().client_context() if peer.tls else None
    return associations.Peer(peer.ae_title, peer.host, peer.port, tls, peer.certificate_name)


def web_service(peer: Peer) -> WebService:
    tls = credentials().client_context() if peer.url.startswith("https:") else None
    return WebService(peer.url, peer.username, secret_of(peer), tls, peer.certificate_name)


def send(peer: Peer, paths: Sequence[Path]) -> None:
    if peer.deliver_by == DeliverBy.STOW:
        web.store(web_service(peer), paths)
    else:
        scu.store(dicom_address(peer), paths, calling_ae_title=our_title())


def archive_of(peer: Peer, spool: Spool) -> Archive:
    if peer.pull_by == PullBy.WADO:
        return web.WebArchive(web_service(peer), spool)
    if peer.pull_by == PullBy.GET:
        return GetArchive(dicom_address(peer), our_title(), spool)
    return MoveArchive(dicom_address(peer), our_title())


def probe(peer: Peer, timeout_s: float = 10) -> str:
    """By C-ECHO if it has a port, and by QIDO-RS if it has a URL. Returns the fault, if any."""
    try:
        if peer.port or not peer.url:
            scu.echo(dicom_address(peer), calling_ae_title=our_title(), timeout_s=timeout_s)
        if peer.url:
            web.check(web_service(peer), timeout_s)
    except (DicomError, SettingError) as error:
        return str(error)
    return ""


def probe_and_record(peer: Peer, *, actor: str, address: str = "") -> str:
    peer.test_error, peer.tested_at = probe(peer), timezone.now()
    peer.save(update_fields=["test_error", "tested_at"])
    record(Action.PEER_TESTED, actor, address=address, detail=peer.test_error or f"{peer} answers.")
    return peer.test_error
