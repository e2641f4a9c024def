import pytest
from playwright.sync_api import expect

from tests.drill.archive import Archive
from tests.drill.drill import SHORT, Drill
from tests.drill.record import Record
from tests.drill.setups import Embedded, Production
from tests.system.installation import Site
from tests.system.portal import sign_in
from tests.webapp.browser import open_tab


@pytest.fixture(scope="module", params=[Embedded, Production])
def drill(request, tmp_path_factory):
    """At rest after its faults, and still serving until the last test."""
    folder = tmp_path_factory.mktemp("drill")
    with (
        request.param(folder) as setup,
        Archive(folder / "pacs", setup.front.node, SHORT.senders) as archive,
        Record() as record,
    ):
        drill = Drill(setup, archive, record)
        drill.strike(SHORT)
        assert list(drill.settle()) == []
        yield drill


def test_sound_studies_are_delivered_and_damaged_ones_fail(drill):
    assert drill.outcomes() == {("sound", "delivered"): 22, ("damaged", "failed"): 2}


def test_every_analysis_worker_took_part(drill):
    for site, roles in drill.setup.sites.items():
        assert ("Analysed study" in site.log.read_text()) == ("analysis" in roles)


def test_the_portal_shows_the_pictures_that_a_worker_stored(drill, chromium):
    site = drill.setup.front
    site.add_user()
    [(study,), *_] = drill.setup.query("SELECT id FROM studies_study WHERE state = 'delivered'")
    with open_tab(chromium) as page:
        sign_in(page, site)
        page.goto(f"{site.url}studies/{study}/")
        expect(page.locator("main img").first).not_to_have_js_property("naturalWidth", 0)


def test_a_home_with_another_key_is_refused(drill, tmp_path):
    stranger = Site(tmp_path)
    stranger.environment = drill.setup.front.environment | {"CLEARLUMEN_SECRET_KEY": "other" * 8}
    result = stranger.run("serve", "--only", "delivery", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: CLEARLUMEN_SECRET_KEY: this database is used with")


def test_nothing_is_lost_and_nothing_is_left(drill):
    assert list(drill.stop_and_inspect()) == []
