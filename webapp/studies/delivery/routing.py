"""Which archive gets which document, and what a person may ask of any delivery."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from ml.errors import InputError
from ml.findings import Verdict
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.jobs.celery import Queue, wake
from webapp.peers.models import Destination, Peer, Recipient
from webapp.peers.options import Results
from webapp.studies.delivery.outcomes import Outcome, lock_study
from webapp.studies.lifecycle import update_state
from webapp.studies.models import Delivery, Origin, Report, Study, Withdrawal
from webapp.studies.models.delivery import DeliveryQuerySet
from webapp.studies.summary import summarise

PARTIAL = "It did not cover the whole examination, which now has no result that can be sent."


def archives_for(study: Study) -> list[Peer]:
    """The peers that would get a signed report. One that has had anything gets what follows."""
    if study.quarantine_number:
        return []  # an archive would file it under the patient or video that it contradicts
    senders = study.recipients.all()
    served = _to_archives(study).exclude(outcome=Outcome.CANCELLED).values("peer")
    routed = Q(pk__in=senders) | Q(forwarded_by__in=senders) | Q(results=Results.ALL)
    peers = Peer.objects.filter(routed | Q(pk__in=served)).distinct()
    return [peer for peer in peers if peer.takes_signed]


def recipients_for(study: Study) -> list[Recipient]:
    """All that would get a signed report."""
    records = [] if study.quarantine_number else Destination.objects.filter(active=True)
    return [*archives_for(study), *records]


def queue_deliveries(study: Study) -> None:
    """Bring the archives up to date with the study. The caller holds the study's lock."""
    if study.report and not study.report_is_outdated:
        for peer in archives_for(study):
            _queue(study, peer, study.report)
    elif not study.in_progress and not signature_stands(study):
        supersede(_to_archives(study).exclude(report=None))
        takers = [peer for peer in archives_for(study) if _gets_unsigned(study, peer)]
        for peer in takers:
            _queue(study, peer, None)
        if study.result is None or not study.result.reanalysis:
            superseded = _to_archives(study).exclude(peer__in=takers)
            _queue_withdrawals(superseded, study.result_id, PARTIAL)
    update_state(study)


def signature_stands(study: Study) -> bool:
    """An archive shows an unsigned result as the later word, so few may follow a signed report.

    Only one does that puts a signed "adequate" in doubt.
    """
    if (report := study.report) is None or study.report_is_void:
        return False
    if not study.report_is_outdated:
        return True
    latest = _latest_per_peer(_to_archives(study))
    if any(each.withdrawal_id or each.result_id > report.result_id for each in latest):
        return False  # it has been replaced already
    if report.findings.verdict is not Verdict.ADEQUATE:
        return True
    if study.result is None:
        return False
    before, now = report.result.findings, study.result.findings
    is_newly_dirty = now.verdict is Verdict.INADEQUATE and before.verdict is not now.verdict
    return not is_newly_dirty and all(gap in before.gaps for gap in now.gaps)


def _gets_unsigned(study: Study, peer: Peer) -> bool:
    if study.result is None or study.result.reanalysis or not peer.takes_unsigned:
        return False
    # After a correction, the archive may still hold the video under the wrong patient.
    if study.origin == Origin.PUSHED and not study.former_patients:
        return True
    held = _latest_per_peer(_to_archives(study).filter(peer=peer))
    return any(not study.voided_at or each.queued_at > study.voided_at for each in held)


def holders(study: Study) -> list[Peer]:
    """The peers that have a result or report of it, and no withdrawal of that."""
    latest = _latest_per_peer(_to_archives(study))
    return [each.archive for each in latest if each.was_sent and not each.withdrawal_id]


def withdraw_from_archives(study: Study, reason: str) -> None:
    """Nothing of the study so far is to be sent or used. The caller holds the lock."""
    supersede(Delivery.objects.of(study))
    _queue_withdrawals(_to_archives(study), None, reason)


def _queue_withdrawals(
    deliveries: DeliveryQuerySet, current_result: int | None, reason: str
) -> None:
    latest = _latest_per_peer(deliveries)
    stale = [e for e in latest if not e.withdrawal_id and e.result_id != current_result]
    if not stale:
        return
    withdrawal, now = Withdrawal.objects.create(reason=reason), timezone.now()
    for each in stale:
        withdrawal.deliveries.create(
            result=each.result, report=each.report, peer=each.peer, due_at=now
        )
    wake(Queue.DELIVERY)


