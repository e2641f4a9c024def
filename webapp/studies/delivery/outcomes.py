"""How an attempt to deliver ends, and what that makes of the study."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.jobs.base import pause_after
from webapp.jobs.celery import Queue, wake
from webapp.peers.models import Peer
from webapp.studies.lifecycle import update_state
from webapp.studies.models import Delivery, Study

logger = logging.getLogger(__name__)

Outcome = Delivery.Outcome
ATTEMPTS_WHILE_AWAY = 1000  # about a week, at the longest pause
REFUSALS_ALLOWED = 7  # about five minutes: time enough to finish setting up the archive


@transaction.atomic
def finish(delivery: Delivery, *, is_committed: bool = False) -> None:
    study, peer = lock_study(delivery), delivery.peer
    if not delivery.release(outcome=Outcome.DELIVERED, error=""):
        return
    how = ", which has committed to keep them" if is_committed else ""
    if delivery.withdrawal_id:
        detail = f"The withdrawal of its result, to {peer}."
    else:
        what = f" of signed version {delivery.report.version}" if delivery.report else ""
        detail = f"{len(delivery.references)} objects{what} to {peer}{how}."
        Study.objects.filter(pk=study.pk, delivered_at=None).update(delivered_at=timezone.now())
    record(Action.DELIVERED, SYSTEM, study, detail=detail)
    logger.info("Delivered the result of %s to %s", study, peer)
    update_state(study)


@transaction.atomic
def postpone(
    delivery: Delivery, cause: str, attempts_allowed: int = ATTEMPTS_WHILE_AWAY, **changes: Any
) -> None:
    study, changes = lock_study(delivery), {"peer_was_away": False} | changes
    error = f"Cannot deliver to {delivery.peer}: {cause}"
    if not _is_still_owed(delivery):
        delivery.release()
    elif delivery.attempts >= attempts_allowed:
        if delivery.release(outcome=Outcome.FAILED, error=error, **changes):
            record(Action.FAILED, SYSTEM, study, detail=error)
    else:
        released = delivery.release(again_in=pause_after(delivery.attempts), error=error, **changes)
        if released and error != delivery.error:  # a long outage makes one entry, not a thousand
            record(Action.DELAYED, SYSTEM, study, detail=error)
    logger.warning("%s (%s, attempt %d)", error, study, delivery.attempts)
    update_state(study)


def refused(delivery: Delivery, cause: str, **changes: Any) -> None:
    refusals = delivery.refusals + 1
    allowed = ATTEMPTS_WHILE_AWAY if refusals < REFUSALS_ALLOWED else 0
    postpone(delivery, cause, allowed, refusals=refusals, **changes)


@transaction.atomic
def hand_back(delivery: Delivery, again_in: timedelta = timedelta(), **changes: Any) -> None:
    study = lock_study(delivery)
    if _is_still_owed(delivery):
        delivery.release(again_in=again_in, **changes)
    else:
        delivery.release()
    update_state(study)


def peer_is_away(delivery: Delivery, cause: str) -> None:
    """One delivery finds out when the peer is back. The others wait behind it, once tried."""
    postpone(delivery, cause, peer_was_away=True)
    until = timezone.now() + pause_after(delivery.attempts) + timedelta(seconds=1)
    others = delivery.peer.deliveries.exclude(pk=delivery.pk)
    others.filter(due_at__lt=until, peer_was_away=True, claimed_by=None).update(due_at=until)


def peer_is_back(peer: Peer) -> None:
    """What it did not take for another reason keeps its own pace."""
    now = timezone.now()
    peer.deliveries.filter(due_at__gt=now, peer_was_away=True).update(due_at=now)


def hasten_deliveries(peer: Peer) -> None:
    """Its address may just have been mended, so cut the waiting short."""
    now = timezone.now()
    waiting = peer.deliveries.filter(due_at__gt=now).update(due_at=now)
    if waiting + peer.commitment_requests.filter(due_at__gt=now).update(due_at=now):
        wake(Queue.DELIVERY)


def lock_study(delivery: Delivery) -> Study:
    return Study.objects.select_for_update().get(pk=delivery.result.study_id)


def _is_still_owed(delivery: Delivery) -> bool:
    return Delivery.objects.filter(pk=delivery.pk, outcome=Outcome.PENDING).exists()
