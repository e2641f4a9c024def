import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.webapp.made import make_study
from webapp.audit import heads
from webapp.audit.actions import Action
from webapp.audit.chain import last_link
from webapp.audit.models import Event
from webapp.audit.trail import record
from webapp.audit.verification import verify


@pytest.mark.django_db(transaction=True)
def test_entries_stored_without_a_chain_are_chained_and_name_their_patient():
    study = make_study(patient_id="P1", patient_name="Müller^Zoë")
    before = ("audit", "0002_old_and_new")
    executor = MigrationExecutor(connection)
    try:
        executor.migrate([before])
        earlier = executor.loader.project_state(before).apps.get_model("audit", "Event").objects
        earlier.create(action="received", actor="PACS", address="10.0.0.1", study_id=study.pk)
        earlier.create(action="signed-in", actor="ana", detail="Ünï\ncode")
        stored = list(earlier.values())
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())

    assert list(Event.objects.values(*stored[0])) == stored
    chained = Event.objects.reverse().values_list("number", "patient_id", "patient_name")
    assert list(chained) == [(1, "P1", "Müller^Zoë"), (2, "", "")]
    assert last_link() in heads.home().heads().values()
    record(Action.VIEWED, "ana", study)
    verdict = verify()
    assert (verdict.head.number, verdict.faults) == (3, [])
