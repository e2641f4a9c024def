from click.testing import CliRunner
from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from webapp.api.models import Token
from webapp.audit.models import Event
from webapp.commands import shared
from webapp.commands.administration import token


def status(client, secret):
    return client.get("/api/v1/studies", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_an_administrator_makes_and_revokes_a_token(browse, client_as, client):
    client_as("clinician")
    page = browse("administrator")
    page.goto("/tokens/")
    page.get_by_label("Name").fill("<b>Reporting</b>")
    page.get_by_label("Owner").select_option("administrator")
    page.get_by_label("Read studies").check()
    page.get_by_role("button", name="Make the token").click()
    expect(page.get_by_text("do not allow the scope studies")).to_be_visible()
    page.get_by_label("Owner").select_option("clinician")
    page.get_by_role("button", name="Make the token").click()
    secret = page.locator("#secret").inner_text()
    check_accessibility(page)
    assert status(client, secret) == 200
    assert secret not in str([*Token.objects.values(), *Event.objects.values()])
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("“<b>Reporting</b>” is revoked")).to_be_visible()
    assert status(client, secret) == 401
    assert Event.objects.filter(action="token-changed", actor="administrator").count() == 2


def test_the_command(client_as, client, monkeypatch):
    monkeypatch.setattr(token, "database", shared.plain_errors)  # Django is up already
    client_as("clinician")

    def run(line):
        return CliRunner().invoke(token.command, line.split())

    assert "no such active user" in run("add RIS --user nobody --scope studies").output
    assert "days" in run("add RIS --user clinician --scope studies --days 0").output
    secret = run("add RIS --user clinician --scope studies").stdout.strip()
    assert status(client, secret) == 200
    assert run(f"revoke {Token.objects.get().pk}").exit_code == 0
    assert "revoked" in run("list").output
    assert status(client, secret) == 401
