from datetime import date

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from pytest_django.asserts import assertContains, assertNotContains

from tests.webapp.made import colonoscopy_result, make_study, sign
from tests.webapp.review.reviewing import (
    CLEAN,
    UNDECIDED,
    Tab,
    acted_out,
    by_the_old_rules,
    capsule,
    colonoscopy,
    correctable,
    signable,
)
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.bundles.models import Reanalysis
from webapp.studies.history import earlier_studies
from webapp.studies.models import State, Study

pytestmark = pytest.mark.django_db


REPEAT_ADVICE = "Repeat the colonoscopy within"


def test_the_page_leads_with_the_verdict_and_records_the_view(alice):
    study = make_study(colonoscopy())
    page = Tab(alice, study).text
    order = ["Inadequate", "The right colon scores below 2.", REPEAT_ADVICE, "6 of 9", "3:00"]
    order += ['id="player"', "Correct and sign", "Behind the scores", "Viewed"]
    positions = [page.index(text) for text in order]
    assert positions == sorted(positions)
    assert study.result.findings.segments["right"].rule in page
    assert reverse("frame", args=[study.result_id, 300]) in page  # not one from the insertion
    event = study.events.get()
    assert (event.action, event.actor, event.address) == ("viewed", "alice", "127.0.0.1")


def test_the_advice_is_only_for_an_inadequate_colonoscopy(alice):
    assert REPEAT_ADVICE not in Tab(alice, make_study(colonoscopy((2, 2, 2)))).text
    page = Tab(alice, make_study(capsule([0.3]))).text
    assert "Inadequate" in page and "Colon not located" in page and REPEAT_ADVICE not in page


def test_a_score_of_zero_is_not_shown_as_missing(alice):
    page = Tab(alice, make_study(colonoscopy((0, 0, 0)))).text
    assert "Right colon: 0." in page and "0 of 9" in page and "No score" not in page


def test_only_the_segments_that_have_a_name_are_shown(alice):
    page = Tab(alice, correctable(acted_out(*UNDECIDED))).text
    assert "<h3>All that was seen" in page and "<h3>Right colon" not in page
    page = Tab(alice, correctable(acted_out((3, 150), sigmoidoscopy=True))).text
    assert "<h3>Left colon" in page and "<h3>Right colon" not in page
    assert "Where is the cecum?" not in page
    page = Tab(alice, correctable(acted_out(*CLEAN))).text
    assert "Inspection" in page and "&nbsp;views" in page


def test_what_was_washed_off_is_no_longer_among_the_worst_frames(alice):
    tab = Tab(alice, make_study(acted_out(*UNDECIDED)))
    dirty = reverse("frame", args=[tab.study.result_id, 600])
    assert dirty in tab.correct(start_right="20")["html"]
    washed = '[{"start_s": 120, "end_s": 140, "score": "washed"}]'
    assert dirty not in tab.correct(answers=washed)["html"]


def test_one_button_asks_for_an_old_result_to_be_made_again(alice):
    tab = Tab(alice, make_study(by_the_old_rules()))
    assert "Analyse by the new rules" in tab.text
    assert "It is being analysed again" in tab.post("reanalyse", follow=True).text
    progress = reverse("study-progress", args=[tab.study.pk]) + "?reanalysis"
    assert alice.get(progress).status_code == 204
    Reanalysis.objects.update(due_at=None, problem="The video is damaged.")
    assert alice.get(progress)["HX-Refresh"] == "true"
    assert "failed: The video is damaged." in Tab(alice, tab.study).text
    assert "old rules" not in Tab(alice, make_study(colonoscopy())).text


def test_the_number_of_queries_is_constant(alice):
    def queries(study):
        with CaptureQueriesContext(connection) as captured:
            Tab(alice, study)
        return len(captured)

    study = sign(make_study(colonoscopy(), patient_id="P1"))
    make_study(patient_id="P1", performed_on=date(2020, 1, 1))
    few = queries(study)
    for _ in range(5):
        sign(make_study(colonoscopy(), patient_id="P1", performed_on=date(2020, 1, 1)))
        record(Action.VIEWED, "bob", sign(study))
    assert queries(study) == few <= 16


def test_earlier_studies_are_of_this_patient_only():
    patient = {"patient_id": "7", "patient_id_issuer": "A", "patient_birth_date": date(1960, 1, 1)}

    def earlier(**changes):
        return make_study(**patient | {"performed_on": date(2020, 1, 1)} | changes)

    own = earlier(patient_name="SYNTHETIC^ONE")
    earlier(patient_id_issuer="B")
    earlier(patient_id_issuer="")
    earlier(patient_id="70")
    earlier(patient_name="Synthetic^Two")
    earlier(patient_birth_date=date(1961, 1, 1))
    earlier(patient_id="")
    earlier(state=State.WITHDRAWN)
    study = make_study(**patient)
    assert earlier_studies(study) == [own]
    assert earlier_studies(own) == []
    assert earlier_studies(make_study(**patient | {"patient_id": ""})) == []


def test_header_text_and_comments_stay_text(alice):
    markup = "<script>alert(1)</script>"
    fields = ("patient_name", "patient_id", "description", "physician", "device", "reason")
    study = signable(**dict.fromkeys(fields, markup))
    tab = Tab(alice, study)
    assert markup not in tab.correct(comment=markup, score_left="2", reason_left=markup)["html"]
    for page in (Tab(alice, study).text, tab.sign().text):
        assert markup not in page and "&lt;script&gt;" in page


def test_a_study_without_a_result_shows_its_progress_or_its_cause(alice):
    study = make_study(state=State.ANALYSING, progress=0.42)
    progress = reverse("study-progress", args=[study.pk])
    assert progress in Tab(alice, study).text
    assertContains(alice.get(progress), "42% analysed")
    Study.objects.update(state=State.FAILED, reason="The video is damaged.")
    assert alice.get(progress)["HX-Refresh"] == "true"
    page = alice.get(study.get_absolute_url())
    assertContains(page, "The video is damaged.")
    assertContains(page, reverse("study-retry", args=[study.pk]))
    assertNotContains(page, "Correct and sign")


def test_the_model_card_is_that_of_the_bundle_used(alice):
    def card(result):
        return alice.get(reverse("model-card", args=[make_study(result).result_id]))

    assertContains(card(colonoscopy()), "<table")
    assertContains(card(colonoscopy_result((1, 2, 3))), "no longer has the bundle invented 1")


def test_key_frames_stand_in_for_a_removed_video(alice, bob):
    study = correctable()
    files = {layer: ContentFile(layer.encode(), "layer") for layer in ("picture", "overlay")}
    kept = study.result.key_pictures.create(time_s=130, score=2, visibility=0.8, **files)
    page = Tab(alice, study).text
    assert page.count("No frame was kept") == 2
    for layer in files:
        address = reverse(f"key-{layer}", args=[kept.pk])
        assert address in page and alice.get(address).getvalue() == layer.encode()
    bob.get(address)
    assert study.events.first().actor == "bob"
    kept.overlay.storage.delete(kept.overlay.name)
    assert alice.get(address).status_code == 404
