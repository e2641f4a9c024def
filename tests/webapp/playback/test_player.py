import re

import numpy as np
import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.webapp import made
from tests.webapp.browser import check_accessibility
from tests.webapp.playback import studies
from tests.webapp.playback.screens import (
    WATCH,
    check_colonoscopy_ran,
    number_and_stripe,
    with_its_mask,
)
from tests.webapp.queues import run_delivery_queue
from webapp.accounts.roles import Role
from webapp.playback import stills
from webapp.playback.isolation import BusyError

pytestmark = [
    pytest.mark.urls("tests.webapp.playback.page"),
    pytest.mark.usefixtures("quick_surveys"),
]

LISTEN = "document.addEventListener('landmarks-moved', event => window.moved = event.detail)"
NOTE_TIMES = """() => {
    const player = document.getElementById("player");
    window.times = [];
    const note = () => player.matches(".is-playing") && times.push(Number(player.dataset.timeS));
    new MutationObserver(note).observe(player, {attributeFilter: ["data-time-s"]});
}"""
TELL = """([name, detail]) =>
    document.getElementById('player').dispatchEvent(new CustomEvent(name, {detail}))"""


@pytest.fixture
def open_player(browse):
    def open_player(study, **options):
        page = browse(Role.CLINICIAN, **options)
        page.goto(f"/alone/{study.pk}")
        expect(playhead(page)).to_have_attribute("aria-valuetext", re.compile("."))
        page.evaluate(LISTEN)
        playhead(page).focus()
        return page

    return open_player


def playhead(page):
    return page.get_by_role("slider", name="Playhead")


def seen(page, frame, camera=0):
    """The number and the mask in the pixels on the screen, once it claims to show that frame."""
    screen = page.locator(".player-screen:visible").nth(camera)
    expect(screen).to_have_attribute("data-frame", str(frame))
    return number_and_stripe(screen.screenshot())


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_two_videos_play_as_one_with_each_mask_on_its_frame(open_player, numbered):
    study = studies.colonoscopy(numbered(), numbered("h264-uneven.mp4"))
    page = open_player(study)
    assert seen(page, 51) == with_its_mask(51), "it opens at the start of the right colon"
    press(page, "ArrowRight")
    assert seen(page, 56) == with_its_mask(56)
    press(page, ".")
    assert seen(page, 57) == (57, None)
    press(page, "ArrowLeft", "m")
    assert seen(page, 56) == (56, None)
    press(page, "m")
    page.get_by_text("Worst frame", exact=True).click()
    assert seen(page, 16) == with_its_mask(16)
    expect(page.get_by_text("Video 2 of 2")).to_be_visible()
    check_accessibility(page)
    assert not study.events.filter(action="played").exists(), "stills are no playing"

    with page.expect_response("**/playing"):
        press(page, "Home", "]", "]", "Space")
    assert study.events.filter(action="played").count() == 1
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    expect(playhead(page)).to_have_attribute("aria-valuenow", "7.800")
    assert seen(page, 96) == with_its_mask(96)
    assert page.evaluate("[...document.querySelectorAll('video')].every(v => v.played.length)")


@pytest.mark.parametrize("form", ["frames", "h264.mp4"])
def test_the_mask_stays_on_its_frame_while_a_capsule_runs(open_player, tmp_path, form):
    study = studies.capsule_in(form, tmp_path, 150)
    studies.prepare_ahead()
    page = open_player(study)
    assert seen(page, 1) == with_its_mask(1)
    page.evaluate(WATCH)
    press(page, "]", "]", "]", "Space")
    assert seen(page, 150) == with_its_mask(150)
    painted = list(map(tuple, page.evaluate("painted")))
    assert painted
    assert painted == [with_its_mask(number) for number, _ in painted]


@pytest.mark.parametrize("kind", ["h264.mp4", "hevc.mp4"])
def test_a_loop_repeats_its_stretch_until_the_next_command(open_player, numbered, kind):
    study = studies.colonoscopy(numbered(kind))
    page = open_player(study)
    page.evaluate(NOTE_TIMES)
    page.evaluate(TELL, ["loop-changed", {"start_s": 3.2, "end_s": 3.8, "time_s": 3.4}])
    page.wait_for_function("() => times.filter((time, n) => time < times[n - 1]).length >= 2")
    assert all(3.19 < time_s < 3.81 for time_s in page.evaluate("times"))
    press(page, "Home")
    assert seen(page, 1) == with_its_mask(1)
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert not study.events.filter(action="played").exists()


@pytest.mark.parametrize(("kind", "keys"), [("hevc.mp4", "]"), ("mpeg2-interlaced.ts", "")])
def test_other_video_plays_seeks_and_steps_with_no_worker(open_player, numbered, kind, keys):
    study = studies.colonoscopy(numbered(kind))
    page = open_player(study)
    assert seen(page, 26) == with_its_mask(26)
    press(page, "End", ",")
    assert seen(page, 95) == (95, None)
    press(page, "Home", "Shift+ArrowRight", "PageDown", "PageDown", "PageDown", "PageDown")
    assert seen(page, 56) == with_its_mask(56)
    assert not study.events.filter(action="played").exists()
    page.evaluate(WATCH)
    page.evaluate("addEventListener('timeupdate', () => window.isWatched = true, true)")
    with page.expect_response("**/playing"):
        press(page, *keys, "Space")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert seen(page, 96) == with_its_mask(96)
    check_colonoscopy_ran(page.evaluate("painted"), 96)
    assert study.events.filter(action="played").count() == 1
    assert page.evaluate("window.isWatched"), "watching keeps the session alive"


