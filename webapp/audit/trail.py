"""The one way into the audit trail."""

import json
import math
import re
import threading
from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from typing import Any, Protocol, TypedDict

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from webapp.audit import chain, heads
from webapp.audit.actions import Action
from webapp.audit.heads import SYSTEM as SYSTEM
from webapp.audit.models import Event
from webapp.common.outages import surviving_outages

REPEAT_WINDOW = timedelta(minutes=1)
LONGEST_NAME = 256  # two of them fit in a row of a PostgreSQL index
ROUNDS_AFTER_COMMIT = 3  # the worker links the rest of a large import
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_thread = threading.local()

Values = dict[str, Any] | None


class AuditedStudy(Protocol):
    """What an entry copies from the study that it is about."""

    pk: Any
    uid: Any
    patient_id: Any
    patient_id_issuer: Any
    patient_name: Any


class Author(TypedDict):
    actor: str
    address: str


def record(
    action: Action,
    actor: str,
    study: AuditedStudy | None = None,
    *,
    address: str = "",
    detail: str = "",
    old: Values = None,
    new: Values = None,
    shown: Iterable[int] = (),
) -> None:
    """`shown` holds the IDs of the studies whose patients a list or an export named."""
    _write([_entry(action, actor, study, address, detail, old, new)], shown)


def record_edits(
    request: HttpRequest, detail: str, edits: Iterable[tuple[AuditedStudy, Values, Values]]
) -> None:
    """Many studies, each with its old and new values, in a few statements."""
    actor, address = request.user.get_username(), address_of(request)
    edited = partial(_entry, Action.EDITED, actor)
    _write([edited(study, address, detail, old, new) for study, old, new in edits])


def record_request(
    request: HttpRequest, action: Action, study: AuditedStudy | None = None, **more: Any
) -> None:
    record(action, request.user.get_username(), study, address=address_of(request), **more)


def record_unless_repeated(
    action: Action, actor: str, study: AuditedStudy | None = None, *, address: str, detail: str = ""
) -> None:
    """For what a machine may repeat many times a minute."""
    recent = Event.objects.filter(action=action, at__gte=timezone.now() - REPEAT_WINDOW)
    same = {"actor": _as_name(actor), "address": _as_name(address), "detail": _storable(detail)}
    if not recent.filter(study=study.pk if study else None, **same).exists():
        record(action, actor, study, address=address, detail=detail)


def address_of(request: HttpRequest | None) -> str:
    return request.META.get("REMOTE_ADDR", "") if request else ""


def asked_by(request: HttpRequest) -> Author:
    return {"actor": request.user.get_username(), "address": address_of(request)}


def settle(store: heads.HeadStore, rounds: int = 10_000) -> None:
    """Link what has been committed, and move a head up to it. Not inside a transaction."""
    checked = store.check()
    for _ in range(rounds):
        if not chain.waiting().exists() or not chain.link_some():
            break
    # A note of a loss could be removed unseen while it waits, so until then the old head stays.
    if not chain.waiting().filter(action=Action.TRAIL_CUT).exists():
        store.advance(checked)


def settle_everywhere() -> None:
    for store in heads.stores():
        settle(store)


def _entry(
    action: Action,
    actor: str,
    study: AuditedStudy | None,
    address: str,
    detail: str,
    old: Values,
    new: Values,
) -> Event:
    event = Event(
        action=action,
        actor=_as_name(actor),
        address=_as_name(address),
        detail=_storable(str(detail)),
        old=_as_stored(old),
        new=_as_stored(new),
    )
    if study:
        event.study_id, event.study_uid = study.pk, _as_name(study.uid)
        for field in ("patient_id", "patient_id_issuer", "patient_name"):
            setattr(event, field, _as_name(getattr(study, field)))
    return event


def _write(events: list[Event], shown: Iterable[int] = ()) -> None:
    chain.append(*events, shown=shown)
    _thread.has_recorded = True
    transaction.on_commit(_after_commit, robust=True)


@surviving_outages()
def _after_commit() -> None:
    if _thread.has_recorded:  # once, however many entries the transaction made
        _thread.has_recorded = False
        settle(heads.home(), ROUNDS_AFTER_COMMIT)


def _as_name(text: str) -> str:
    return _storable(str(text)[:LONGEST_NAME])


def _as_stored(values: Values) -> Values:
    return values and _storable(json.loads(json.dumps(values, cls=DjangoJSONEncoder)))


def _storable(value: Any) -> Any:
    """In the form that both databases give back unchanged, as its seal needs."""
    match value:
        case str():
            return _UNSTORABLE.sub("\ufffd", value)
        case float() if not math.isfinite(value):
            return str(value)
        case float() if value.is_integer():
            return int(value)
        case list():
            return [_storable(each) for each in value]
        case dict():
            return {_storable(name): _storable(each) for name, each in value.items()}
    return value
