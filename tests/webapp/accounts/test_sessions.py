from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from tests.webapp.accounts.visits import leave_seconds, seconds_left, trail
from tests.webapp.made import make_study
from webapp.accounts.sessions import LIMIT_KEY, clear_expired

POLL = {"Accept": "*/*"}


def test_polls_are_no_activity(signed_in):
    study = make_study(state="analysing")
    leave_seconds(100)
    for address, headers in [
        ("/", {"X-Background": "1"}),
        (f"/studies/{study.pk}/progress/", POLL | {"HX-Request": "true"}),
        ("/upload/recent/", POLL),
        ("/session/", POLL),
    ]:
        assert signed_in.get(address, headers=headers).status_code < 300
    assert seconds_left() <= 100
    leave_seconds(-1)
    assert signed_in.get("/?page=2").url == "/login/?next=/%3Fpage%3D2"
    assert signed_in.post("/session/").json() == {"user": None}


@pytest.mark.parametrize(
    ("method", "address"), [("get", "/"), ("post", "/session/"), ("post", "/upload/patients/")]
)
def test_work_is_activity(signed_in, method, address):
    leave_seconds(100)
    assert getattr(signed_in, method)(address).status_code == 200
    assert 800 < seconds_left() <= 900


def test_no_activity_carries_a_session_past_its_last_hour(signed_in):
    session = signed_in.session
    assert session[LIMIT_KEY] > (timezone.now() + timedelta(hours=11.9)).isoformat()
    assert not signed_in.post("/session/").json()["isFinal"]
    session[LIMIT_KEY] = (timezone.now() + timedelta(seconds=100)).isoformat()
    session.save()
    signed_in.post("/studies/search/", {"text": "something to store"})
    assert signed_in.post("/session/").json()["isFinal"]
    assert seconds_left() <= 100


def test_a_form_sent_too_late_leads_back_to_its_page(signed_in):
    leave_seconds(-1)
    answer = signed_in.post("/studies/1/sign/", headers={"Referer": "/studies/1/"})
    assert answer.url == "/login/?next=/studies/1/"


def test_expired_sessions_are_cleared_and_audited_once(signed_in, client_as):
    leave_seconds(-1)
    auditor = client_as("auditor")
    clear_expired()
    clear_expired()
    assert Session.objects.get().pk == auditor.session.session_key
    ((actor, detail),) = trail("signed-out", "actor", "detail")
    assert (actor, "ran out" in detail) == ("alice", True)
