import pytest
from django.db import OperationalError
from django.utils import timezone

from tests.webapp.made import make_study
from webapp.celery import app
from webapp.processes import presence, tasks
from webapp.processes.roles import Role
from webapp.processes.workers import AnalysisWorker
from webapp.studies import analysis
from webapp.studies.models import Study


@pytest.fixture
def worker(transactional_db):
    presence.beat(Role.ANALYSIS)
    for _ in range(2):
        make_study(state="received", due_at=timezone.now())
    return AnalysisWorker()


def take_messages():
    with app.connection_for_read() as connection:
        return connection.default_channel.queue_purge("analysis")


def test_the_sweep_replaces_a_lost_message_unless_the_worker_is_busy(worker):
    take_messages()
    worker.tend()
    assert take_messages() == 1
    Study.objects.claim_next()
    worker.tend()
    assert take_messages() == 0


def test_a_worker_that_could_not_record_an_outcome_ends(worker, monkeypatch):
    def lose_the_database(*_):
        raise OperationalError

    monkeypatch.setattr(analysis, "analyse_study", lose_the_database)
    tasks.analyse_due_studies.apply()
    with pytest.raises(RuntimeError, match="claim"):
        worker.tend()
