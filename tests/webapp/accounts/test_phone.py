"""Every page at the width of a phone, with the objects of `test_every_address`."""

from dataclasses import replace

from tests.webapp.accounts.furnished import furnish, import_preview
from tests.webapp.accounts.test_every_address import address_of, routes
from tests.webapp.made import make_study
from tests.webapp.review.reviewing import UNDECIDED, acted_out, correctable
from webapp.accounts.roles import Role
from webapp.demo.history import add_history
from webapp.demo.sites import DEMO

WIDTH = 390
# A table of figures may scroll within its card, as long as nothing in it is to be pressed.
OFF_THE_SCREEN = """width => {
  const wanted = "button, .button, input, select, .verdict, table:not(.scrolls *)";
  const isOff = ({ left, right }) => left < 0 || right > width;
  const faults = [...document.querySelectorAll(wanted)]
    .filter((each) => each.checkVisibility() && !each.closest(".unseen"))
    .filter((each) => isOff(each.getBoundingClientRect()))
    .map((each) => each.outerHTML.slice(0, 80));
  return document.documentElement.scrollWidth > width ? ["It scrolls.", ...faults] : faults;
}"""


def test_nothing_lies_off_the_screen(push, work, video, tmp_path, client_as, bearer, browse):
    bearer("studies")
    add_history(replace(DEMO, studies=60, cases=1, signable=False))
    client = client_as(*Role, username="clinician")
    objects = furnish(push, work, video, tmp_path, client)
    objects["quality/import/"] = import_preview(client)
    long = {"patient_name": f"Synthetic{'x' * 50}^Long", "endoscopist": "Synthetic" + "x" * 40}
    unsigned = correctable(acted_out(*UNDECIDED), indication="positive-test")
    make_study(endoscopist="SYNTHETIC, ALPHA")  # so that a merge is suggested
    make_study(state="failed", reason="It cannot be decoded.", **long)
    addresses = [address_of(route, objects) for route in routes() if not route.startswith("api/")]
    answers = {each: client.get(each) for each in [*addresses, unsigned.get_absolute_url()]}
    pages = [
        address
        for address, answer in answers.items()
        if answer.status_code == 200 and answer.getvalue().startswith(b"<!doctype html>")
    ]
    assert len(pages) > 40

    size = {"viewport": {"width": WIDTH, "height": 844}, "has_touch": True}
    page, faults = browse(*Role, username="clinician", expected=["Failed to load"], **size), {}
    for address in pages:
        page.goto(address)
        faults[address] = page.evaluate(OFF_THE_SCREEN, WIDTH)
    assert not {address: found for address, found in faults.items() if found}
