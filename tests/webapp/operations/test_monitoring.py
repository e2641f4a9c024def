import json
import logging
import re
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tests.webapp.made import colonoscopy_result, make_study
from webapp.audit.actions import Action
from webapp.audit.models import Forwarding
from webapp.audit.trail import record
from webapp.config.environment import SettingError
from webapp.config.log_format import JsonFormatter, TextFormatter
from webapp.operations.models import LastBackup
from webapp.peers.models import Peer
from webapp.server.doctor.backends import check_broker
from webapp.studies.models import Delivery, State, Study

TOKEN = "a token of at least thirty-two characters"
ALERTS = Path(__file__).parents[3] / "deploy/prometheus/alerts.yml"


def away(*_):
    raise OperationalError("away")


@pytest.fixture
def scrape(client, db, monkeypatch):
    monkeypatch.setenv("CLEARLUMEN_METRICS_TOKEN", TOKEN)

    def scrape():
        text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
        assert "Synthetic" not in text
        samples = [each for some in text_string_to_metric_families(text) for each in some.samples]
        return {" ".join([each.name[11:], *each.labels.values()]): each.value for each in samples}

    return scrape


def test_a_portal_is_ready_without_workers_and_live_without_a_database(client, db):
    def statuses():
        return [client.get(path).status_code for path in ("/healthz", "/readyz", "/livez")]

    assert statuses() == [503, 200, 200]
    with connection.execute_wrapper(away):
        assert statuses() == [503, 503, 200]


@pytest.mark.parametrize("token, given", [("", ""), ("short", "short"), (TOKEN, "wrong é")])
def test_metrics_need_a_proper_token(client, db, monkeypatch, token, given):
    monkeypatch.setenv("CLEARLUMEN_METRICS_TOKEN", token)
    assert client.get("/metrics", headers={"Authorization": f"Bearer {given}"}).status_code == 403


def test_metrics_tell_what_waits_and_for_how_long(scrape):
    def ago(hours):
        return timezone.now() - timedelta(hours=hours)

    make_study(state=State.RECEIVED, received_at=ago(1), due_at=ago(0))
    make_study(state=State.RECEIVED, received_at=ago(9), backlog=True)
    record(Action.RETRIED, "test", make_study(state=State.ANALYSING, received_at=ago(99)))
    peer, result = (
        Peer.objects.create(ae_title='A"B'),
        make_study(colonoscopy_result([3] * 3)).result,
    )
    Delivery.objects.create(result=result, peer=peer, queued_at=ago(2))
    found = scrape()
    assert (found["studies_waiting today"], found["studies_waiting backlog"]) == (2, 1)
    assert found["oldest_waiting_study_age_seconds"] == pytest.approx(3600, abs=600)
    assert found['oldest_waiting_delivery_age_seconds A"B'] == pytest.approx(7200, abs=600)
    assert (found["studies delivered"], found["processes node"], found["database_up"]) == (1, 0, 1)
    with connection.execute_wrapper(away):
        found = scrape()
    assert found["database_up"] == 0 and found["disk_free_bytes home"]


def test_the_sample_alerts_use_metrics_that_exist(scrape):
    Peer.objects.create(ae_title="PACS"), Forwarding.objects.create()
    LastBackup.objects.create(ended_at=timezone.now())
    record(Action.TRAIL_VERIFIED, "test", new={"faults": 0})
    used = set(re.findall(r"clearlumen_(\w+)", ALERTS.read_text()))
    assert used and used <= {name.split()[0] for name in scrape()}


def test_a_portal_needs_none_of_the_collectors_files(scrape, set_variables, tmp_path):
    Forwarding.objects.create()
    set_variables(ATNA_HOST="127.0.0.1", ATNA_CA_FILE=str(tmp_path / "only on the worker"))
    assert scrape()["audit_unforwarded_entries"] == 0


def test_the_doctor_shows_no_part_of_a_broker_password(settings, monkeypatch):
    url = "redis://:hunter2/x@127.0.0.1"
    settings.ENVIRONMENT = settings.ENVIRONMENT.model_copy(update={"broker_url": url})
    monkeypatch.setenv("CELERY_BROKER_READ_URL", url)
    with pytest.raises(SettingError, match="percent-encoded") as raised:
        list(check_broker())
    assert "hunter2" not in str(raised.value)


def failure(message, *args):
    name = "Doe^Jane"
    try:
        try:
            raise FileNotFoundError(2, "No such file", name)
        except OSError as error:
            raise ValueError(name) from error
    except ValueError:
        return logging.LogRecord("webapp", logging.ERROR, "", 0, message, args, sys.exc_info())


def test_a_json_line_has_the_study_and_role_and_no_patient():
    record = failure("Unexpected error in %s", Study(pk=7, patient_name="Doe^Jane"))
    [line] = JsonFormatter("analysis").format(record).splitlines()
    fields = json.loads(line)
    assert (fields["study"], fields["role"], fields["level"]) == (7, "analysis", "ERROR")
    assert all(each in fields["traceback"] for each in ("ValueError", "No such file", "in failure"))
    assert "Doe" not in line


@pytest.mark.parametrize(
    "told", [("Task raised %(exc)s", {"exc": "Doe"}), ("A hook raised %s", ValueError("Doe"))]
)
def test_error_text_is_logged_only_when_asked_for(told):
    record = failure(*told)
    assert "Doe" in TextFormatter(error_text=True).format(record)
    assert "Doe" not in TextFormatter().format(record)