def test_playing_waits_for_a_busy_server_and_leaves_no_frame_out(open_player, monkeypatch):
    def refuse(*arguments):
        raise BusyError

    page = open_player(studies.capsule(studies.frames_object(20), frames=20), expected=["503"])
    assert seen(page, 1) == with_its_mask(1)
    page.evaluate(WATCH)
    with monkeypatch.context() as patch:
        patch.setattr(stills, "batch", refuse)
        press(page, "Space")
        expect(page.get_by_text("The server is busy")).to_be_visible()
    assert seen(page, 20) == with_its_mask(20)
    expect(page.get_by_text("The server is busy")).to_be_hidden()
    assert set(map(tuple, page.evaluate("painted"))) >= set(map(with_its_mask, range(2, 21)))


def test_the_player_starts_once_a_worker_has_surveyed(open_player, numbered, monkeypatch):
    monkeypatch.setattr(stills, "SURVEY_LIMIT_S", 0)
    page = open_player(studies.colonoscopy(numbered("hevc.mp4")))
    expect(page.get_by_text("Preparing the video")).to_be_visible()
    press(page, "Space")
    run_delivery_queue()
    assert seen(page, 96) == with_its_mask(96)
    expect(page.get_by_text("Preparing the video")).to_be_hidden()


def test_batches_stand_in_for_a_video_that_the_browser_refuses(browse, numbered):
    page = browse(Role.CLINICIAN)
    page.route("**/video.mp4*", lambda route: route.fulfill(body="no video"))
    page.goto(f"/alone/{studies.colonoscopy(numbered()).pk}")
    expect(page.locator("figcaption")).to_have_text(re.compile("Frame 26 .* visible$"))
    assert seen(page, 26) == with_its_mask(26)


def test_capsule_cameras_keep_acquisition_time_and_get_their_landmarks(open_player):
    study = studies.capsule(studies.frames_object(40), studies.frames_object(40))
    studies.prepare_ahead()
    page = open_player(study)
    press(page, "Shift+ArrowRight", "ArrowRight")
    expect(page.locator(".player-clock")).to_contain_text("2:10.0")
    assert [seen(page, 14), seen(page, 13, camera=1)] == [with_its_mask(14), with_its_mask(13)]
    page.get_by_role("button", name="Right colon starts here").click()
    expect(page.get_by_text("where the transverse colon starts")).to_be_visible()
    press(page, "ArrowRight", "t")
    assert page.evaluate("window.moved") == {"transverse": 135}
    press(page, "ArrowRight", "l")
    assert page.evaluate("window.moved") == {"left": 140}
    check_accessibility(page)
    page.get_by_label("Speed").select_option("4")
    page.get_by_role("button", name="Play", exact=True).click()
    assert [seen(page, 40), seen(page, 40, camera=1)] == [with_its_mask(40)] * 2


def test_landmarks_move_in_order_and_only_while_editable(open_player):
    study = made.make_study(made.colonoscopy_result([3, 2, 1]), video_removed_at=timezone.now())
    page = open_player(study)
    expect(page.get_by_text("The video has been removed.")).to_be_visible()
    expect(page.get_by_text("This result has no masks")).to_be_visible()
    transverse = page.get_by_role("slider", name="Start of the transverse colon")
    transverse.focus()
    press(page, "ArrowRight", "Shift+ArrowLeft")
    assert page.evaluate("window.moved") == {"transverse": 111}
    transverse.drag_to(playhead(page), target_position={"x": 5, "y": 20})
    assert page.evaluate("window.moved") == {"transverse": 61}

    playhead(page).focus()
    press(page, "Home", "PageUp", "l")
    assert page.evaluate("window.moved") == {"right": 8, "transverse": 16, "left": 24}
    expect(page.get_by_text("That also moved the start of")).to_be_visible()

    findings = study.result.findings_json
    doubt = {"earliest_s": 100, "latest_s": 130, "source": "estimated"}
    findings["landmarks"]["transverse"] |= doubt
    page.evaluate(TELL, ["findings-changed", {"findings": findings}])
    expect(transverse).to_have_attribute("aria-valuetext", "2:00, estimated, between 1:40 and 2:10")
    page.evaluate(TELL, ["landmarks-editable", False])
    transverse.press("ArrowRight")
    press(page, "t")
    expect(transverse).to_have_attribute("aria-valuenow", "120.0")
    check_accessibility(page)


def test_100_000_frames_zoom_by_keys_buttons_wheel_and_pinch(open_player):
    study = made.make_study(made.capsule_result(np.linspace(0, 1, 100_000), step_s=0.36))
    page = open_player(study, has_touch=True)
    shown = page.get_by_label("Scroll the timeline")
    press(page, "+")
    expect(shown).to_have_attribute("aria-valuetext", "0:00 to 5:00:00")
    page.get_by_role("button", name="Zoom in").click()
    expect(shown).to_have_attribute("aria-valuetext", "0:00 to 2:30:00")
    shown.press("End")
    expect(shown).to_have_attribute("aria-valuetext", "7:30:00 to 10:00:00")
    playhead(page).hover()
    page.mouse.wheel(0, 2000)
    expect(shown).to_have_attribute("aria-valuetext", "0:00 to 10:00:00")

    box, touch = playhead(page).bounding_box(), page.context.new_cdp_session(page)
    middle = box["x"] + box["width"] / 2
    for kind, reach in [("touchStart", 40), ("touchMove", 80), ("touchMove", 160), ("touchEnd", 0)]:
        fingers = [{"x": middle + side * reach, "y": box["y"] + 40} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(shown).to_have_attribute("aria-valuetext", re.compile(r"3:4[45]:\d\d to 6:1[45]:\d\d"))
    expect(playhead(page)).to_have_attribute("aria-valuenow", "0.000")
    playhead(page).tap()
    expect(playhead(page)).to_have_attribute("aria-valuetext", re.compile(r"^(4:59|5:00).*50% vis"))
