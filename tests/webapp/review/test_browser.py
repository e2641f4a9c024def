import re

import pytest
from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from tests.webapp.made import make_study, sign
from tests.webapp.review.reviewing import (
    CLEAN,
    UNDECIDED,
    Tab,
    acted_out,
    by_the_old_rules,
    capsule,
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
    expect(standing).to_contain_text("Inadequate, BBPS 0 +")  # before it is let go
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
    page.get_by_label("Stricture, looping").check()
    page.get_by_label("Reason for the amendment").fill("Cecum not reached")
    page.get_by_role("button", name="Sign", exact=True).last.click()
    expect(page.locator("#panel")).to_contain_text("Version 2")
    assert [report.findings.verdict for report in study.reports.all()] == [
        "adequate",
        "indeterminate",
    ]


def test_confirm_the_cecum_and_sign_by_keyboard(browse):
    following, study = correctable(), signable(by_the_old_rules())
    page = opened(browse, study)
    with page.context.expect_page():  # on a link, these keys must not sign
        page.get_by_role("link", name="Model card").press("Control+Enter")
    page.evaluate("document.getElementById('session').showModal()")
    page.keyboard.press("Control+Enter")  # nor behind the idle warning
    page.keyboard.press("Escape")
    page.get_by_label("The cecum was reached").press("Space")
    page.get_by_label("The recording is complete").press("Space")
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
    page.get_by_label("Hepatic flexure").fill("20:00")  # it combines with those of the timeline
    for clip, segment in [(2, "right"), (4, "left")]:
        page.get_by_role("button", name=f"Clip {clip}").tap()
        page.locator(f'#player [data-do="{segment}"]').tap()
    expect(page.locator("#standing")).to_have_text("Adequate, CC-Clear 3 + 2 + 3 = 8")
    expect(page.locator("#outcome")).to_contain_text("Excellent")
    expect(page.get_by_role("radiogroup")).to_have_count(4)
    expect(page.locator("#saving")).to_have_text("Draft saved")
    assert page.evaluate("document.documentElement.scrollWidth") <= 820


def asked(page, title):
    expect(page.locator("#questions:not([aria-busy]) h2")).to_have_text(title)
    page.wait_for_timeout(450)  # the card takes no answer sooner


def test_a_few_keys_settle_an_undecided_study(browse):
    page = opened(browse, correctable(acted_out(*UNDECIDED)))
    check_accessibility(page)
    page.keyboard.press("n")
    asked(page, "Why was the procedure incomplete?")
    page.keyboard.press("u")
    asked(page, "Where is the cecum?")
    page.get_by_role("button", name="This is the cecum").first.dblclick()
    asked(page, "Is the recording complete?")
    page.keyboard.press("y")
    asked(page, "Was this washed off?")
    expect(page.locator(".player-clock b")).to_have_text(re.compile("^2:[012]"))
    check_accessibility(page)
    page.locator(".player-seek").press("0")  # an answer, though the player knows this key too
    expect(page.locator("#verdict")).to_have_text("Inadequate")
    page.keyboard.press("u")
    asked(page, "Was this washed off?")
    page.keyboard.press("w")
    expect(page.locator("#verdict")).to_have_text("Adequate")
    expect(page.get_by_text("No question is left.")).to_be_visible()
    saved = Draft.objects.get().corrections
    assert (saved.cecum_s, saved.complete, saved.exclusions) == (20, True, [])
    assert [each.score for each in saved.answers] == ["washed"]


def test_stretches_and_the_end_are_marked_on_a_phone(browse):
    study = correctable(acted_out(*CLEAN))
    page = opened(browse, study, viewport={"width": 390, "height": 844})
    page.get_by_label("Kind of stretch").select_option("ileum")
    for key in ["Home", "s", "PageUp", "s", "End", "PageDown", "e"]:
        page.locator(".player-seek").press(key)
    expect(page.locator("#stretches")).to_contain_text("0:00.0 to 0:20.6, ileum")
    expect(page.locator("#saving")).to_have_text("Draft saved")
    assert Draft.objects.get().corrections.end_s == 185.2
    check_accessibility(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#stretches")).to_be_hidden()


def test_words_survive_a_reload_back_and_a_network_cut(browse):
    study = sign(correctable())
    page = opened(browse, study, expected=["Failed to load resource"])
    page.get_by_role("button", name="Amend").click()
    reason, comment = page.get_by_label("Reason for the amendment"), page.get_by_label("Comment")
    expect(reason).to_be_visible()
    page.wait_for_load_state()
    reason.press_sequentially("Second look")
    expect(page.locator("#saving")).to_have_text("Saving…")
    page.reload()
    expect(reason).to_have_value("Second look")

    page.context.set_offline(True)
    comment.fill("Polyp")
    expect(page.locator("#saving")).to_have_text("Not saved yet")
    page.context.set_offline(False)
    expect(page.locator("#saving")).to_have_text("Draft saved")
    assert Draft.objects.get().corrections.comment == "Polyp"

    comment.fill("Polyp removed")
    page.goto("/", wait_until="commit")
    page.go_back()
    expect(comment).to_have_value("Polyp removed")


def test_a_failed_save_is_retried_and_a_second_editor_is_stopped(browse, bob):
    study = correctable()
    page = opened(browse, study, expected=["409", "503"])
    page.route("**/correct/", lambda route: route.fulfill(status=503, json={}), times=1)
    page.get_by_label("Previous colonic surgery").check()
    expect(page.locator("#saving")).to_have_text("Not saved yet")
    expect(page.locator("#saving")).to_have_text("Draft saved")
    Tab(bob, study).correct(exclusions=["resection"], comment="Seen")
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
