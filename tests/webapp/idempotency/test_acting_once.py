import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta
from threading import Event

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.utils import timezone

from tests.webapp.accounts.visits import PASSWORD, twice
from webapp.accounts.models import User
from webapp.api.models import Token
from webapp.api.tokens import TokenForm
from webapp.archives.registry import save_peer
from webapp.idempotency import keys, middleware
from webapp.idempotency.jobs import forget_old_submissions
from webapp.idempotency.models import Submission
from webapp.peers.models import Peer, RefusedCaller

NEW_TOKEN = {"name": "RIS", "owner": "administrator", "scopes": "quality", "days": 5}


@pytest.fixture
def admin(client_as):
    return client_as("administrator")


def form_on(client, page, **fields):
    """With the hidden fields that a browser would send from that page."""
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', client.get(page).text)
    return dict(hidden) | fields


def copy_of(client):
    """The same browser, which has not seen the reply to its first click."""
    other = Client()
    other.cookies = deepcopy(client.cookies)
    return other


def secret_in(response):
    return re.search(r"clt_[\w-]+", response.text)[0]


def test_a_reload_shows_the_same_secret_which_is_not_stored_in_clear(admin):
    form = form_on(admin, "/tokens/", **NEW_TOKEN)
    first, second = (secret_in(admin.post("/tokens/", form)) for _ in range(2))
    assert (first, Token.objects.count()) == (second, 1)
    sessions = [row.get_decoded() for row in Session.objects.all()]
    assert first not in str([*Submission.objects.values(), *sessions])
    assert secret_in(admin.post("/tokens/", form_on(admin, "/tokens/", **NEW_TOKEN))) != first


def test_parallel_requests_wait_for_the_first(transactional_db, admin, monkeypatch):
    form, is_waiting, issue = form_on(admin, "/tokens/", **NEW_TOKEN), Event(), TokenForm.issue

    def issue_once_another_waits(*arguments, **options):
        assert is_waiting.wait(30)
        return issue(*arguments, **options)

    def click(client):
        try:
            return secret_in(client.post("/tokens/", form))
        finally:
            connection.close()

    monkeypatch.setattr(TokenForm, "issue", issue_once_another_waits)
    monkeypatch.setattr(middleware, "sleep", lambda _: is_waiting.set())
    with ThreadPoolExecutor(4) as pool:
        secrets = set(pool.map(click, [copy_of(admin) for _ in range(4)]))
    assert len(secrets) == Token.objects.count() == 1


@pytest.mark.parametrize("meanwhile", ["time passes", "session ends", "role lost", "another user"])
def test_a_secret_is_shown_again_only_soon_and_to_its_maker(
    admin, client_as, monkeypatch, meanwhile
):
    form = form_on(admin, "/tokens/", **NEW_TOKEN)
    secret = secret_in(admin.post("/tokens/", form))
    if meanwhile == "time passes":
        monkeypatch.setattr(keys, "REPLAYED_FOR_S", -1)
    elif meanwhile == "session ends":
        Session.objects.update(expire_date=timezone.now())
    elif meanwhile == "role lost":
        User.objects.update(roles=["clinician"])
    else:
        admin.cookies.update(client_as("administrator", username="other").cookies)
    assert secret not in admin.post("/tokens/", form, follow=True).text
    assert Token.objects.count() == 1


def test_a_request_that_never_ended_is_not_run_again(admin):
    form = form_on(admin, "/tokens/", **NEW_TOKEN)
    admin.post("/tokens/", form)
    Submission.objects.update(reply="", sent_at=timezone.now() - middleware.LONGEST_WAIT)
    assert middleware.UNKNOWN in admin.post("/tokens/", form, follow=True).text
    assert Token.objects.count() == 1
    forget_old_submissions()
    assert Submission.objects.count() == 1
    Submission.objects.update(sent_at=timezone.now() - timedelta(days=30))
    forget_old_submissions()
    assert not Submission.objects.exists()


def test_a_refused_form_can_be_sent_again(admin, client_as):
    form = form_on(admin, "/tokens/", **NEW_TOKEN | {"owner": "later"})
    assert "no such active user" in admin.post("/tokens/", form).text
    client_as("auditor", username="later")
    assert secret_in(admin.post("/tokens/", form))


def test_a_program_with_one_token_can_redo_what_it_has_undone(admin, client_as):
    client_as("clinician")
    user, form = User.objects.get(username="clinician"), form_on(admin, "/users/")
    for verb in ("disable", "enable", "disable"):
        admin.post(f"/users/{user.pk}/{verb}/", form)
    assert not User.objects.get(pk=user.pk).is_active


def test_a_program_that_sends_the_cookie_can_repeat_itself_later(admin, settings):
    admin.get("/tokens/")
    form = NEW_TOKEN | {keys.TOKEN_FIELD: admin.cookies[settings.CSRF_COOKIE_NAME].value}
    admin.post("/tokens/", form)
    for age, count in ((-middleware.LONGEST_WAIT, 1), (middleware.DOUBLE_CLICK, 2)):
        Submission.objects.update(sent_at=timezone.now() - age)
        admin.post("/tokens/", form)
        assert Token.objects.count() == count


def test_a_second_click_gets_the_message_and_a_second_tab_no_error_page(admin):
    caller = RefusedCaller.objects.create(ae_title="NEW", address="127.0.0.1", reason="unknown")
    place, from_page = f"/peers/refused/{caller.pk}/", {"Referer": "http://testserver/peers/"}
    one, other = (form_on(admin, "/peers/", allow="") for _ in range(2))
    for _ in range(2):
        assert admin.post(place, one, follow=True).text.count("may now send") == 1
    late = admin.post(place, other, follow=True, headers=from_page)
    assert (late.redirect_chain[-1][0], late.status_code) == (from_page["Referer"], 200)
    assert middleware.GONE in late.text


def test_neither_a_reload_nor_a_second_tab_replaces_a_peers_token(admin):
    page = save_peer("PACS", "127.0.0.1", 104, actor="test").get_absolute_url()
    one, other = form_on(admin, page), form_on(admin, page)
    shown, made = admin.post(f"{page}token/", one).text, Peer.objects.get().token_hash
    assert admin.post(f"{page}token/", one).text == shown
    assert "changed meanwhile" in admin.post(f"{page}token/", other, follow=True).text
    assert admin.get(f"{page}token/").url == page
    assert Peer.objects.get().token_hash == made
    admin.post(f"{page}token/", form_on(admin, page))
    assert Peer.objects.get().token_hash not in ("", made)


def test_a_double_click_that_changes_the_session_leaves_its_user_signed_in(db, client):
    User.objects.create_user("alice", password=PASSWORD, roles=["clinician"])
    forms = {
        "/login/": {"username": "alice", "password": PASSWORD},
        "/account/": {"old_password": PASSWORD, **twice()},
    }
    for page, fields in forms.items():
        form = form_on(client, page, **fields)
        copy_of(client).post(page, form)
        assert client.post(page, form).url == "/"
        assert client.get("/account/").status_code == 200
    assert Session.objects.count() == 1
