"""Who is owed what."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.celery import Queue, wake
from webapp.peers.models import Peer
from webapp.peers.options import Results
from webapp.studies.delivery.endings import Outcome, lock_study, update_state
from webapp.studies.models import Delivery, Origin, Study
from webapp.studies.summary import summarise


def destinations(study: Study) -> list[Peer]:
    """The peers that would get a signed report. One that has had anything gets what follows."""
    if study.namesake:
        return []  # an archive would file it under the patient or video that it contradicts
    senders = study.recipients.all()
    served = Delivery.objects.of(study).exclude(outcome=Outcome.CANCELLED).values("peer")
    routed = Q(pk__in=senders) | Q(forwarded_by__in=senders) | Q(results=Results.ALL)
    peers = Peer.objects.filter(routed | Q(pk__in=served)).distinct()
    return [peer for peer in peers if peer.takes_signed]


def owe_deliveries(study: Study) -> None:
    """Of the signed report, or else of a pushed study's result. The caller holds the study's lock.

    No unsigned result follows a signed report: the archive would show it as the later word.
    """
    if study.report:
        peers = destinations(study)
    elif study.result and study.origin == Origin.PUSHED and not study.result.reanalysis:
        peers = [peer for peer in destinations(study) if peer.takes_unsigned]
    else:
        peers = []
    for peer in peers:
        _owe(study, peer)
    update_state(study)


@transaction.atomic
def send_results(study: Study, peer: Peer, *, actor: str, address: str = "") -> None:
    """Someone asks for the signed report, or else the result, to go to a peer, even once more."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.namesake:
        raise InputError("A study that is held apart is sent to no archive.")
    if not (study.report or study.result):
        raise InputError("The study has no result to send.")
    if not (peer.takes_signed if study.report else peer.takes_unsigned):
        raise InputError(f"{peer} takes {'only signed' if peer.takes_signed else 'no'} results.")
    Delivery.objects.of(study).filter(peer=peer, outcome=Outcome.DELIVERED).update(references=[])
    _start_again(_owe(study, peer))
    what = f"Version {study.report.version}" if study.report else "The unsigned result"
    record(Action.SEND_ASKED, actor, study, address=address, detail=f"{what}, to {peer}.")
    update_state(study)


def retry_deliveries(study: Study, peer: Peer | None = None) -> bool:
    """Of all that has failed or waits. False if there is none. The caller holds the lock."""
    unfinished = Delivery.objects.of(study).unfinished()
    deliveries = list(unfinished.filter(peer=peer) if peer else unfinished)
    for delivery in deliveries:
        _start_again(delivery)
    update_state(study)
    return bool(deliveries)


@transaction.atomic
def cancel_delivery(delivery: Delivery, *, actor: str, address: str = "") -> None:
    study = lock_study(delivery)
    unfinished = Delivery.objects.filter(pk=delivery.pk).unfinished()
    if unfinished.update(outcome=Outcome.CANCELLED, due_at=None, error=""):
        detail = f"To {delivery.peer}."
        record(Action.DELIVERY_CANCELLED, actor, study, address=address, detail=detail)
        update_state(study)


def withdraw_result(study: Study, cause: str = "A late recording arrived.") -> None:
    """A result that misses a recording must not be shown or sent. The caller saves the study."""
    if study.result is None:
        return
    unsent = Delivery.objects.of(study).unfinished().filter(report=None)
    unsent.update(outcome=Outcome.SUPERSEDED, due_at=None)
    record(Action.SUPERSEDED, SYSTEM, study, detail=cause)
    study.result = None
    summarise(study)


def last_report_sent(study: Study) -> list[str]:
    """The storage name of the last SR that an archive is known to hold, if there is one."""
    was_sent = Q(outcome=Outcome.DELIVERED) | Q(sent_at__isnull=False)
    last = Delivery.objects.of(study).filter(was_sent).order_by("result", "id").last()
    return (last.report or last.result).dicom_files[-1:] if last else []


def _owe(study: Study, peer: Peer) -> Delivery:
    result = study.report.result if study.report else study.result
    delivery, is_new = Delivery.objects.get_or_create(
        result=result, report=study.report, peer=peer, defaults={"due_at": timezone.now()}
    )
    if is_new:
        failed = Delivery.objects.of(study).filter(peer=peer, outcome=Outcome.FAILED)
        failed.filter(report=None).update(outcome=Outcome.SUPERSEDED)
        for earlier_version in failed:  # it gets another chance to arrive first
            _start_again(earlier_version)
        wake(Queue.DELIVERY)
    return delivery


def _start_again(delivery: Delivery) -> None:
    if delivery.outcome == Outcome.PENDING and delivery.claimed_by:
        return  # it is being sent now
    if delivery.outcome not in (Outcome.PENDING, Outcome.FAILED):
        delivery.owed_at = timezone.now()
    delivery.owe_afresh()
    delivery.save()
    wake(Queue.DELIVERY)
