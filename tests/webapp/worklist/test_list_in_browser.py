import re

from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from tests.webapp.made import colonoscopy_result, make_study
from webapp.audit.models import Event
from webapp.studies.models import Study


def test_search_filter_progress_and_retry(browse):
    make_study(colonoscopy_result((1, 2, 3)), patient_name="Müller^Zoë")
    busy = make_study(patient_name="Busy^Bo", state="analysing", progress=0.25)
    make_study(patient_name="Broken^Bea", state="failed", reason="The video is cut short.")
    page = browse("clinician")
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/")
    check_accessibility(page)

    link = page.get_by_role("link", name="Busy, Bo")
    link.focus()
    Study.objects.filter(pk=busy.pk).update(progress=0.75)
    expect(page.get_by_text("75%")).to_be_visible()
    expect(link).to_be_focused()
    assert Event.objects.filter(action="listed").count() == 1

    page.get_by_label("Search").press_sequentially("zoe mull")
    expect(page.locator("#count")).to_have_text("1 study, newest first")
    expect(page.get_by_label("Search")).to_be_focused()
    page.get_by_label("Needs my review").check()
    expect(page).to_have_url(re.compile(r"review=on&search="))
    page.reload()
    expect(page.get_by_label("Search")).to_have_value("zoe mull")
    page.get_by_label("Search").press("ArrowDown")
    expect(page.get_by_role("link", name="Müller, Zoë")).to_be_focused()
    check_accessibility(page)
    assert not any("zoe" in address for address in addresses)

    page.goto("/?state=failed")
    expect(page.get_by_text("The video is cut short.")).to_be_visible()
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_text("No study matches")).to_be_visible()

    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")  # no more polls
    page.context.clear_cookies(name="clearlumen_session")
    page.get_by_label("Search").fill("anybody")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
