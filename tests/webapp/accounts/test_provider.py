"""OpenID Connect against a real provider on loopback, which insists on PKCE and a secret."""

import json
import socket
import ssl
import subprocess
import sys
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qsl, urlsplit
from wsgiref.simple_server import make_server

import pytest
import requests
import trustme
from django.test import Client
from joserfc.jwk import KeySet
from playwright.sync_api import expect
from pytest_django.asserts import assertContains

from tests.webapp.accounts.visits import sign_in, trail
from tests.webapp.browser import check_accessibility, open_tab
from webapp.accounts import provider
from webapp.accounts.models import User

AUDITORS = "CN=Audit,OU=Groups"


@pytest.fixture(scope="module")
def port(tmp_path_factory, live_server):
    callbacks = [f"{each}/oidc/callback/" for each in (live_server.url, "http://testserver")]
    program = [sys.executable, Path(__file__).with_name("provider_site.py")]
    command = [*program, tmp_path_factory.mktemp("provider"), *callbacks]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())
        process.terminate()


@pytest.fixture
def configure(settings, set_variables, port, transactional_db):
    def configure(**more):
        variables = {
            "ISSUER": f"http://127.0.0.1:{port}",
            "CLIENT_ID": "clearlumen",
            "CLINICIAN_GROUPS": "endoscopists",
            "AUDITOR_GROUPS": f'quality, "{AUDITORS}"',
        }
        named = {f"CLEARLUMEN_OIDC_{name}": text for name, text in (variables | more).items()}
        set_variables(**named)
        settings.PROVIDER_SECRET = "a-secret"
        return settings.ENVIRONMENT.oidc_issuer

    return configure


@pytest.fixture
def issuer(configure):
    return configure()


def enrol(issuer, answers=None, access_claims=None, is_forged=False, **claims):
    told = {"claims": claims, "answers": answers or {}}
    told |= {"access_claims": access_claims, "is_forged": is_forged}
    requests.put(f"{issuer}/tell", json=told, timeout=30).raise_for_status()


def authorise(client, subject="s1", start="/oidc/login/", edit=str):
    """Returns the address that the provider sends the browser back to."""
    with requests.Session() as browser:
        form = browser.get(edit(client.get(start).url), timeout=30)
        step = browser.post(form.url, {"subject": subject}, allow_redirects=False, timeout=30)
        return browser.send(step.next, allow_redirects=False, timeout=30).headers["Location"]


def come_in(subject="s1", **options):
    client = Client()
    return client.get(authorise(client, subject, **options))


def test_signing_in_through_the_provider_in_a_browser(issuer, chromium, live_server):
    enrol(issuer, groups=["quality"], preferred_username="ada")
    with open_tab(chromium, base_url=live_server.url, expected=["404"]) as page:
        page.goto("/quality/scores/")
        check_accessibility(page)
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.get_by_label("Subject").fill("s1")
        page.get_by_role("button", name="Go").click()
        expect(page).to_have_url("/quality/scores/")
        expect(page.get_by_role("banner")).to_contain_text("ada")
        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("link", name="Continue with single sign-on").click()
        expect(page.get_by_label("Subject")).to_be_visible()  # the next person is asked afresh
    assert trail("signed-in", "actor", "detail") == [("ada", f"Through {issuer}.")]


def test_roles_and_name_follow_the_provider_at_each_sign_in(issuer):
    enrol(issuer, groups=["endoscopists", "canteen"], preferred_username="ada", name="Ada Made")
    (earlier := Client()).get(authorise(earlier))
    assert earlier.get("/").status_code == 200
    enrol(issuer, groups=AUDITORS, preferred_username="new", given_name="Ada", family_name="Wed")
    come_in()
    user = User.objects.get()
    assert (user.username, user.get_full_name(), user.roles) == ("ada", "Ada Wed", ["auditor"])
    enrol(issuer, groups=["canteen"], given_name="Ada", family_name="Wed")
    assertContains(come_in(), "in no group", status_code=403)
    assert trail("user-changed", "old", "new")[-1] == ({"roles": ["auditor"]}, {"roles": []})
    assert earlier.get("/quality/").status_code == 403


def test_no_group_makes_no_account_and_a_disabled_one_stays_out(issuer):
    enrol(issuer, groups=[{"name": "endoscopists"}], preferred_username="ada")
    assert come_in().status_code == 403
    assert not User.objects.exists()
    assert "ada (subject s1)" in trail("sign-in-failed", "detail")[0][0]
    enrol(issuer, groups=["endoscopists"])
    come_in()
    User.objects.update(is_active=False)
    assertContains(come_in(), "disabled", status_code=403)


