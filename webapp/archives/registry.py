"""Adding, changing and removing peers."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction

from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.common.text import text_digest
from webapp.peers.models import Peer, RefusedCaller
from webapp.peers.sealing import seal
from webapp.studies.delivery import retry_waiting

SETTINGS = [
    "host",
    "port",
    "allow_from",
    "tls",
    "certificate_name",
    "url",
    "username",
    "results",
    "unsigned",
    "kinds",
    "deliver_by",
    "commitment",
    "pull_by",
]


def peer_named(ae_title: str) -> Peer:
    if peer := Peer.objects.filter(ae_title=ae_title, active=True).first():
        return peer
    raise InputError(f"there is no peer {ae_title!r}")


def settings_of(peer: Peer) -> dict[str, Any]:
    """Fit to print and to audit: it holds no secret."""
    forward_to = peer.forward_to.filter(active=True) if peer.pk else []
    return {
        "ae_title": peer.ae_title,
        **{name: getattr(peer, name) for name in SETTINGS},
        "forward_to": [each.ae_title for each in forward_to],
        "has_secret": bool(peer.secret),
        "has_token": bool(peer.token_hash),
    }


@transaction.atomic
def save_peer(
    ae_title: str,
    host: str,
    port: int | None,
    allow_from: Sequence[str] = (),
    *,
    actor: str,
    address: str = "",
    forward_to: Iterable[Peer] | None = None,
    secret: str | None = None,
    **more: Any,
) -> Peer:
    """Settings that are not given stay as they were."""
    before = Peer.objects.filter(ae_title=ae_title, active=True).first()
    old = settings_of(before) if before else None
    values = {"host": host, "port": port, "allow_from": list(allow_from), **more}
    values |= {"active": True, "tested_at": None, "test_error": ""}
    if secret is not None:
        values["secret"] = seal(secret)
    peer, _ = Peer.objects.update_or_create(ae_title=ae_title, defaults=values)
    if forward_to is not None:
        peer.forward_to.set(forward_to)
    detail = f"{ae_title}, sending from {', '.join([host, *allow_from])}"
    if before and before.secret != peer.secret:
        detail += ". Its DICOMweb secret changed."
    record(Action.PEER_SAVED, actor, address=address, detail=detail, old=old, new=settings_of(peer))
    RefusedCaller.objects.filter(ae_title=ae_title, address__in=[host, *allow_from]).delete()
    retry_waiting(peer)
    return peer


@transaction.atomic
def remove_peer(ae_title: str, *, actor: str, address: str = "") -> None:
    peer = peer_named(ae_title)
    record(Action.PEER_REMOVED, actor, address=address, detail=ae_title, old=settings_of(peer))
    Peer.objects.filter(pk=peer.pk).update(active=False, secret="", token_hash="")
    peer.forwarded_by.clear()
    retry_waiting(peer)  # so that they fail now, in plain sight


def allow_caller(caller: RefusedCaller, *, actor: str, address: str = "") -> Peer:
    """A new peer has no port yet: a call does not tell where the caller listens."""
    if not caller.can_be_allowed:
        raise InputError(f"{caller} cannot be allowed from here: {caller.get_reason_display()}")
    by: dict[str, Any] = {"actor": actor, "address": address}
    if peer := Peer.objects.filter(ae_title=caller.ae_title, active=True).first():
        sources = [*peer.allow_from, caller.address]
        return save_peer(peer.ae_title, peer.host, peer.port, sources, **by)
    fresh: dict[str, Any] = {name: getattr(Peer(host=caller.address), name) for name in SETTINGS}
    return save_peer(caller.ae_title, forward_to=[], **fresh, **by)


@transaction.atomic
def set_token(peer: Peer, *, revoke: bool = False, actor: str, address: str = "") -> str:
    """For STOW-RS. Only its hash is kept, and any earlier token stops working."""
    token = "" if revoke else secrets.token_urlsafe(32)
    peer.token_hash = token and text_digest(token)
    peer.save(update_fields=["token_hash"])
    detail = f"{peer}: its STOW-RS token was {'revoked' if revoke else 'issued'}."
    record(Action.PEER_SAVED, actor, address=address, detail=detail)
    return token
