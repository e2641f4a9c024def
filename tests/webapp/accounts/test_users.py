import json

import pytest
from click.testing import CliRunner
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from tests.webapp.accounts.visits import OTHER_PASSWORD, PASSWORD, sign_in, trail, twice
from webapp.accounts.models import User
from webapp.cli import main


@pytest.fixture
def admin(client_as):
    return client_as("administrator")


@pytest.fixture
def user_command(run):
    return lambda line, stdin=None: CliRunner().invoke(main, f"user {line}", stdin)


def lock(username):
    for _ in range(5):
        sign_in(username, "wrong")


def test_a_new_user_must_replace_the_password_that_the_administrator_knows(admin):
    fields = {"username": "bob", "last_name": "<b>Made</b>", "roles": ["auditor", "clinician"]}
    assertContains(admin.post("/users/new/", fields | twice(PASSWORD), follow=True), "&lt;b&gt;")
    new = {"last_name": "<b>Made</b>", "roles": ["clinician", "auditor"], "is_active": True}
    assert trail("user-added", "actor", "detail", "new") == [("administrator", "bob", new)]
    (bob := Client()).post("/login/", {"username": "bob", "password": PASSWORD})
    assert bob.get("/").url == bob.get("/quality/").url == "/account/"
    bob.post("/account/", {"old_password": PASSWORD} | twice())
    assert bob.get("/").status_code == 200


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"username": "ALICE"}, "taken"),
        ({"username": "Clearlumen"}, "taken"),
        ({"username": "a b"}, "valid username"),
        ({"roles": []}, "at least one role"),
        ({"roles": ["root"]}, "valid choice"),
        ({"username": "long-user-name"} | twice("long-user-name1"), "too similar"),
    ],
)
def test_a_bad_account_is_refused(admin, alice, fields, problem):
    good = {"username": "bob", "roles": ["auditor"]} | twice()
    assertContains(admin.post("/users/new/", good | fields), problem)
    assert User.objects.count() == 2


def test_changes_take_effect_at_once_and_are_audited(admin, alice, signed_in):
    address = alice.get_absolute_url()
    for _ in range(2):
        admin.post(address, {"last_name": "Made", "roles": ["auditor"]})
    assert signed_in.get("/").url == "/quality/"
    admin.post(f"{address}disable/")
    assert sign_in().status_code == 200
    admin.post(f"{address}enable/")
    assert signed_in.get("/quality/").url.startswith("/login/")
    lock("alice")
    assertContains(admin.get("/users/?name=mad"), "Unlock alice")
    assertNotContains(admin.get("/users/?name=admin"), "alice")
    admin.post(f"{address}unlock/")
    assert sign_in().status_code == 302
    assert trail("user-changed", "old", "new") == [
        ({"last_name": "", "roles": ["clinician"]}, {"last_name": "Made", "roles": ["auditor"]}),
        ({"is_active": True}, {"is_active": False}),
        ({"is_active": False}, {"is_active": True}),
        ({"locked": True}, {"locked": False}),
    ]


def test_a_reset_ends_sessions_and_the_lockout(admin, alice, signed_in):
    lock("alice")
    admin.post(f"{alice.get_absolute_url()}password/", twice())
    assert signed_in.get("/").url.startswith("/login/")
    assert sign_in(password=OTHER_PASSWORD, follow=True).redirect_chain[-1][0] == "/account/"
    own = User.objects.get(username="administrator").get_absolute_url()
    assert admin.post(f"{own}password/", twice()).url == "/account/"


def test_the_last_administrator_stays(admin, alice):
    User.objects.create(username="former", roles=["administrator"], is_active=False)
    own = User.objects.get(username="administrator").get_absolute_url()
    for address in (own, f"{own}disable/"):
        answer = admin.post(address, {"roles": ["auditor"]}, follow=True)
        assertContains(answer, "is the last administrator")
    assert not trail("user-changed")
    admin.post(alice.get_absolute_url(), {"roles": ["administrator"]})
    assertContains(admin.post(own, {"roles": ["auditor"]}, follow=True), "Saved administrator")
    assert admin.get("/users/").status_code == 403


def test_an_account_of_the_provider_gets_no_password_and_no_roles_here(admin, user_command):
    user = User.objects.create(username="remote", issuer="https://idp.invalid", subject="1")
    fields = {"roles": ["administrator"]} | twice()
    for address in (user.get_absolute_url(), f"{user.get_absolute_url()}password/"):
        assertContains(admin.post(address, fields, follow=True), "are kept by")
    assert "are kept by" in user_command("roles remote auditor").stderr
    assert "are kept by" in user_command("password remote --password-stdin", PASSWORD).stderr
    assert User.objects.filter(pk=user.pk, roles=["clinician"], password="").exists()


def test_accounts_need_a_good_password(user_command):
    assert "too short" in user_command("add alice --password-stdin", "\n").stderr
    user_command("add alice", f"{PASSWORD}\n{PASSWORD}\n")
    assertContains(sign_in(follow=True), "No studies yet")
    assert "already exists" in user_command("add alice --password-stdin", OTHER_PASSWORD).stderr
    user_command("password alice --password-stdin", f"{OTHER_PASSWORD}\r\n")
    assert sign_in(password=OTHER_PASSWORD).status_code == 302
    assert "no user" in user_command("password nobody --password-stdin", PASSWORD).stderr


def test_the_command_manages_roles_and_states(user_command):
    def listed():
        return [
            (each["roles"], each["state"])
            for each in json.loads(user_command("list --json").stdout)
        ]

    user_command("add bob --role auditor --family-name Made --password-stdin", PASSWORD)
    lock("bob")
    assert listed() == [(["auditor"], "locked")]
    assert "Unlocked" in user_command("unlock bob").stdout
    user_command("disable bob")
    assert user_command("list").stdout.split()[-6:] == [
        "bob",
        "Made",
        "auditor",
        "disabled",
        "-",
        "-",
    ]
    user_command("enable bob")
    user_command("roles bob administrator clinician")
    assert "last administrator" in user_command("disable bob").stderr
    assert listed() == [(["clinician", "administrator"], "active")]


def test_enabling_an_account_revives_no_token(admin, alice, bearer, user_command):
    def works(headers):
        return Client().get("/api/v1/studies", headers=headers).status_code == 200

    own, others = bearer("studies", owner="alice"), bearer("studies")
    assertContains(admin.post(f"{alice.get_absolute_url()}disable/", follow=True), "revoked")
    assertContains(admin.post(f"{alice.get_absolute_url()}enable/", follow=True), "stay revoked")
    assert (works(own), works(others)) == (False, True)
    renewed = bearer("studies", owner="alice")
    user_command("enable alice")  # which it is already
    assert works(renewed)
    User.objects.filter(pk=alice.pk).update(is_active=False)  # as version 0.2 left it
    assert "stay revoked" in user_command("enable alice").stdout
    assert not works(renewed)
    revoked = [old["state"] for old, new in trail("token-changed", "old", "new") if "state" in new]
    assert revoked == ["active", "owner disabled"]
