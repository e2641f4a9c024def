from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from tests.webapp.made import make_study
from tests.webapp.queues import run_analysis_queue
from webapp.jobs import presence
from webapp.jobs.claims import recover_abandoned_jobs
from webapp.jobs.registry import handlers
from webapp.jobs.roles import Role
from webapp.studies import outcomes
from webapp.studies.models import Delivery, State, Study

pytestmark = pytest.mark.django_db(transaction=True)


def claim_one():
    make_study(state=State.RECEIVED, due_at=timezone.now())
    return Study.objects.claim_next(state=State.ANALYSING)


def test_each_study_is_claimed_once_among_rivals():
    owed = [make_study(due_at=timezone.now()).pk for _ in range(30)]

    def claim_all(_):
        claimed = [study.pk for study in iter(Study.objects.claim_next, None)]
        connection.close()
        return claimed

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pk for claimed in pool.map(claim_all, range(4)) for pk in claimed) == owed


def test_a_living_worker_keeps_its_claim():
    presence.beat(Role.ANALYSIS)
    claim_one()
    recover_abandoned_jobs()
    assert Study.objects.get().state == "analysing"


@pytest.mark.parametrize(
    ("attempts", "state"), [(1, "received"), (outcomes.RETRIES.attempts, "failed")]
)
def test_a_dead_workers_study_is_queued_a_bounded_number_of_times(attempts, state):
    claim_one()
    Study.objects.update(claimed_by=uuid4(), attempts=attempts)
    recover_abandoned_jobs()
    study = Study.objects.get()
    assert (study.state, study.claimed_by) == (state, None)
    assert (study.due_at is not None) == (state == "received")
    assert "worker died" in study.reason


def test_a_worker_given_up_for_dead_cannot_finish():
    stale = claim_one()
    recover_abandoned_jobs()
    Study.objects.update(due_at=timezone.now())
    Study.objects.claim_next(state=State.ANALYSING)
    outcomes.fail(stale, "too late")
    assert Study.objects.get().state == "analysing"


@pytest.mark.skipif(connection.vendor != "sqlite", reason="the tests run on PostgreSQL")
@pytest.mark.parametrize("handler", handlers(), ids=lambda handler: handler.model.__name__)
def test_idle_polling_reads_no_finished_row(handler):
    rows = handler.model.objects
    for query in (rows.abandoned(), rows.mine()):
        assert f"SCAN {handler.model._meta.db_table}" not in query.explain()
    assert "due_at<" in rows.due().order_by().explain()


def test_a_dead_workers_delivery_is_sent_again(push, work, video):
    push(video)
    run_analysis_queue()
    Delivery.objects.claim_next(claimed_by=uuid4())
    work()
    assert Study.objects.get().state == "analysed"
    recover_abandoned_jobs()
    work()
    assert Study.objects.get().state == "delivered"
