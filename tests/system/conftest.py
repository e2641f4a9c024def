import pytest

from dicom_node.services.stand_in import StandInPacs
from tests.system.installation import Site
from tests.webapp.browser import open_tab


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def pacs(site, tmp_path):
    with StandInPacs(tmp_path / "pacs") as pacs:
        site.add_peer(pacs.peer)
        yield pacs


@pytest.fixture
def page(chromium):
    # A page keeps asking for news after its server has stopped.
    with open_tab(
        chromium, expected=["ERR_CONNECTION", "htmx:sendError", "htmx:afterRequest"]
    ) as page:
        yield page
