"""Adding, changing, testing and removing destinations. The trail files them with the peers."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.ehr.sending import probe
from webapp.peers.models import Destination
from webapp.peers.sealing import seal
from webapp.studies.delivery import retry_waiting

SETTINGS = [
    *("name", "protocol", "unsigned", "issuer", "certificate_name"),
    *("host", "port", "tls", "accession_field"),
    *("sending_facility", "receiving_application", "receiving_facility"),
    *("url", "patient_system", "username", "token_url"),
]


def find_destination(name: str) -> Destination | None:
    return Destination.objects.filter(name=name, active=True).first()


def destination_named(name: str) -> Destination:
    if destination := find_destination(name):
        return destination
    raise InputError(f"there is no destination {name!r}")


def settings_of(destination: Destination) -> dict[str, Any]:
    """Fit to print and to audit: it holds no secret."""
    values = {name: getattr(destination, name) for name in SETTINGS}
    return values | {"has_secret": bool(destination.secret)}


@transaction.atomic
def save_destination(
    name: str, *, actor: str, address: str = "", secret: str | None = None, **values: Any
) -> Destination:
    """Settings that are not given stay as they were."""
    before = find_destination(name)
    values |= {"active": True, "tested_at": None, "test_error": ""}
    if secret is not None:
        values["secret"] = seal(secret)
    destination, _ = Destination.objects.update_or_create(name=name, defaults=values)
    detail = f"The hospital record {name}, at {destination.address}."
    if before and before.secret != destination.secret:
        detail += " Its secret changed."
    old, new = settings_of(before) if before else None, settings_of(destination)
    record(Action.PEER_SAVED, actor, address=address, detail=detail, old=old, new=new)
    retry_waiting(destination)
    return destination


@transaction.atomic
def remove_destination(destination: Destination, *, actor: str, address: str = "") -> None:
    detail, old = f"The hospital record {destination}.", settings_of(destination)
    record(Action.PEER_REMOVED, actor, address=address, detail=detail, old=old)
    Destination.objects.filter(pk=destination.pk).update(active=False, secret="")
    retry_waiting(destination)  # so that they fail now, in plain sight


def probe_and_record(destination: Destination, *, actor: str, address: str = "") -> str:
    fault = probe(destination)
    Destination.objects.filter(pk=destination.pk).update(test_error=fault, tested_at=timezone.now())
    record(Action.PEER_TESTED, actor, address=address, detail=fault or f"{destination} answers.")
    return fault
