"""What every test in Chromium checks."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=60_000)  # it waits on events, so only a failure takes this long

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


@contextmanager
def open_tab(chromium, expected=(), **options):
    """Anything on its console, such as a breach of the CSP, fails the test unless expected."""
    with chromium.new_context(**{"viewport": {"width": 1280, "height": 900}} | options) as context:
        page, messages = context.new_page(), []
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(str(error)))
        yield page
    unexpected = [each for each in messages if not any(text in each for text in expected)]
    assert not unexpected, unexpected


def check_accessibility(page):
    # Preloading fetches the style sheets in a way that the CSP forbids.
    options = {"runOnly": WCAG_22_AA, "resultTypes": ["violations"], "preload": 0}
    results = Axe().run(page, options=options)
    assert not results.violations_count, results.generate_report()
