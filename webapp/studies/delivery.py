"""Step 4: send results to the archives that sent the study.

Whatever changes a delivery first locks its study, whose state follows from its deliveries.
"""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from dicom_node import scu
from dicom_node.errors import DicomError, RetriableDicomError
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.celery import Queue, wake
from webapp.peers.models import Peer
from webapp.storage import local_copies
from webapp.studies.models import Delivery, State, Study
from webapp.studies.summary import summarise
from webapp.studies.work import pause_after

logger = logging.getLogger(__name__)

Outcome = Delivery.Outcome
ATTEMPTS_WHILE_AWAY = 1000  # about a week, at the longest pause
ATTEMPTS_WHEN_REFUSED = 7  # about five minutes: time enough to finish setting up the archive


def owe_deliveries(study: Study) -> None:
    """Of the current result, to every recipient that lacks it."""
    if study.result_id is None:
        return
    for peer in study.recipients.filter(active=True).exclude(deliveries__result=study.result_id):
        Delivery.objects.create(result_id=study.result_id, peer=peer, due_at=timezone.now())
        wake(Queue.DELIVERY)
    update_state(study)


def last_report_sent(study: Study) -> list[str]:
    """The storage name of the last SR that an archive is known to hold, if there is one."""
    sent = Delivery.objects.filter(result__study=study, outcome=Outcome.DELIVERED)
    last = sent.order_by("result", "id").last()
    return (last.report or last.result).dicom_files[-1:] if last else []


def hasten_deliveries(peer: Peer) -> None:
    """Its address may just have been mended, so cut the waiting short."""
    if peer.deliveries.filter(due_at__isnull=False).update(due_at=timezone.now()):
        wake(Queue.DELIVERY)


def withdraw_result(study: Study) -> None:
    """A result that misses a recording must not be shown or sent. The caller saves the study."""
    if study.result is None:
        return
    unsent = study.result.deliveries.exclude(outcome=Outcome.DELIVERED)
    unsent.update(outcome=Outcome.SUPERSEDED, due_at=None)
    record(Action.SUPERSEDED, SYSTEM, study, detail="A late recording arrived.")
    study.result = None
    summarise(study)


def deliver(delivery: Delivery) -> None:
    """Send a claimed delivery. Sending twice is harmless: the objects keep their UIDs."""
    peer = delivery.peer
    if not peer.active:
        postpone(delivery, "the peer has been removed", attempts_allowed=0)
        return
    try:
        with local_copies(delivery.result.dicom_files) as paths:
            scu.store(
                scu.Peer(peer.ae_title, peer.host, peer.port),
                paths,
                calling_ae_title=settings.ENVIRONMENT.ae_title,
            )
    except RetriableDicomError as error:
        postpone(delivery, str(error), ATTEMPTS_WHILE_AWAY)
    except DicomError as error:
        postpone(delivery, str(error), ATTEMPTS_WHEN_REFUSED)
    except Exception as error:
        logger.exception("Unexpected error in %s", delivery)
        postpone(delivery, f"unexpected {type(error).__name__}", ATTEMPTS_WHEN_REFUSED)
    else:
        _finish(delivery)


@transaction.atomic
def _finish(delivery: Delivery) -> None:
    study, peer = _lock_study(delivery), delivery.peer
    if delivery.release(outcome=Outcome.DELIVERED, error=""):
        count = len(delivery.result.dicom_files)
        record(Action.DELIVERED, SYSTEM, study, detail=f"{count} objects to {peer.ae_title}.")
        logger.info("Delivered the result of %s to %s", study, peer)
        update_state(study)


@transaction.atomic
def postpone(delivery: Delivery, cause: str, attempts_allowed: int) -> None:
    study = _lock_study(delivery)
    error = f"Cannot deliver to {delivery.peer}: {cause}"
    if study.result_id != delivery.result_id:
        delivery.release()
    elif delivery.attempts >= attempts_allowed:
        if delivery.release(outcome=Outcome.FAILED, error=error):
            record(Action.FAILED, SYSTEM, study, detail=error)
    else:
        released = delivery.release(again_in=pause_after(delivery.attempts), error=error)
        if released and error != delivery.error:  # a long outage makes one entry, not a thousand
            record(Action.DELAYED, SYSTEM, study, detail=error)
    logger.warning("%s (%s, attempt %d)", error, study, delivery.attempts)
    update_state(study)


@transaction.atomic
def hand_back(delivery: Delivery) -> None:
    is_current = _lock_study(delivery).result_id == delivery.result_id
    delivery.release(again_in=timedelta() if is_current else None)


def update_state(study: Study) -> None:
    if study.result_id is None:
        return
    deliveries = list(Delivery.objects.filter(result=study.result_id))
    outcomes = {delivery.outcome for delivery in deliveries}
    if Outcome.FAILED in outcomes:
        study.state = State.FAILED
    else:
        study.state = State.DELIVERED if outcomes == {Outcome.DELIVERED} else State.ANALYSED
    study.reason = "; ".join(delivery.error for delivery in deliveries if delivery.error)
    study.save(update_fields=["state", "reason"])


def _lock_study(delivery: Delivery) -> Study:
    return Study.objects.select_for_update().get(pk=delivery.result.study_id)
