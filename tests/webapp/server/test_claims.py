import errno
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from threading import Event, Semaphore
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from pydicom import Dataset

from tests.webapp.made import make_study
from webapp.common.outages import StorageError, outage
from webapp.jobs import claims as module
from webapp.jobs.celery import Queue
from webapp.jobs.claims import Claims, StalledError
from webapp.jobs.progress import current_progress
from webapp.jobs.registry import handlers
from webapp.jobs.retries import RetryPolicy
from webapp.studies import outcomes
from webapp.studies.models import Delivery, State, Study

pytestmark = pytest.mark.django_db(transaction=True)
ANALYSIS, DELIVERY = map({each.model: each for each in handlers()}.get, (Study, Delivery))


@pytest.fixture
def claims_for(monkeypatch):
    def claims_for(*declared):
        monkeypatch.setattr(module, "handlers", lambda queue: declared)
        return Claims()

    return claims_for


def owe():
    return make_study(state=State.RECEIVED, due_at=timezone.now())


def test_long_jobs_leave_threads_for_deliveries(claims_for, push, video):
    started, may_end = Semaphore(0), Event()

    def linger(study):
        started.release()
        may_end.wait()
        study.release()

    def run_due_jobs():
        claims.run_due_jobs(Queue.DELIVERY)
        connection.close()

    push(video)
    Claims().run_due_jobs(Queue.ANALYSIS)
    Delivery.objects.update(due_at=None)
    for _ in range(5):
        owe()
    claims = claims_for(DELIVERY, replace(ANALYSIS, queue=Queue.DELIVERY, run=linger, threads=2))
    with ThreadPoolExecutor(2) as pool:
        try:
            for _ in range(2):
                pool.submit(run_due_jobs)
                started.acquire()
            assert claims.waiting(Queue.DELIVERY) == []
            Delivery.objects.update(due_at=timezone.now())
            claims.run_due_jobs(Queue.DELIVERY)
            claims.hand_back_dropped(Queue.DELIVERY)
            assert Delivery.objects.get().outcome == "delivered"
            assert Study.objects.mine().count() == 2
        finally:
            may_end.set()
    assert not Study.objects.due().exists()


def test_an_outcome_that_could_not_be_recorded_costs_no_attempt(claims_for):
    owe()
    away = Mock(side_effect=OperationalError)
    claims = claims_for(replace(ANALYSIS, run=away, retries=RetryPolicy(away, away, away)))
    with pytest.raises(OperationalError):
        claims.run_due_jobs(Queue.ANALYSIS)
    claims_for(ANALYSIS).hand_back_dropped(Queue.ANALYSIS)
    assert Study.objects.due().get().attempts == 0


def test_a_job_that_raises_costs_an_attempt(claims_for):
    owe()
    claims_for(replace(ANALYSIS, run=Mock(side_effect=KeyError))).run_due_jobs(Queue.ANALYSIS)
    assert Study.objects.values_list("attempts", "claimed_by").get() == (1, None)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
        (StorageError("the S3 storage is away"), "S3 storage is away"),
        (OperationalError("connection refused\nDETAIL: a row"), "(connection refused)"),
    ],
)
def test_an_outage_never_fails_a_study(error, cause):
    owe()
    for _ in range(2 * outcomes.RETRIES.attempts):
        Study.objects.update(due_at=timezone.now())
        outcomes.RETRIES.handle(Study.objects.claim_next(), error)
    study = Study.objects.get()
    assert (study.state, study.attempts) == ("received", 0)
    assert cause in study.reason
    assert study.due_at > timezone.now()


def test_a_full_disk_is_recognised_through_pydicom():
    dataset = Dataset()
    dataset.EncapsulatedDocument = bytes(1 << 16)
    with Path("/dev/full").open("wb", buffering=0) as full, pytest.raises(OSError) as caught:
        dataset.save_as(full, implicit_vr=True)
    assert "No space left" in outage(caught.value)


def test_a_planned_stop_costs_no_attempt_and_takes_no_more(claims_for):
    owe()
    do = Mock(side_effect=lambda _: claims.close(Queue.ANALYSIS, grace_s=0))
    claims = claims_for(replace(ANALYSIS, run=do))
    claims.run_due_jobs(Queue.ANALYSIS)
    study = Study.objects.due().get()
    assert (study.state, study.attempts, do.call_count) == ("received", 0, 1)


def test_only_work_that_stands_still_is_a_hang(claims_for, monkeypatch):
    clock = Mock(**{"monotonic.return_value": 0})
    monkeypatch.setattr("webapp.jobs.progress.time", clock)

    def slow_then_stuck(study):
        for clock.monotonic.return_value in range(0, 3600, 50):
            claims.check_progress()
            current_progress().advance()
        clock.monotonic.return_value += 61
        with pytest.raises(StalledError, match=str(study)):
            claims.check_progress()
        study.release(state=State.FAILED)

    owe()
    claims = claims_for(replace(ANALYSIS, run=slow_then_stuck, stall_limit=timedelta(minutes=1)))
    claims.run_due_jobs(Queue.ANALYSIS)
    assert Study.objects.get().state == "failed"


def test_progress_is_shown_until_the_claim_is_void(claims_for, monkeypatch):
    monkeypatch.setattr("webapp.jobs.progress.SAVE_EVERY_S", 0)
    seen = []

    def analyse(study):
        for share in (0.25, 0.5):
            current_progress().advance(share)
            seen.append((Study.objects.get().progress, current_progress().is_cancelled))
            study.release()

    owe()
    claims_for(replace(ANALYSIS, run=analyse)).run_due_jobs(Queue.ANALYSIS)
    assert seen == [(0.25, False), (0.25, True)]


def test_a_job_whose_attempts_were_reset_under_its_claim_is_handed_back(claims_for):
    owe()
    Study.objects.claim_next()
    Study.objects.update(attempts=0)  # as resuming a pull does
    claims_for(ANALYSIS).hand_back_dropped(Queue.ANALYSIS)
    assert Study.objects.due().get().attempts == 0
