import pytest
from django.utils import timezone

from tests.webapp.ehr.studies import correct, withdraw
from tests.webapp.review.reviewing import Tab, signable
from webapp.audit.models import Event
from webapp.studies.misfiled import reinstate


@pytest.fixture
def ask(transactional_db, client, bearer):
    headers = bearer("studies")
    return lambda **query: client.get("/api/v1/changes", query, headers=headers)


def test_a_program_misses_no_change_and_sees_none_twice(ask, client_as):
    def kinds(**query):
        return [each["kind"] for each in ask(**query).json()["changes"]]

    Tab(client_as("clinician"), study := signable()).sign()
    signed = timezone.now()
    correct(study, patient_id="P2")
    withdraw(study)
    reinstate(study.pk, "By mistake.", actor="test")
    later = ["patient-corrected", "withdrawn", "reinstated"]
    assert kinds(since=signed.isoformat()) == later and kinds(kind="signed") == ["signed"]

    page = ask(limit=1).json()
    assert page["more"] and page["changes"][0]["study"]["patient_id"] == "P2"
    assert Event.objects.latest("id").shown() == [study.pk]
    assert kinds(after=page["cursor"]) == later
    end = ask().json()["cursor"]
    assert ask(after=end).json() == {"changes": [], "cursor": end, "more": False}


def test_a_time_needs_its_zone(ask):
    for query in {"since": "2026-03-01T08:00"}, {"since": "soon"}, {"from": "2026-03-01T08:00Z"}:
        assert ask(**query).status_code == 422
