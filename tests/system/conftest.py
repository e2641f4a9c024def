import pytest
from playwright.sync_api import sync_playwright

from dicom_node.stand_in import StandInPacs
from tests.needs import program
from tests.system.installation import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def pacs(site, tmp_path):
    with StandInPacs(tmp_path / "pacs") as pacs:
        site.add_peer(pacs.peer)
        yield pacs


@pytest.fixture
def page():
    """A browser tab. Anything on its console, such as a breach of the CSP, fails the test."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        messages = []
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", messages.append)
        yield page
        # The study list keeps asking for news after its server has stopped.
        assert [each for each in messages if "ERR_CONNECTION" not in str(each)] == []
