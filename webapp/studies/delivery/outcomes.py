"""How an attempt to deliver ends, and what that makes of the study."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.jobs.celery import Queue, wake
from webapp.jobs.retries import ATTEMPTS_WHILE_AWAY, RetryPolicy, backoff
from webapp.peers.models import Peer, Recipient
from webapp.studies.lifecycle import update_state
from webapp.studies.models import Delivery, Study

logger = logging.getLogger(__name__)

Outcome = Delivery.Outcome
REFUSALS_ALLOWED = 7  # about five minutes: time enough to finish setting up the recipient


@transaction.atomic
def finish(delivery: Delivery, *, is_committed: bool = False) -> None:
    study, recipient = lock_study(delivery), delivery.recipient
    if not delivery.release(outcome=Outcome.DELIVERED, error=""):
        return
    how = ", which has committed to keep them" if is_committed else ""
    detail = f"{_contents(delivery)} to {recipient}{how}."
    if not delivery.withdrawal_id:
        Study.objects.filter(pk=study.pk, delivered_at=None).update(delivered_at=timezone.now())
    record(Action.DELIVERED, SYSTEM, study, detail=detail)
    logger.info("Delivered the result of %s to %s", study, recipient)
    update_state(study)


def _contents(delivery: Delivery) -> str:
    if delivery.withdrawal_id:
        return "The withdrawal of its result,"
    version = f"signed version {delivery.report.version}" if delivery.report else ""
    if delivery.destination_id:
        return version.capitalize() or "The preliminary result"
    return f"{len(delivery.references)} objects{version and f' of {version}'}"


@transaction.atomic
def _record_failure(
    delivery: Delivery, pause: timedelta | None, cause: str, explanation: str = "", **changes: Any
) -> None:
    """The cause has been logged, and the recipient's own explanation never is."""
    error = f"Cannot deliver to {delivery.recipient}: {cause}"
    error += explanation and f" It says: {explanation}"
    if not release(delivery, pause, cause, error=error, **{"peer_was_away": False} | changes):
        return
    if pause is None or error != delivery.error:  # a long outage makes one entry, not a thousand
        action = Action.FAILED if pause is None else Action.DELAYED
        record(action, SYSTEM, lock_study(delivery), detail=error)


def _give_up(delivery: Delivery, cause: str, **changes: Any) -> None:
    _record_failure(delivery, None, cause, outcome=Outcome.FAILED, **changes)


@transaction.atomic
def release(
    delivery: Delivery, pause: timedelta | None = None, _cause: str = "", **changes: Any
) -> bool:
    """False, and the changes are dropped, if it is no longer pending or its claim is void."""
    study = lock_study(delivery)
    is_pending = Delivery.objects.filter(pk=delivery.pk, outcome=Outcome.PENDING).exists()
    is_released = delivery.release(pause, **changes) if is_pending else delivery.release()
    update_state(study)
    return is_pending and is_released


RETRIES = RetryPolicy[Delivery](_give_up, _record_failure, release, ATTEMPTS_WHILE_AWAY)


def refused(delivery: Delivery, cause: str, **changes: Any) -> None:
    refusals = delivery.refusals + 1
    limit = None if refusals < REFUSALS_ALLOWED else 0
    RETRIES.retry(delivery, cause, limit, refusals=refusals, **changes)


def unreachable(delivery: Delivery, cause: str) -> None:
    """One delivery finds out when the recipient is back. The others wait behind it, once tried."""
    RETRIES.retry(delivery, cause, peer_was_away=True)
    until = timezone.now() + backoff(delivery.attempts) + timedelta(seconds=1)
    others = delivery.recipient.deliveries.exclude(pk=delivery.pk)
    others.filter(due_at__lt=until, peer_was_away=True, claimed_by=None).update(due_at=until)


def reachable_again(recipient: Recipient) -> None:
    """What it did not take for another reason keeps its own pace."""
    now = timezone.now()
    recipient.deliveries.filter(due_at__gt=now, peer_was_away=True).update(due_at=now)


def retry_waiting(recipient: Recipient) -> None:
    """Its address may just have been mended, so cut the waiting short."""
    now = timezone.now()
    waiting = recipient.deliveries.filter(due_at__gt=now).update(due_at=now)
    if isinstance(recipient, Peer):
        waiting += recipient.commitment_requests.filter(due_at__gt=now).update(due_at=now)
    if waiting:
        wake(Queue.DELIVERY)


def lock_study(delivery: Delivery) -> Study:
    return Study.objects.select_for_update().get(pk=delivery.result.study_id)
