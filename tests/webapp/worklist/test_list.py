import re
from datetime import date

import numpy as np
import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st
from pytest_django.asserts import assertContains, assertNotContains

from tests.findings import CAPSULE_COLON, NO_CECUM, SIGMOIDOSCOPY, WITH_GAPS
from tests.webapp.made import capsule_result, colonoscopy_result, make_study, sign
from webapp.audit.models import Event
from webapp.audit_pages.patients import about_studies
from webapp.quality.merging import merge
from webapp.studies.models import Study, Urgency
from webapp.studies.search import words
from webapp.worklist.queue import next_for_review

CLEAN, DIRTY = colonoscopy_result((3, 3, 3)), colonoscopy_result((0, 0, 0))


@pytest.fixture
def clinician(client_as):
    return client_as("clinician")


def search(client, text, **filters):
    return client.post("/studies/search/", {"text": text, **filters}, follow=True)


def listed(response):
    return response.context["studies"]


@pytest.mark.parametrize(
    "text",
    [
        "zoe",
        "ZOË o'neill",
        "oneill, zo",
        "Sørensen",
        "sorensen",
        "ab-1234",
        "ab1234",
        "c77 zoe",
        "山田",
    ],
)
def test_a_patient_is_found_as_people_type(clinician, text):
    name = "O\u2019Neill-Sørensen^Zoe\u0308=山田^花子"
    wanted = make_study(patient_name=name, patient_id="AB-1234", accession_number="ACC77")
    make_study(patient_name="Other^Person", patient_id="CD-1234")
    assert listed(search(clinician, text)) == [wanted]


@pytest.mark.parametrize("text", ["%", "_", "\0", "one two", "x" * 5000])
def test_odd_text_finds_nothing(clinician, text):
    make_study()
    assert listed(search(clinician, text)) == []


@given(st.text())
def test_folding_is_stable(text):
    assert words(" ".join(words(text))) == words(text)


def test_a_search_is_in_the_trail_and_the_session_but_not_the_address(clinician, client_as):
    wanted, _ = make_study(patient_name="Secret^Sam"), make_study()
    [(address, _)] = search(clinician, "secret", state="delivered").redirect_chain
    assert re.fullmatch(r"/\?state=delivered&search=[0-9a-f]{8}", address)
    assert Event.objects.get(action="searched").detail == "Search: secret; State: delivered; Page 1"
    search(clinician, "something else")
    assert listed(clinician.get(address)) == [wanted]
    assertContains(client_as("clinician", username="other").get(address), "type it again")


def test_filters_and_sorts(clinician):
    def made(result, name, day, endoscopist, **more):
        on = date(2026, 1, day)
        return make_study(
            result, patient_name=name, performed_on=on, endoscopist=endoscopist, **more
        )

    dark = capsule_result(np.full(100, 0.8), usable=False)
    doubtful = made(dark, "Émile", 2, "B")
    dirty = made(DIRTY, "adam", 3, "A")
    clean = made(CLEAN, "Zed", 1, "")
    signed = sign(made(DIRTY, "Fay", 5, "A"))
    failed = made(None, "Bea", 4, "C", state="failed")
    expected = {
        "": [failed, signed, clean, dirty, doubtful],
        "since=2026-01-02&until=2026-01-03": [dirty, doubtful],
        "procedure=capsule": [doubtful],
        "endoscopist=A&verdict=inadequate": [signed, dirty],
        "state=failed": [failed],
        "review=on": [doubtful, dirty, clean],
        "review=on&sort=date": [clean, doubtful, dirty],
        "sort=patient": [dirty, failed, doubtful, signed, clean],
        "sort=-endoscopist": [failed, doubtful, signed, dirty, clean],
    }
    assert {query: listed(clinician.get(f"/?{query}")) for query in expected} == expected
    assert listed(clinician.post("/studies/reviewer/", {"endoscopist": "A"}, follow=True)) == [
        dirty,
        clean,
    ]
    assert listed(clinician.get("/?review=on&endoscopist=B")) == [doubtful]


@pytest.mark.parametrize(
    "query",
    ["since=x", "since=2026-02-01&until=2026-01-01", "state=x", "sort=uid", "endoscopist=%00"],
)
def test_a_filter_that_makes_no_sense_says_so_and_lists_nothing(clinician, query):
    make_study()
    assertContains(clinician.get(f"/?{query}"), "A filter cannot be applied")


