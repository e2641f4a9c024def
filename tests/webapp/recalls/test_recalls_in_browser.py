from datetime import date

from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from tests.webapp.recalls.conftest import EXAMINED, examined
from tests.webapp.review.reviewing import signable


def test_from_the_signature_to_the_repeat(browse):
    study = signable(performed_on=EXAMINED)
    page = browse("clinician", "administrator")
    page.goto(study.get_absolute_url())
    expect(page.locator(".advice")).to_contain_text("The indication is unknown")
    page.get_by_label("Indication").select_option("Screening")
    expect(page.locator(".advice")).to_contain_text("It is due by 31 Jan 2026.")
    page.get_by_role("button", name="Sign", exact=True).click()
    page.get_by_role("link", name="Not booked").click()
    page.get_by_label("Booked", exact=True).check()
    page.get_by_label("Date of the appointment").fill("2025-03-01")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The appointment has passed.")).to_be_visible()
    check_accessibility(page)

    examined((3, 3, 3), performed_on=date(2025, 3, 1))
    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_text("1 Mar 2025 may be the repeat")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("link", name="Synthetic, One").click()
    page.get_by_role("button", name="Count it as the repeat").click()
    expect(page.get_by_text("Done on 1 Mar 2025")).to_be_visible()
    page.goto("/recall-intervals/")
    check_accessibility(page)
