from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from tests.webapp.labelling.filmed import filmed_study
from webapp.labelling.models import Answer, Question, Score


def expect_shown(page, item):
    expect(page.locator("#shown")).to_have_attribute("data-item", str(item.pk))


def test_one_key_labels_and_one_takes_it_back(browse, work):
    page = browse("clinician", expected=["ERR_"])
    page.goto("/labelling/")
    expect(page.get_by_text("Nothing is left")).to_be_visible()
    filmed_study()
    with page.expect_response("**/next/"):
        page.reload()
    work()
    first, second, third, fourth, *_ = Question.objects.filter(kind="patches").order_by("-doubt")
    for question, key in ((first, "d"), (second, "c"), (third, "z"), (second, "P")):
        expect_shown(page, question)
        page.keyboard.press(key)
    expect_shown(page, third)
    check_accessibility(page)
    page.get_by_role("button", name="Clean").click()
    expect(page.locator("#progress")).to_contain_text("3 labelled by you")
    saved = dict(Answer.objects.values_list("question", "value"))
    assert saved == {first.pk: "dirty", second.pk: "partial", third.pk: "clean"}

    # The next picture is loaded already, and an answer that is not saved comes back.
    page.route("**/questions/**", lambda route: held.append(route), times=1)
    held = []
    expect_shown(page, fourth)
    page.keyboard.press("d")
    expect(page.locator("#shown")).not_to_have_attribute("data-item", str(fourth.pk))
    with page.expect_event("requestfailed"):
        while not held:
            page.evaluate("0")
        held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect_shown(page, fourth)


def test_a_reader_scores_clips_blind(browse, work, client_as):
    study = filmed_study()
    client_as("clinician", username="ben")
    page = browse("clinician", username="anna")
    page.goto("/labelling/rounds/new/")
    page.get_by_label("Title").fill("<b>Spring</b>")
    page.get_by_label("ben").check()
    check_accessibility(page)
    page.get_by_role("button", name="Open the round").click()
    expect(page.get_by_role("heading", name="<b>Spring</b>")).to_be_visible()
    work()
    page.get_by_role("link", name="Score clips").click()
    assert 5.5 < page.locator("video").evaluate("video => video.duration") <= 6
    check_accessibility(page)
    assert study.patient_id not in page.content()
    given = {}
    for key in "013":
        expect(page.locator("#shown")).not_to_have_attribute("data-item", "")
        clip = page.locator("#shown").get_attribute("data-item")
        given[int(clip)] = int(key)
        page.keyboard.press(key)
        expect(page.locator("#shown")).not_to_have_attribute("data-item", clip)
    expect(page.locator("#progress")).to_have_text("3 of 3 scored")
    assert dict(Score.objects.values_list("clip", "value")) == given
    page.get_by_role("link", name="See how far").click()
    expect(page.get_by_role("row", name="ben")).to_contain_text("0 of 3")
    check_accessibility(page)


def test_a_double_click_answers_once_and_colleagues_questions_are_awaited(
    browse, work, client_as, ask
):
    filmed_study()
    ask(ben := client_as("clinician", username="ben"), "/labelling/frames/")
    work()
    ask(ben, "/labelling/cecum/")
    page = browse("clinician")
    page.goto("/labelling/cecum/")
    expect(page.get_by_text("Colleagues have the remaining")).to_be_visible()
    expect(page.get_by_text("Nothing is left")).to_be_hidden()

    page.goto("/labelling/frames/")
    first, second, third, *_ = Question.objects.filter(kind="frames").order_by("-doubt", "pk")
    for question, name in ((first, "Clean"), (second, "Unprepared"), (third, "Undo")):
        expect_shown(page, question)
        page.get_by_role("button", name=name).first.dblclick(delay=200)
    expect_shown(page, second)
    expect(page.locator("#progress")).to_contain_text("1 labelled by you")
    assert dict(Answer.objects.values_list("question", "value")) == {first.pk: "3"}
