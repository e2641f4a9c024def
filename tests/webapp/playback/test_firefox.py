"""Playwright drives only its own build of Firefox, so the system's is driven by Selenium."""

import pytest
from django.conf import settings
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.needs import program
from tests.webapp.playback import studies
from tests.webapp.playback.screens import (
    WATCH,
    check_colonoscopy_ran,
    number_and_stripe,
    with_its_mask,
)

pytestmark = [
    pytest.mark.urls("tests.webapp.playback.page"),
    pytest.mark.usefixtures("quick_surveys"),
]


@pytest.fixture(scope="module")
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    # With both paths given, Selenium downloads nothing.
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1280, 1000)
        yield driver


@pytest.fixture
def open_player(firefox, live_server, client_as):
    def open_player(study):
        session = client_as("clinician").cookies[settings.SESSION_COOKIE_NAME]
        firefox.get(f"{live_server.url}/login/")
        firefox.add_cookie({"name": session.key, "value": session.value})
        firefox.get(f"{live_server.url}/alone/{study.pk}")
        playhead = found(firefox, ".player-seek[aria-valuetext]")
        firefox.execute_script("arguments[0].focus()", playhead)

    yield open_player
    firefox.get("about:blank")


def found(firefox, selector):
    return WebDriverWait(firefox, 60, 0.05).until(
        lambda _: _.find_element(By.CSS_SELECTOR, selector)
    )


def seen(firefox, frame):
    screen = found(firefox, f'.player-screen[data-frame="{frame}"]:not([hidden])')
    return number_and_stripe(screen.screenshot_as_png)


def press(firefox, *keys):
    ActionChains(firefox).send_keys(*keys).perform()


def test_stored_video_and_batches_seek_step_and_play_as_one(firefox, open_player, numbered):
    study = studies.colonoscopy(numbered(), numbered("hevc.mp4"))
    studies.prepare_ahead()
    open_player(study)
    assert seen(firefox, 51) == with_its_mask(51)
    press(firefox, Keys.RIGHT)
    assert seen(firefox, 56) == with_its_mask(56)
    press(firefox, ".")
    assert seen(firefox, 57) == (57, None)
    press(firefox, Keys.LEFT, "m")
    assert seen(firefox, 56) == (56, None)
    assert not study.events.filter(action="played").exists()

    press(firefox, "m", Keys.HOME, "]", "]", Keys.SPACE)
    found(firefox, '.player:not(.is-playing) .player-seek[aria-valuenow="7.800"]')
    assert seen(firefox, 96) == with_its_mask(96)
    played = "return [...document.querySelectorAll('video')].map(each => each.played.length > 0)"
    assert firefox.execute_script(played) == [True, False]
    assert study.events.filter(action="played").count() == 1


def test_batches_play_every_frame_with_the_nearest_mask(firefox, open_player, numbered):
    open_player(studies.colonoscopy(numbered("mpeg2.mpg")))
    assert seen(firefox, 26) == with_its_mask(26)
    firefox.execute_script(f"({WATCH})()")
    press(firefox, "]", Keys.SPACE)
    found(firefox, '.player:not(.is-playing) .player-seek[aria-valuenow="3.800"]')
    assert seen(firefox, 96) == with_its_mask(96)
    check_colonoscopy_ran(firefox.execute_script("return painted"), 96)


@pytest.mark.parametrize("form", ["frames", "h264.mp4"])
def test_the_mask_stays_on_its_frame_while_a_capsule_runs(firefox, open_player, tmp_path, form):
    study = studies.capsule_in(form, tmp_path, 150)
    studies.prepare_ahead()
    open_player(study)
    assert seen(firefox, 1) == with_its_mask(1)
    firefox.execute_script(f"({WATCH})()")
    press(firefox, "]", "]", "]", Keys.SPACE)
    assert seen(firefox, 150) == with_its_mask(150)
    painted = list(map(tuple, firefox.execute_script("return painted")))
    assert painted
    assert painted == [with_its_mask(number) for number, _ in painted]
