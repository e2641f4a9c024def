"""The report text, and links from other systems."""

import pytest
from playwright.sync_api import expect

from tests.findings import NO_CECUM, WITH_GAPS
from tests.webapp.browser import check_accessibility
from tests.webapp.ehr.studies import CLEAN, DIRTY, analysed, sign, withdraw
from tests.webapp.review.reviewing import Tab, capsule, correctable, signable
from webapp.audit.models import Event
from webapp.ehr.text import report_text
from webapp.studies.models import Result


def test_a_signed_report_reads_as_sentences(listener, alice):
    tab = Tab(alice, study := signable())
    assert "The report goes to Record." in tab.text
    tab.sign(comment="Washed\nwell")
    text = report_text(study.report)
    assert text.startswith(
        "Colonoscopy: bowel preparation inadequate, BBPS 6 of 9 (right colon 1, transverse colon 2,"
        " left colon 3). Cecum confirmed. Withdrawal time 3 min 0 s."
    )
    assert "3 months" in text and "Comment: Washed well. Signed by Alice Tester on" in text
    assert text in Tab(alice, study).text.replace("&#x27;", "'")


@pytest.mark.parametrize(
    "findings, words",
    [
        (NO_CECUM, "for all that was seen. Cecum not confirmed."),
        (WITH_GAPS, "Part of the examination is missing."),
        (capsule()[1], "CC-Clear 1 of 3. Mucosa visible: 75%."),
    ],
)
def test_an_unsigned_text_says_so_and_hides_no_doubt(findings, words):
    text = report_text(Result(findings_json=findings.model_dump(mode="json")))
    assert words in text and "not verified by a clinician" in text


def test_the_button_copies_with_and_without_the_clipboard_interface(browse, listener):
    study = sign(correctable(), corrections_json={"comment": "<b>&amp;"})
    page = browse("clinician", permissions=["clipboard-read", "clipboard-write"])
    page.goto(study.get_absolute_url())
    check_accessibility(page)
    for preparation in "", "navigator.clipboard.writeText = undefined":
        page.evaluate(f"navigator.clipboard.writeText('').then(() => {{ {preparation} }})")
        page.get_by_role("button", name="Copy report text").click()
        expect(page.locator("#copied")).to_have_text("Copied.")
        assert page.evaluate("navigator.clipboard.readText()") == report_text(study.report)


def test_a_link_survives_signing_in(client, django_user_model):
    django_user_model.objects.create_user("bob", password="pass", roles=["clinician"])
    study = analysed(accession_number="A 1/&é")
    address = client.get("/studies/open/", {"accession": "A 1/&é"}).url
    entered = {"username": "bob", "password": "pass"}
    entered["next"] = client.get(address).context["next"]
    assert client.post("/login/", entered, follow=True).redirect_chain[-1][0] == (
        study.get_absolute_url()
    )


def test_a_link_opens_one_study_or_asks(alice):
    def opened(**asked):
        answer = alice.get("/studies/open/", asked)
        return getattr(answer, "url", answer.status_code)

    first = analysed(CLEAN, accession_number="A")
    assert opened(uid=first.uid) == opened(accession=" A", uid="") == first.get_absolute_url()
    assert opened(accession="B") == opened(accession="A", patient="P2") == 404
    for unclear in {}, {"accession": ""}, {"patient": "P1"}, {"accession": ["A", "B"]}:
        assert opened(**unclear) == 400
    assert opened(accession="A", patient_id="P2") == opened(uid="\0") == 400

    second = analysed(DIRTY, accession_number="A")
    assert opened(accession="A") == 200
    assert set(Event.objects.latest("id").shown()) == {first.pk, second.pk}
    withdraw(first)
    assert opened(accession="A") == second.get_absolute_url()
    assert opened(uid=first.uid) == first.get_absolute_url()  # which says that it is withdrawn
    withdraw(analysed(accession_number="A", patient_id="P2"))
    assert opened(accession="A") == 200  # the link may be meant for that patient
    assert opened(accession="A", patient="P1") == second.get_absolute_url()
