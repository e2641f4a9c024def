"""Adding and removing peers, and deciding who may call."""

from collections.abc import Sequence

from django.db import transaction

from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import record, record_unless_repeated
from webapp.peers.models import Peer


@transaction.atomic
def save_peer(
    ae_title: str, host: str, port: int, allow_from: Sequence[str] = (), *, actor: str
) -> Peer:
    values = {"host": host, "port": port, "allow_from": list(allow_from), "active": True}
    peer, _ = Peer.objects.update_or_create(ae_title=ae_title, defaults=values)
    sources = ", ".join([host, *allow_from])
    record(Action.PEER_SAVED, actor, detail=f"{ae_title} at {host}:{port}, sending from {sources}")
    return peer


@transaction.atomic
def remove_peer(ae_title: str, *, actor: str) -> None:
    if not Peer.objects.filter(ae_title=ae_title, active=True).update(active=False):
        raise InputError(f"there is no peer {ae_title!r}")
    record(Action.PEER_REMOVED, actor, detail=ae_title)


def admit(ae_title: str, address: str) -> bool:
    peer = Peer.objects.filter(ae_title=ae_title).first()
    if peer and peer.may_send_from(address):
        return True
    record_unless_repeated(Action.REFUSED, ae_title, address=address)
    return False
