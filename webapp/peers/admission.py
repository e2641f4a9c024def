"""Who may call, and a note of who was refused."""

from django.db.models import F
from django.utils import timezone

from dicom_node.net.tls import comparable_name
from dicom_node.services.receiving import Caller
from webapp.audit.actions import Action
from webapp.audit.trail import record_unless_repeated
from webapp.common.text import text_digest
from webapp.peers.contact import our_title
from webapp.peers.models import Peer, RefusedCaller

Reason = RefusedCaller.Reason
CALLERS_REMEMBERED = 100


def admit(caller: Caller) -> bool:
    peer = Peer.objects.filter(ae_title=caller.ae_title, active=True).first()
    if reason := _objection(peer, caller):
        _note(caller, reason)
        return False
    if caller.called_ae_title != our_title():
        _note(caller, Reason.CALLED)  # the node itself refuses it, with the fitting reason
    return True


def identify(token: str, address: str) -> str | None:
    """The AE title of the peer that may use STOW-RS with this token, from there."""
    peer = Peer.objects.filter(token_hash=text_digest(token), active=True).first()
    if peer is None:
        detail = "No peer has its STOW-RS token."
        record_unless_repeated(Action.REFUSED, "DICOMweb", address=address, detail=detail)
    elif peer.may_send_from(address):
        return peer.ae_title
    else:
        _note(Caller(peer.ae_title, address), Reason.ADDRESS)
    return None


def _objection(peer: Peer | None, caller: Caller) -> Reason | None:
    if peer is None:
        return Reason.UNKNOWN
    if not peer.may_send_from(caller.address):
        return Reason.ADDRESS
    if not peer.tls:
        return None
    if caller.certified_names is None:
        return Reason.PLAIN
    # The hospital's authority vouches for many machines, and each could claim any AE title.
    is_its_own = comparable_name(peer.certificate_name or peer.host) in caller.certified_names
    return None if is_its_own else Reason.CERTIFICATE


def _note(caller: Caller, reason: Reason) -> None:
    ae_title, address = caller.ae_title, caller.address
    record_unless_repeated(Action.REFUSED, ae_title, address=address, detail=f"{reason.label}.")
    callers = RefusedCaller.objects
    row, is_new = callers.get_or_create(ae_title=ae_title, address=address)
    callers.filter(pk=row.pk).update(reason=reason, calls=F("calls") + 1, last_at=timezone.now())
    if is_new:
        callers.filter(
            pk__in=list(callers.values_list("pk", flat=True)[CALLERS_REMEMBERED:])
        ).delete()
