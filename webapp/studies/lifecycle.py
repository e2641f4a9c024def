"""Every write of a study's state. Unless a function ends a claim, its caller holds the lock."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from webapp.jobs.celery import Queue, wake
from webapp.studies.models import Delivery, State, Study

ON_CLAIM = {"state": State.ANALYSING, "reason": "", "progress": 0}
_FIELDS = ["state", "reason", "due_at", "attempts", "claimed_by", "claimed_at"]


def queue(study: Study, not_before: datetime | None = None) -> None:
    """For a fresh analysis. One that is under way is void."""
    study.reschedule()
    study.state, study.reason = State.RECEIVED, ""
    study.due_at = not_before or study.due_at
    study.save(update_fields=_FIELDS)
    if not_before is None or not_before <= timezone.now():
        wake(Queue.ANALYSIS)


def hold_apart(study: Study, reason: str) -> None:
    _halt(study, State.FAILED, reason)


def withdraw(study: Study, reason: str) -> None:
    _halt(study, State.WITHDRAWN, reason)


def _halt(study: Study, state: State, reason: str) -> None:
    study.state, study.reason = state, reason
    study.due_at = study.claimed_by = study.claimed_at = None
    study.save(update_fields=_FIELDS)


def end_claim(
    study: Study, state: State, reason: str = "", again_in: timedelta | None = None
) -> bool:
    """False, and nothing changes, if the claim has become void."""
    return study.release(again_in=again_in, state=state, reason=reason)


def requeue(study: Study, pause: timedelta, reason: str, *, attempts: int) -> None:
    study.release(pause, state=State.RECEIVED, reason=reason, attempts=attempts)


def update_state(study: Study) -> None:
    """Once a study has a result, its state follows from its deliveries."""
    if study.result_id is None:
        return
    deliveries = Delivery.objects.of(study)
    unfinished = list(deliveries.unfinished().order_by("id"))
    delivered = deliveries.filter(outcome=Delivery.Outcome.DELIVERED, withdrawal=None)
    if any(each.outcome == Delivery.Outcome.FAILED for each in unfinished):
        study.state = State.FAILED
    elif not unfinished and delivered.filter(_of_latest_document(study)).exists():
        study.state = State.DELIVERED
    else:
        study.state = State.ANALYSED
    study.reason = "; ".join(dict.fromkeys(each.error for each in unfinished if each.error))
    study.save(update_fields=["state", "reason"])


def _of_latest_document(study: Study) -> Q:
    automatic, signed = Q(result=study.result_id), Q(report=study.report_id)
    if study.report is None or study.report_is_void:
        return automatic
    return automatic | signed if study.report_is_outdated else signed