def _latest_per_peer(deliveries: DeliveryQuerySet) -> list[Delivery]:
    """For each peer, the last document that it has or will get."""
    return list(
        {each.peer_id: each for each in deliveries.sent_or_pending().order_by("id")}.values()
    )


def supersede(deliveries: DeliveryQuerySet) -> None:
    """They are never sent, or sent again. A withdrawal still is."""
    deliveries.unfinished().filter(withdrawal=None).update(outcome=Outcome.SUPERSEDED, due_at=None)


@transaction.atomic
def send_results(study: Study, peer: Peer, *, actor: str, address: str = "") -> None:
    """Someone asks for the signed report, or else the result, to go to a peer, even once more."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.quarantine_number:
        raise InputError("A study that is held apart is sent to no archive.")
    if not (study.report or study.result):
        raise InputError("The study has no result to send.")
    if study.report and not signature_stands(study):
        raise InputError("The signed report no longer holds for this study. Amend it first.")
    if study.report and not study.report.sr_file:
        raise InputError("This synthetic report has no DICOM documents. Amend it first.")
    if not (peer.takes_signed if study.report else peer.takes_unsigned):
        raise InputError(f"{peer} takes {'only signed' if peer.takes_signed else 'no'} results.")
    _to_archives(study).filter(peer=peer, outcome=Outcome.DELIVERED).update(references=[])
    _restart(_queue(study, peer, study.report))
    what = f"Version {study.report.version}" if study.report else "The unsigned result"
    record(Action.SEND_ASKED, actor, study, address=address, detail=f"{what}, to {peer}.")
    update_state(study)


def retry_deliveries(study: Study, recipient: Recipient | None = None) -> bool:
    """Of all that has failed or waits. False if there is none. The caller holds the lock."""
    unfinished = Delivery.objects.of(study).unfinished()
    deliveries = list(unfinished.to(recipient) if recipient else unfinished)
    for delivery in deliveries:
        _restart(delivery)
    update_state(study)
    return bool(deliveries)


@transaction.atomic
def cancel_delivery(delivery: Delivery, *, actor: str, address: str = "") -> None:
    study = lock_study(delivery)
    unfinished = Delivery.objects.filter(pk=delivery.pk).unfinished()
    if unfinished.update(outcome=Outcome.CANCELLED, due_at=None, error=""):
        detail = f"To {delivery.recipient}."
        record(Action.DELIVERY_CANCELLED, actor, study, address=address, detail=detail)
        update_state(study)


def supersede_result(study: Study, cause: str) -> None:
    """A result that misses a recording must not be shown or sent. The caller holds the lock."""
    if study.result:
        supersede(Delivery.objects.of(study).filter(report=None))
        record(Action.SUPERSEDED, SYSTEM, study, detail=cause)
    study.result, study.settles_at = None, timezone.now()
    study.save(update_fields=["settles_at"])
    summarise(study)


def last_report_sent(study: Study) -> list[str]:
    """The storage name of the last SR that an archive is known to hold, if there is one."""
    last = _to_archives(study).filter(was_sent=True).order_by("result", "id").last()
    return [last.document.sr_file] if last and last.document.sr_file else []


def _to_archives(study: Study) -> DeliveryQuerySet:
    return Delivery.objects.of(study).to_archives()


def _queue(study: Study, peer: Peer, report: Report | None) -> Delivery:
    result = report.result if report else study.result
    delivery, is_new = Delivery.objects.get_or_create(
        result=result,
        report=report,
        withdrawal=None,
        peer=peer,
        defaults={"due_at": timezone.now()},
    )
    if is_new:
        failed = _to_archives(study).filter(peer=peer, outcome=Outcome.FAILED)
        supersede(failed.filter(report=None))
        for earlier_version in failed:  # it gets another chance to arrive first
            _restart(earlier_version)
        wake(Queue.DELIVERY)
    return delivery


def _restart(delivery: Delivery) -> None:
    if delivery.outcome == Outcome.PENDING and delivery.claimed_by:
        return  # it is being sent now
    if delivery.outcome not in (Outcome.PENDING, Outcome.FAILED):
        delivery.queued_at = timezone.now()
    delivery.reschedule()
    delivery.save()
    wake(Queue.DELIVERY)
