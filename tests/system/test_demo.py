import re
import signal

from playwright.sync_api import expect

from tests.system.installation import PATIENCE_S
from tests.system.portal import sign_in


def test_the_demo_scores_three_synthetic_studies_and_leaves_nothing(site, page):
    site.environment["CLEARLUMEN_DATABASE_URL"] = f"sqlite:///{site.folder}/real.sqlite3"
    site.environment["CLEARLUMEN_STORAGE_FOLDER"] = str(site.folder)
    site.environment["CLEARLUMEN_SECRET_KEY_FILE"] = str(site.folder / "not to be read")
    with site.serving("demo"):
        login = site.wait(
            lambda: re.search(r"User: +(\S+)\s+Password: +(\S+)", site.log.read_text())
        )
        assert site.url in site.log.read_text()
        sign_in(page, site, *login.groups())
        # The list keeps itself current.
        pushed = page.get_by_role("row").filter(has_text=re.compile(r"SYNTHETIC-\d"))
        delivered = pushed.filter(has_text="Delivered")
        expect(delivered).to_have_count(3, timeout=PATIENCE_S * 1000)
        for name in ("Adequate", "Inadequate"):
            row = delivered.filter(has_text=f"Synthetic, {name}")
            expect(row.locator(".verdict")).to_have_text(name)
        expect(delivered.filter(has_text="Synthetic, Capsule")).to_contain_text("CC-Clear")
        site.wait(lambda: "Added a year of synthetic history" in site.log.read_text())
        page.get_by_role("link", name="Recalls").click()
        expect(page.get_by_role("row").filter(has_text="Overdue").first).to_be_visible()
        page.goto(re.search(r"Record: +(\S+)", site.log.read_text())[1])
        expect(page.get_by_role("heading", name="Preliminary: Synthetic")).to_have_count(3)
        site.process.send_signal(signal.SIGINT)
        assert site.process.wait(PATIENCE_S) == 0
    assert {path.name for path in site.folder.rglob("*")} == {"log", "tmp"}
