import pytest
from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from tests.webapp.made import make_study
from tests.webapp.review.reviewing import (
    Tab,
    capsule,
    colonoscopy,
    correctable,
    pdf_pages,
    signable,
)
from webapp.review.models import Draft
from webapp.studies.models import State, Study

pytestmark = pytest.mark.django_db(transaction=True)


def opened(browse, study, **options):
    page = browse("clinician", **options)
    page.goto(study.get_absolute_url())
    if study.result:
        page.wait_for_selector(".player-seek[aria-valuetext]")
    return page


def test_correct_sign_and_amend(browse):
    study = signable()
    page = opened(browse, study)
    check_accessibility(page)
    standing = page.locator("#standing")

    cecum = page.locator('.player-landmark[data-segment="right"]')
    box = cecum.bounding_box()
    cecum.hover()
    page.mouse.down()
    page.mouse.move(box["x"] - 100, box["y"], steps=4)
    expect(standing).to_have_text("Inadequate, BBPS 0 + 2 + 3 = 5")  # before it is let go
    page.mouse.up()
    page.get_by_role("button", name="Reset").click()
    expect(standing).to_have_text("Inadequate, BBPS 1 + 2 + 3 = 6")

    page.get_by_role("radiogroup", name="Right colon").get_by_label("2").check()
    expect(page.locator("#verdict")).to_have_text("Adequate")
    expect(page.locator("#outcome")).to_contain_text("Automatic result: inadequate")
    check_accessibility(page)
    page.get_by_role("button", name="Sign", exact=True).last.click()
    reason = page.get_by_label("Reason for the score of the right colon")
    expect(reason).to_be_focused()
    reason.fill("Washed")
    page.get_by_role("button", name="Sign", exact=True).last.click()
    expect(page.get_by_role("heading", name="Signed report")).to_be_visible()
    check_accessibility(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PDF").click()
    assert "Washed" in pdf_pages(download.value.path())[0]

    page.get_by_role("button", name="Amend").click()
    expect(page.get_by_role("heading", name="Amend version 1")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("Incomplete procedure").check()
    expect(page.locator("#verdict")).to_have_text("Indeterminate")
    page.get_by_label("Reason for the amendment").fill("Cecum not reached")
    page.get_by_role("button", name="Sign", exact=True).last.click()
    expect(page.locator("#panel")).to_contain_text("Version 2")
    assert [report.findings.verdict for report in study.reports.all()] == [
        "adequate",
        "indeterminate",
    ]


def test_confirm_the_cecum_and_sign_by_keyboard(browse):
    following, study = correctable(), signable(colonoscopy((3, 3, 3), landmarks_s=None))
    page = opened(browse, study)
    with page.context.expect_page():  # on a link, these keys must not sign
        page.get_by_role("link", name="Model card").press("Control+Enter")
    page.evaluate("document.getElementById('session').showModal()")
    page.keyboard.press("Control+Enter")  # nor behind the idle warning
    page.keyboard.press("Escape")
    page.get_by_label("The cecum was reached").press("Space")
    expect(page.locator("#verdict")).to_have_text("Adequate")
    page.get_by_label("Comment").press_sequentially("Fine\n")  # Enter alone must not sign
    page.keyboard.type(" view")
    with page.expect_response(f"**{following.get_absolute_url()}?next") as arrival:
        page.keyboard.press("Control+Enter")
    assert study.reports.get().corrections.comment == "Fine view"
    assert arrival.value.text().count(" disabled>Sign") == 2, "a second press signs nothing"
    expect(page.get_by_text("This is the next one")).to_be_visible()
    expect(page.get_by_role("button", name="Sign and open next")).to_be_enabled()
    assert not following.reports.exists()


def test_a_capsule_study_on_a_tablet(browse):
    tablet = {"viewport": {"width": 820, "height": 1180}, "has_touch": True}
    page = opened(browse, correctable(capsule()), **tablet)
    check_accessibility(page)
    for clip, segment in enumerate(["right", "transverse", "left"], 2):
        page.get_by_role("button", name=f"Clip {clip}").tap()
        page.locator(f'#player [data-do="{segment}"]').tap()
    expect(page.locator("#standing")).to_have_text("Adequate, CC-Clear 3 + 2 + 3 = 8")
    expect(page.locator("#outcome")).to_contain_text("Excellent")
    expect(page.get_by_role("radiogroup")).to_have_count(3)
    expect(page.locator("#saving")).to_have_text("Draft saved")
    assert page.evaluate("document.documentElement.scrollWidth") <= 820


def test_a_failed_save_is_told_and_a_second_editor_is_stopped(browse, bob):
    study = correctable()
    page = opened(browse, study, expected=["409", "503"])
    page.route("**/correct/", lambda route: route.fulfill(status=503, json={}), times=1)
    page.get_by_label("Previous colonic surgery").check()
    expect(page.locator("#saving")).to_have_text("Not saved")
    Tab(bob, study).correct(exclusions=["resection"])
    page.get_by_label("Defective video").check()
    expect(page.locator("#problems")).to_contain_text("edited by bob")
    expect(page.get_by_role("button", name="Sign and open next")).to_be_disabled()
    page.get_by_role("link", name="Load the current state").click()
    expect(page.get_by_label("Previous colonic surgery")).to_be_checked()
    assert Draft.objects.get().editor == "bob"


def test_a_worst_frame_leads_to_the_video(browse, push, work, video):
    study = push(video)
    work()
    study.refresh_from_db()
    page = opened(browse, study)
    frame = page.locator("#worst button").last
    frame.click()
    page.wait_for_function("image => image.naturalWidth", arg=frame.locator("img").element_handle())
    time_s = float(frame.get_attribute("data-seek-s"))
    expect(page.locator(".player-clock")).to_contain_text(f"0:{time_s:04.1f}")


def test_a_study_in_progress_turns_into_its_outcome(browse):
    page = opened(browse, make_study(state=State.ANALYSING, progress=0.3))
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "30")
    Study.objects.update(state=State.FAILED, reason="The video is damaged.")
    expect(page.get_by_role("button", name="Analyse again")).to_be_visible()
    check_accessibility(page)
