"""How a claimed study ends when it gets no result, and how it starts again."""

import logging
from datetime import datetime, timedelta

from django.db import transaction

from clearlumen.recordings import VIDEO_REMOVED
from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.common.text import as_sentence
from webapp.jobs.retries import RetryPolicy
from webapp.studies import lifecycle
from webapp.studies.changes import Change, announce
from webapp.studies.delivery import queue_deliveries, retry_deliveries, supersede_result
from webapp.studies.models import State, Study
from webapp.studies.quarantine import succeed_withdrawn

logger = logging.getLogger(__name__)


def skip(study: Study, reason: str) -> None:
    _end(study, State.SKIPPED, Action.SKIPPED, reason)


def fail(study: Study, reason: str) -> None:
    _end(study, State.FAILED, Action.FAILED, reason)


def _give_up(study: Study, cause: str) -> None:
    fail(study, f"{cause} Gave up after {study.attempts} attempts.")


def _postpone(study: Study, pause: timedelta, cause: str) -> None:
    _end(study, State.RECEIVED, Action.INTERRUPTED, cause, pause)


RETRIES = RetryPolicy[Study](_give_up, _postpone, lifecycle.requeue)


@transaction.atomic
def _end(
    study: Study, state: State, action: Action, reason: str, again_in: timedelta | None = None
) -> None:
    reason = as_sentence(reason)
    if lifecycle.end_claim(study, state, reason, again_in):
        record(action, SYSTEM, study, detail=reason)
        logger.info("%s %s: %s", action.label, study, reason)
        ended = Study.objects.get(pk=study.pk)
        queue_deliveries(ended)  # an archive may hold an earlier result
        if not ended.in_progress:
            announce(ended, Change.ANALYSED)


def reassess(study: Study, cause: str, not_before: datetime | None = None) -> None:
    """Its recordings, or its gaps, have changed. The caller holds the lock."""
    if not study.is_withdrawn:
        supersede_result(study, cause)
        lifecycle.queue(study, not_before)


@transaction.atomic
def retry(study_id: int, *, actor: str, address: str = "") -> None:
    """Do again the step that did not succeed: the analysis, or else only the delivery."""
    study = Study.objects.select_for_update().get(pk=study_id)
    if study.result is None and study.state in (State.FAILED, State.SKIPPED):
        if study.video_removed_at:
            raise InputError(VIDEO_REMOVED)
        succeed_withdrawn(study)
        lifecycle.queue(study)
    elif not retry_deliveries(study):
        raise InputError(f"nothing to retry: the study is {study.state}")
    record(Action.RETRIED, actor, study, address=address)
