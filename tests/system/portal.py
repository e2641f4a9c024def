"""Steps in the browser."""

from playwright.sync_api import expect

from tests.system.installation import PASSWORD, USER


def sign_in(page, site, user=USER, password=PASSWORD):
    page.goto(site.url)
    page.get_by_label("User name").fill(user)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Studies", exact=True)).to_be_visible()
