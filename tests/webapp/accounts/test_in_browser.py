import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.webapp.accounts.visits import (
    OTHER_PASSWORD,
    PASSWORD,
    leave_seconds,
    seconds_left,
    sign_in,
)
from tests.webapp.browser import check_accessibility, open_tab
from tests.webapp.made import make_study
from tests.webapp.playback import studies
from tests.webapp.playback.conftest import numbered, stream  # noqa: F401

HALF_A_MINUTE = 31_000  # how often a page asks the server


@pytest.fixture
def page(browse):
    """A patient's page, under a clock that the test moves."""
    page = browse("clinician", expected=["ERR_FAILED"])
    page.clock.install()
    page.goto(make_study(state="failed").get_absolute_url())
    return page


def next_question(page):
    with page.expect_response("/session/") as asked:
        page.clock.fast_forward(HALF_A_MINUTE)
    asked.value.finished()
    return asked.value.request.method


def test_an_abandoned_screen_is_warned_and_then_cleared(page):
    warning = page.get_by_role("alertdialog", name="Are you still there?")
    leave_seconds(50)
    assert next_question(page) == "GET"
    expect(warning).to_be_visible()
    check_accessibility(page)
    page.keyboard.press("Enter")
    expect(warning).to_be_hidden()
    assert seconds_left() > 800
    leave_seconds(-1)
    with page.expect_navigation():
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    expect(page.locator("[name=next]")).to_have_value(re.compile(r"^/studies/\d+/$"))


def test_the_screen_is_cleared_while_the_server_is_away_too(page):
    page.route("**/*", lambda route: route.abort())
    page.clock.fast_forward("15:01")
    expect(page.get_by_text("Synthetic, One").first).to_be_hidden()
    expect(page.get_by_text("Your session has run out")).to_be_visible()
    page.unroute("**/*")
    page.clock.fast_forward(HALF_A_MINUTE)
    expect(
        page.get_by_text("Synthetic, One").first
    ).to_be_visible()  # by the server's clock, it lives


def test_typing_and_watching_are_activity(page, numbered):  # noqa: F811
    page.keyboard.press("Shift")
    assert next_question(page) == "POST"
    study = studies.colonoscopy(numbered())
    studies.prepare_ahead()
    page.goto(study.get_absolute_url())
    video = page.locator("video")
    expect(video).to_have_js_property("readyState", 4)
    leave_seconds(100)
    video.evaluate("each => { each.play(); return new Promise(on => each.ontimeupdate = on) }")
    assert next_question(page) == "POST"
    assert seconds_left() > 800


def test_a_page_that_polls_goes_to_the_sign_in_page_when_the_session_has_ended(browse):
    page = browse("clinician")
    page.goto(make_study(state="analysing").get_absolute_url())
    Session.objects.all().delete()
    expect(page).to_have_url(re.compile(r"/login/\?next=/studies/\d+/$"))


def test_the_pages_of_accounts_work_and_are_accessible(browse):
    page = browse("administrator")
    page.goto("/users/")
    page.get_by_role("link", name="Add a user").click()
    page.get_by_label("User name").fill("bob")
    page.get_by_label("Temporary password").fill(OTHER_PASSWORD)
    page.get_by_label("The same again").fill("another")
    page.get_by_role("button", name="Add the user").click()
    expect(page.get_by_text("passwords differ")).to_be_visible()
    check_accessibility(page)
    for label in ("Temporary password", "The same again"):
        page.get_by_label(label).fill(OTHER_PASSWORD)
    page.get_by_role("button", name="Add the user").click()
    expect(page.get_by_text("Added bob.")).to_be_visible()
    for _ in range(5):
        sign_in("bob", "wrong")
    page.reload()
    check_accessibility(page)
    page.get_by_role("link", name="bob").click()
    expect(page.get_by_role("button", name="Unlock")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Disable").click()
    expect(page.get_by_role("row", name="bob")).to_contain_text("Disabled")
    page.get_by_role("banner").get_by_role("link", name="administrator").click()
    expect(page.get_by_label("Current password")).to_be_visible()
    check_accessibility(page)


def test_signing_in_and_out_from_a_second_tab(chromium, live_server, alice):
    with open_tab(chromium, base_url=live_server.url) as first:
        tabs = [first, first.context.new_page()]
        for tab in tabs:
            tab.goto("/login/?next=/account/")
        for tab in tabs:
            tab.get_by_label("User name").fill("alice")
            tab.get_by_label("Password").fill(PASSWORD)
            tab.get_by_role("button", name="Sign in").click()
            expect(tab).to_have_url("/account/")
        first.get_by_role("button", name="Sign out").click()
        expect(first.get_by_role("heading", name="Sign in")).to_be_visible()
