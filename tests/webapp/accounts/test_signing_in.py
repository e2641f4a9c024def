import logging
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core import serializers
from django.db.models import F
from django.test import Client
from pytest_django.asserts import assertContains

from tests.webapp.accounts.visits import OTHER_PASSWORD, PASSWORD, sign_in, trail, twice
from webapp.accounts.lockout import forget_old_attempts
from webapp.audit.models import Event


def guess(username="alice", times=5):
    """Each from another address and browser."""
    return [
        sign_in(username, "wrong", REMOTE_ADDR=f"192.0.2.{n}", headers={"User-Agent": str(n)})
        for n in range(times)
    ]


def test_sign_ins_are_audited(signed_in):
    signed_in.post("/logout/")
    assert signed_in.post("/logout/").url == "/login/"  # from a tab whose session had ended
    assertContains(sign_in(password="wrong"), "password is wrong")
    for action in ("signed-in", "signed-out", "sign-in-failed"):
        assert trail(action, "actor", "address") == [("alice", "127.0.0.1")]


def test_a_password_in_the_wrong_box_is_kept_nowhere(alice, caplog):
    caplog.set_level(logging.DEBUG)
    guess(PASSWORD, 6)
    kept = serializers.serialize("json", [*AccessAttempt.objects.all(), *Event.objects.all()])
    assert AccessAttempt.objects.count() == 5
    assert PASSWORD not in kept + caplog.text
    assert set(trail("sign-in-failed", "actor")) == {("unknown",)}


def test_wrong_passwords_lock_the_name_for_a_while(alice, client_as):
    assert [each.status_code for each in guess()] == [200, 200, 200, 200, 429]
    assertContains(sign_in(), "Wait 15 minutes", status_code=429)
    assert trail("locked-out", "actor", "address", "new") == [
        ("alice", "192.0.2.4", {"locked": True})
    ]
    assert trail("sign-in-failed", "detail")[-2:] == [("",), ("Locked.",)]
    assert sign_in("bob", "wrong", REMOTE_ADDR="192.0.2.4").status_code == 200
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=14))
    forget_old_attempts()
    assert sign_in().status_code == 429
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=2))
    forget_old_attempts()
    assert not AccessAttempt.objects.exists()
    assert sign_in().status_code == 302


def test_tries_at_a_locked_name_do_not_flood_the_trail(alice):
    guess()
    assert [sign_in().status_code for _ in range(3)] == [429] * 3
    assert trail("sign-in-failed", "detail") == [("",)] * 5 + [("Locked.",)]


def test_signing_in_starts_the_count_afresh(alice):
    for _ in range(2):
        guess(times=4)
        assert sign_in().status_code == 302


def test_no_answer_tells_whether_a_name_exists(alice, django_user_model):
    django_user_model.objects.create_user("gone", password="wrong", is_active=False)
    answers = [
        [(each.status_code, each.context["form"].errors) for each in guess(name, 6)]
        for name in ("alice", "nobody", "gone")
    ]
    assert answers[0] == answers[1] == answers[2]


@pytest.mark.parametrize("name", ["", "a\0b", "x" * 5000], ids=len)
def test_a_name_that_cannot_be_one_is_refused(db, name):
    assertContains(sign_in(name), 'role="alert"')


def test_signing_in_leads_to_no_other_site(alice):
    assert sign_in(query_params={"next": "https://elsewhere.invalid/"}).url == "/"
    assert sign_in(query_params={"next": "/quality/"}).url == "/quality/"


def test_changing_ones_password_ends_the_other_sessions(alice, signed_in):
    (other := Client()).force_login(alice)
    for fields, problem in [
        (twice("short"), "too short"),
        (twice(PASSWORD), "must differ"),
        (twice() | {"new_password2": "something else"}, "passwords differ"),
        (twice() | {"old_password": "wrong"}, "That is wrong"),
    ]:
        assertContains(signed_in.post("/account/", {"old_password": PASSWORD} | fields), problem)
    assert OTHER_PASSWORD not in AccessAttempt.objects.get().post_data
    signed_in.post("/account/", {"old_password": PASSWORD} | twice())
    assert (signed_in.get("/").status_code, other.get("/").status_code) == (200, 302)
    assert sign_in(password=OTHER_PASSWORD).status_code == 302
    assert trail("password-set", "actor", "detail") == [("alice", "alice")]


def test_an_open_screen_allows_no_endless_guesses(signed_in):
    for password in ["wrong"] * 5 + [PASSWORD]:
        last = signed_in.post("/account/", {"old_password": password} | twice())
    assertContains(last, "Too many wrong passwords", status_code=429)


def test_denials_are_audited_without_flooding_the_trail(client_as):
    for number in (1, 2):
        Client().get(f"/studies/{number}/")
    client_as("auditor").get("/studies/1/")
    Client(enforce_csrf_checks=True).post("/login/")
    assert trail("denied", "actor", "detail") == [
        ("unknown", "Not signed in: /studies/<int:pk>/"),
        ("auditor", "No role allows it: GET /studies/1/"),
        ("unknown", "The form had expired, or came from another site: /login/"),
    ]


def test_an_outdated_form_signs_in_only_if_it_is_our_own(alice):
    browser = Client(enforce_csrf_checks=True)
    token = str(browser.get("/login/").context["csrf_token"])
    form = {"csrfmiddlewaretoken": token, "username": "alice", "password": PASSWORD}
    ours, foreign = {"Origin": "http://testserver"}, {"Origin": "https://elsewhere.invalid"}

    def send(headers=None, address="/login/", **changes):
        return browser.post(address, form | {"next": "/quality/"} | changes, headers=headers)

    assert send().url == "/quality/"
    assert send().url == "/quality/"
    assertContains(browser.get(send(username="bob").url), "out of date")
    assertContains(send(ours, password="wrong"), "password is wrong")
    assert send(foreign).status_code == send(foreign, "/logout/").status_code == 403
    assert send(ours, "/account/").status_code == 403
    send(ours, "/logout/")
    assert browser.get("/").status_code == 302
    assert send(ours).url == "/quality/"
    assert browser.get("/").status_code == 200