def test_pages_take_a_constant_number_of_queries(clinician, django_assert_num_queries):
    make_study(DIRTY)
    clinician.get("/")
    with CaptureQueriesContext(connection) as one:
        clinician.get("/")
    count = len(one)
    Study.objects.bulk_create(Study(uid=str(n), patient_id=f"ID-{n}-") for n in range(120))
    with django_assert_num_queries(count):
        assert len(listed(clinician.get("/"))) == 50
    assertContains(clinician.get("/?page=3"), "ID-0-")
    assertContains(clinician.get("/?page=nonsense"), "ID-119-")


def test_a_poll_is_recorded_unless_it_shows_the_receipt_of_its_list(clinician):
    headers = {"X-Background": "1", "X-Receipt": clinician.get("/").context["receipt"]}
    views = Event.objects.filter(action="listed")
    clinician.get("/", headers=headers)
    assert views.count() == 1
    clinician.get("/?state=failed", headers=headers)
    clinician.get("/", headers={"X-Background": "1"})
    assert views.count() == 3
    newcomer = make_study()
    clinician.get("/", headers=headers)
    assert views.filter(about_studies([newcomer.pk])).count() == 1


def test_rows_tell_zero_from_missing_and_keep_markup_as_text(clinician):
    markup = "<script>alert(1)</script>"
    make_study(DIRTY)
    make_study(capsule_result(np.full(100, 0.8)))
    fields = ("patient_name", "patient_id", "description", "endoscopist", "reason")
    make_study(state="failed", **dict.fromkeys(fields, markup))
    page = clinician.get("/")
    assertContains(page, '<span class="score s0">0</span>', 3)
    assertContains(page, "Colon not located")
    assertNotContains(page, "No score")
    assertNotContains(page, markup)
    assertNotContains(search(clinician, markup), markup)


@pytest.mark.parametrize(
    ("asked", "is_followed"),
    [("/?state=failed", True), ("//other.invalid/", False), ("logout", False), ("/\n", False)],
)
def test_retry_queues_the_study_and_returns_within_the_site(clinician, asked, is_followed):
    study = make_study(state="failed", reason="The video is damaged.")
    response = clinician.post(f"/studies/{study.pk}/retry/", {"next": asked})
    assert response.url == (asked if is_followed else study.get_absolute_url())
    assert Study.objects.get().state == "received"
    again = clinician.post(f"/studies/{study.pk}/retry/", {"next": "/"}, follow=True)
    assertContains(again, "Nothing to retry")


@pytest.mark.parametrize(
    ("findings", "words", "scores"),
    [
        (WITH_GAPS, "2 parts missing", "233"),
        (NO_CECUM, "Cecum not found", "2"),
        (SIGMOIDOSCOPY, "Sigmoidoscopy", "1"),
        (CAPSULE_COLON, "CC-Clear", "1"),
    ],
    ids=range(4),
)
def test_a_row_shows_only_the_scores_that_exist(clinician, findings, words, scores):
    make_study((CLEAN[0], findings))
    page = clinician.get("/")
    assertContains(page, words)
    assert re.findall(r'<span class="score[^>]*>(.)', page.text) == list(scores)


def test_a_withdrawn_study_is_listed_only_on_request(clinician):
    kept, withdrawn = make_study(), make_study(state="withdrawn", reason="A test recording.")
    assert listed(clinician.get("/")) == listed(search(clinician, "synthetic")) == [kept]
    assert listed(clinician.get("/?state=withdrawn")) == [withdrawn]


def test_my_studies_stay_mine_when_my_name_is_merged(clinician):
    mine, _ = make_study(DIRTY, endoscopist="Ito, A"), make_study(DIRTY, endoscopist="B")
    clinician.post("/studies/reviewer/", {"endoscopist": "Ito, A"})
    merge("Ito, A", "Ito, Ada")
    assert listed(clinician.get("/?review=on")) == [mine]


def test_the_review_queue_goes_round_in_order_of_urgency(db):
    anybody = AnonymousUser()
    urgencies = [Urgency.DOUBTFUL, Urgency.ROUTINE, Urgency.DOUBTFUL, Urgency.NONE]
    second, third, first, signed = (make_study(urgency=each) for each in urgencies)
    following = [next_for_review(each, anybody) for each in (signed, first, second, third)]
    assert following == [first, second, third, first]
    Study.objects.exclude(pk=first.pk).update(urgency=Urgency.NONE)
    assert next_for_review(first, anybody) is None


@pytest.mark.parametrize("role", ["auditor", "administrator"])
def test_other_roles_land_on_a_page_of_their_own(client_as, role):
    make_study(patient_name="Secret^Sam")
    page = client_as(role).get("/", follow=True)
    assert page.redirect_chain
    assertNotContains(page, "Secret")
