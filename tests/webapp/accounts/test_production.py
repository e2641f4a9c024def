"""A real portal as it runs behind a TLS proxy. The test plays the proxy."""

import re
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest
import urllib3

from tests.system.installation import PASSWORD, USER, Site
from webapp.config.environment import SettingError

PROXIED = {"Host": "portal.example", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.environment["CLEARLUMEN_TLS_PROXY"] = "127.0.0.1"
    site.environment["CLEARLUMEN_ALLOWED_HOSTS"] = "portal.example"
    return site


def test_the_deployment_check_is_clean(site):
    checked = site.run("django", "check", "--deploy", "--fail-level", "DEBUG")
    assert checked.stdout == "System check identified no issues (0 silenced).\n"


def test_only_monitors_get_plain_http_and_the_trail_has_the_visitors_address(site):
    def ask(path, headers, body=None):
        method = "POST" if body else "GET"
        return urllib3.request(method, site.url + path, headers=headers, body=body, redirect=False)

    site.add_user()
    with site.serving("serve", "--only", "portal"):
        assert ask("healthz", {}).json()["portal"]
        assert ask("login/", {"Host": "portal.example"}).headers["Location"].startswith("https://")
        page = ask("login/", PROXIED)
        assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.data.decode())[1]
        form = urlencode({"username": USER, "password": PASSWORD, "csrfmiddlewaretoken": token})
        sent = {
            "Cookie": page.headers["Set-Cookie"].split(";")[0],
            "Origin": "https://portal.example",
            "Content-Type": "application/x-www-form-urlencoded",
        }
        cookies = ask("login/", PROXIED | sent, form).headers.getlist("Set-Cookie")
    assert len(cookies) == 2
    assert all(re.match("__Host-.*HttpOnly.*SameSite=Lax; Secure", each) for each in cookies)
    with closing(sqlite3.connect(site.home / "clearlumen.sqlite3")) as database:
        rows = database.execute("SELECT address FROM audit_event WHERE action = 'signed-in'")
        assert rows.fetchall() == [("192.0.2.7",)]


@pytest.mark.parametrize("address", ["/login/", "/quality/", "/nothing/", "/api/v1/studies"])
def test_nothing_is_cached_framed_or_allowed_inline_code(client_as, address):
    headers = client_as("auditor").get(address).headers
    assert "no-store" in headers["Cache-Control"]
    policy = dict(each.split(" ", 1) for each in headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Referrer-Policy"] == headers["Cross-Origin-Resource-Policy"] == "same-origin"


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("IDLE_MINUTES", "0", "CLEARLUMEN_IDLE_MINUTES"),
        ("OIDC_ISSUER", "http://idp.example", "https://"),
        ("OIDC_ISSUER", "https://idp.example", "CLEARLUMEN_OIDC_CLIENT_ID"),
        ("OIDC_CA_FILE", "missing.pem", "CLEARLUMEN_OIDC_CA_FILE"),
    ],
)
def test_a_bad_variable_is_named(set_variables, name, value, named):
    with pytest.raises(SettingError, match=named):
        set_variables(**{name: value})
