import numpy as np
import pytest
from django.urls import reverse
from pytest_django.asserts import assertContains, assertNotContains

from tests.webapp.browser import check_accessibility
from tests.webapp.made import capsule_result, colonoscopy_result, make_study
from webapp.audit.models import Event
from webapp.review import urls
from webapp.wording import person

pytestmark = pytest.mark.django_db


@pytest.fixture
def clinician(client, django_user_model):
    client.force_login(django_user_model.objects.create_user("clinician"))
    return client


@pytest.mark.parametrize("pattern", urls.urlpatterns, ids=lambda pattern: pattern.name)
def test_everything_is_behind_the_login(client, pattern):
    address = reverse(pattern.name, kwargs=dict.fromkeys(pattern.pattern.converters, 1))
    assert client.get(address).url.startswith("/login/")


def test_sign_ins_are_audited_without_mistyped_passwords(client, django_user_model):
    django_user_model.objects.create_user("clinician", password="a long passphrase")
    wrong = client.post("/login/", {"username": "a long passphrase", "password": "x"})
    assertContains(wrong, "password is wrong")
    client.post("/login/", {"username": "clinician", "password": "a long passphrase"})
    client.post("/logout/")
    assert list(Event.objects.reverse().values_list("action", "actor")) == [
        ("sign-in-failed", "unknown"),
        ("signed-in", "clinician"),
        ("signed-out", "clinician"),
    ]


def test_pages_are_not_cached_and_allow_no_inline_code(clinician):
    response = clinician.get("/")
    assertContains(response, "No studies yet")
    assertContains(response, "not a cleared medical device")
    assert "no-store" in response["Cache-Control"]
    assert "default-src 'none'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_the_list_is_paged_with_a_constant_number_of_queries(
    clinician, django_assert_max_num_queries
):
    result = colonoscopy_result((1, 2, 3))
    for number in range(52):
        make_study(result, patient_id=f"ID-{number}-")
    with django_assert_max_num_queries(6):
        first = clinician.get("/")
    assertContains(first, "Inadequate", 50)
    assertContains(first, "ID-51-")
    assertContains(clinician.get("/?page=2"), "ID-0-")
    assertContains(clinician.get("/?page=nonsense"), "ID-51-")


def test_a_study_page_leads_with_the_verdict_and_records_the_view(clinician):
    study = make_study(colonoscopy_result((1, 2, 3)))
    page = clinician.get(study.get_absolute_url()).text
    order = ["Inadequate", "The right colon scores below 2.", "Right colon", "over time", "Viewed"]
    positions = [page.index(text) for text in order]
    assert positions == sorted(positions)
    event = study.events.get()
    assert (event.action, event.actor, event.address) == ("viewed", "clinician", "127.0.0.1")


def test_a_capsule_study_says_that_the_colon_is_not_located(clinician):
    study = make_study(capsule_result(np.full(100, 0.8)))
    assertContains(clinician.get("/"), "Colon not located")
    assertContains(clinician.get(study.get_absolute_url()), "Colon not located")


def test_a_score_of_zero_is_not_shown_as_missing(clinician):
    study = make_study(colonoscopy_result((0, 0, 0)))
    for address in ("/", study.get_absolute_url()):
        assertContains(clinician.get(address), '<span class="score s0">0</span>')
        assertNotContains(clinician.get(address), "No score")


def test_header_text_stays_text(clinician):
    markup = "<script>alert(1)</script>"
    fields = ("patient_name", "patient_id", "description", "physician", "device", "reason")
    study = make_study(state="failed", **dict.fromkeys(fields, markup))
    for address in ("/", study.get_absolute_url()):
        assertNotContains(clinician.get(address), markup)
        assertContains(clinician.get(address), "&lt;script&gt;")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Family^Given^M", "Family, Given M"),
        ("Family^^^", "Family"),
        ("=山田^太郎", "山田, 太郎"),
        ("", ""),
    ],
)
def test_names(name, shown):
    assert person(name) == shown


def test_the_list_is_accessible(browse):
    make_study(colonoscopy_result((1, 2, 3)))
    page = browse("clinician")
    page.goto("/")
    check_accessibility(page)
