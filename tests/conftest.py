import os

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.needs import program
from tests.webapp.audit.emptying import flushable_trail, no_earlier_head  # noqa: F401

# Each core already runs a test, and torch's threads crawl when they have to wait for one.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole run: while Playwright's event loop exists, Django refuses queries."""
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=program("chromium"))