def test_no_account_is_taken_over(issuer, alice):
    User.objects.update(email="alice@example.org")
    User.objects.create(username="elsewhere", issuer="https://idp.invalid", subject="s1")
    for subject, name in [("s1", "Alice"), ("s2", "Alice"), ("s3", "<b>\0 x")]:
        enrol(issuer, groups="quality", preferred_username=name, email="alice@example.org")
        come_in(subject)
    assert trail("signed-in", "actor") == [("Alice-2",), ("Alice-3",), ("-b--x",)]
    assert User.objects.get(pk=alice.pk).roles == ["clinician"]
    assert sign_in("Alice-2", "!").status_code == 200


def test_groups_may_lie_deeper_or_only_in_the_user_info(configure):
    info = {"sub": "s1", "realm_access": {"roles": ["quality"]}}
    enrol(configure(GROUPS_CLAIM="realm_access.roles"), {"/userinfo/": info})
    assert come_in(start="/oidc/login/?next=https://elsewhere.invalid/").url == "/"
    assert User.objects.get().roles == ["auditor"]


def test_keycloaks_roles_are_read_from_its_access_token(configure):
    issuer, info = configure(GROUPS_CLAIM="realm_access.roles"), {"/userinfo/": {"sub": "s1"}}
    sound = {"iss": issuer, "sub": "s1", "azp": "clearlumen", "aud": "account"}
    sound["realm_access"] = {"roles": ["offline_access", "quality"]}
    for claims, is_forged in [
        *((sound | {name: "x"}, False) for name in ("iss", "sub", "azp")),
        (sound, True),
    ]:
        enrol(issuer, info, claims, is_forged)
        assert come_in().status_code == 403
    enrol(issuer, info, sound)
    assert come_in().url == "/"
    assert User.objects.get().roles == ["auditor"]


@pytest.mark.parametrize(
    "overage",
    [
        {
            "_claim_names": {"groups": "src1"},
            "_claim_sources": {"src1": {"endpoint": "https://graph.invalid/"}},
        },
        {"hasgroups": True},
    ],
)
def test_entras_overage_neither_admits_nor_strips_the_roles(configure, overage):
    enrol(issuer := configure(), groups=["endoscopists"])
    come_in()
    enrol(issuer, **overage)
    assertContains(come_in(), "left out your groups", status_code=403)
    assert User.objects.get().roles == ["clinician"]
    enrol(configure(GROUPS_CLAIM="roles"), roles=["quality"], **overage)
    assert come_in().url == "/"
    enrol(configure())  # Entra ID sends no claim for somebody who is in no group
    assert come_in().status_code == 403
    assert User.objects.get().roles == []


def test_another_subjects_user_info_gives_no_role(issuer):
    enrol(issuer, {"/userinfo/": {"sub": "s2", "groups": ["endoscopists"]}})
    assert come_in("s1").status_code == 400
    assert not User.objects.exists()


def test_an_answer_that_does_not_belong_to_this_visit_is_refused(issuer):
    enrol(issuer, groups="quality")
    client = Client()
    back = authorise(client)
    state = dict(parse_qsl(urlsplit(back).query))["state"]
    answers = [
        Client().get(back),
        client.get("/oidc/callback/"),
        client.get("/oidc/callback/", {"state": state, "code": "guessed"}),
        client.get(back),
        client.get("/oidc/callback/", {"error": "access_denied"}),
        come_in(edit=lambda address: address.replace("nonce=", "nonce=other")),
    ]
    other_keys = KeySet.generate_key_set("RSA", 2048, count=1).as_dict(private=False)
    enrol(issuer, {"/.well-known/jwks.json": other_keys}, groups="quality")
    answers.append(come_in())
    unsigned = {"access_token": "a", "token_type": "Bearer", "userinfo": {"groups": "quality"}}
    enrol(issuer, {"/token/": unsigned})
    answers.append(come_in())
    assert [each.status_code for each in answers] == [400] * 8
    assert not User.objects.exists()


def test_a_silent_provider_leaves_local_accounts_working(configure, alice, monkeypatch, caplog):
    monkeypatch.setattr(provider, "TIMEOUT_S", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        configure(ISSUER=f"http://127.0.0.1:{silent.getsockname()[1]}")
        assertContains(Client().get("/oidc/login/"), "cannot be reached", status_code=502)
        assert "Timeout" in caplog.text
        assert sign_in().status_code == 302


def test_a_provider_needs_a_certificate_from_a_trusted_authority(configure, tmp_path, monkeypatch):
    def describe(environ, start_response):
        start_response("200 OK", [])
        return [json.dumps({"issuer": issuer, "authorization_endpoint": f"{issuer}/go"}).encode()]

    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(file := tmp_path / "authority.pem")
    with make_server("127.0.0.1", 0, describe) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        issuer = configure(ISSUER=f"https://127.0.0.1:{server.server_port}")
        untrusted = Client().get("/oidc/login/")
        configure(ISSUER=issuer, CA_FILE=str(file))
        trusted = Client().get("/oidc/login/")
        server.shutdown()
    assert (untrusted.status_code, trusted.status_code) == (502, 302)
