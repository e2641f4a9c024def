import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.findings import Corrections, Gap
from tests.webapp.made import colonoscopy_result, make_study
from tests.webapp.review.reviewing import (
    CLEAN,
    Tab,
    acted_out,
    analyse_again,
    capsule,
    colonoscopy,
    correctable,
)
from webapp.review.forms import ReviewForm
from webapp.review.models import Draft
from webapp.review.state import review_of
from webapp.studies.models import Study

pytestmark = pytest.mark.django_db


def scores(answer):
    return [segment["score"] for segment in answer["findings"]["segments"].values()]


def test_a_preview_rescores_and_keeps_nothing(alice):
    tab = Tab(alice, correctable())
    answer = tab.correct(start_right="0:30", start_left="3:00", preview="")
    assert scores(answer) == [0, 2, 3]
    assert "Automatic 1 → 0<" in answer["html"] and "Automatic 2<" in answer["html"]
    assert not Draft.objects.exists()
    assert not tab.study.events.filter(action="edited").exists()


def test_a_draft_is_shared_audited_and_counts_for_nothing(alice, bob):
    tab = Tab(alice, correctable())
    assert scores(tab.correct(score_right="2", reason_right="Washed\r\nclean")) == [2, 2, 3]
    page = Tab(bob, tab.study).text
    assert "Draft by alice" in page and 'value="Washed clean"' in page
    assert "Automatic result: inadequate, BBPS 1 + 2 + 3 = 6" in page
    event = tab.study.events.get(action="edited")
    assert event.detail == "Right colon: not set → score 2 (Washed clean)"
    assert (event.old["right"], event.old["verdict"]) == (1, "inadequate")
    assert (event.new["right"], event.new["verdict"]) == (2, "adequate")
    assert tab.study.verdict == "inadequate"
    tab.post("discard")
    assert "Automatic, not verified" in Tab(bob, tab.study).text


def test_discarding_a_colleagues_work_asks_first(alice, bob):
    Tab(bob, study := correctable()).correct(comment="Polyp at 40 cm")
    tab = Tab(alice, study)
    tab.correct(comment="Polyp at 40 cm", exclusions=["resection"])
    page = tab.post("discard", follow=True).text
    assert "holds work by bob" in page and "Comment: Polyp at 40 cm" in page
    assert Draft.objects.exists()
    tab.fields["confirmed"] = ""
    tab.post("discard")
    assert not Draft.objects.exists()
    assert study.events.first().detail == "Discarded the draft by bob, alice."


def test_a_save_whose_answer_was_lost_does_not_outdate_its_own_page(alice):
    tab = Tab(alice, correctable())
    first = dict(tab.fields)
    tab.correct(comment="One")
    assert "conflict" not in tab.correct(comment="One two", stamp=first["stamp"])
    tab.fields["sequence"] = 0  # the first request, arriving late
    assert "conflict" in tab.correct(comment="One", stamp=first["stamp"])
    assert Draft.objects.get().corrections.comment == "One two"


def test_nobody_overwrites_what_they_have_not_seen(alice, bob):
    study = correctable()
    first, second = Tab(alice, study), Tab(bob, study)
    first.correct(exclusions=["resection"])
    assert "edited by alice" in second.correct(score_left="0")["conflict"]
    assert "edited by alice" in second.sign().text
    second.post("discard")
    assert Draft.objects.get().corrections.exclusions == ["resection"]
    assert not study.reports.exists()


def test_a_new_result_stops_an_open_page(alice):
    tab = Tab(alice, correctable())
    analyse_again(tab.study, colonoscopy((0, 2, 3)))
    assert "new result" in tab.correct(comment="Fine")["conflict"]
    tab.sign()
    assert tab.study.report is None


@pytest.mark.parametrize(("late_recording", "right"), [(False, 3), (True, 0)])
def test_scores_carry_over_only_to_a_result_of_the_same_video(alice, late_recording, right):
    tab = Tab(alice, correctable())
    tab.correct(score_right="3", reason_right="Washed", exclusions=["incomplete"])
    analyse_again(tab.study, colonoscopy((0, 2, 2)), late_recording)
    page = Tab(alice, tab.study).text
    assert "A new result has arrived since alice" in page
    assert f"BBPS {right} + 2 + 2" in page and "The procedure was incomplete" in page


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"start_right": "soon"}, "Cecum: Write a time"),
        ({"start_right": "-5"}, "Write a time"),
        ({"start_right": "nan"}, "Write a time"),
        ({"start_right": "2:30", "start_left": "3:00"}, "The cecum comes first"),
        ({"start_right": "1:00", "end": "0:30"}, "The end comes after"),
        ({"marks": '[{"start_s": 9, "end_s": 3, "kind": "ileum"}]'}, "ends after it starts"),
        ({"marks": '[{"start_s": 1, "end_s": 3, "kind": "lunch"}]'}, "cannot be read"),
        ({"answers": "{"}, "cannot be read"),
        ({"start_left": "1:00:00"}, "past the recording's end"),
        ({"score_left": "4"}, "Left colon: Select a valid choice"),
        ({"exclusions": ["other"]}, "Select a valid choice"),
        ({"comment": "x" * 501}, "at most 500 characters"),
    ],
)
def test_bad_input_is_named_and_not_kept(alice, fields, problem):
    tab = Tab(alice, correctable())
    assert problem in tab.correct(**fields)["problems"][0]
    assert tab.sign().status_code == 200
    assert not Draft.objects.exists() and tab.study.report is None


@pytest.mark.parametrize("time", ["soon", "1:00:00"])
def test_a_bad_time_costs_no_other_change(alice, time):
    assert Tab(alice, correctable()).correct(start_left=time, comment="Kept")["problems"]
    assert Draft.objects.get().corrections == Corrections(comment="Kept")


@pytest.mark.parametrize("sends_the_cecum", [False, True])
def test_moving_a_flexure_does_not_confirm_the_cecum(alice, sends_the_cecum):
    study = correctable(acted_out(*CLEAN))
    standing = {"start_right": study.result.findings.landmarks["right"].time_s}
    answer = Tab(alice, study).correct(
        start_transverse="1:10", **standing if sends_the_cecum else {}
    )
    assert answer["findings"]["cecum"] == "recognised"
    tab = Tab(alice, study)  # a reloaded page sends all three
    shown = dict(re.findall(r'name="(start_\w+)" value="([^"]+)"', tab.text))
    assert len(shown) == 3
    assert tab.correct(**shown, comment="Fine")["findings"]["cecum"] == "recognised"
    assert tab.correct(start_right="0:03")["findings"]["cecum"] == "given"
    assert tab.correct(comment="Still given")["findings"]["cecum"] == "given"
    event = study.events.filter(action="edited")[1]
    assert (event.old["cecum_s"], event.new["cecum_s"], event.new["cecum"]) == (None, 3, "given")


def test_without_its_bundle_a_study_can_be_overridden_but_not_rescored(alice):
    tab = Tab(alice, correctable(colonoscopy_result((1, 2, 3))))
    assert scores(tab.correct(score_right="2")) == [2, 2, 3]
    assert "no longer has the bundle" in tab.correct(start_right="70")["problems"][0]


def test_landmarks_give_a_capsule_study_its_segments(alice):
    tab = Tab(alice, correctable(capsule()))
    assert tab.correct(score_whole="1")["findings"]["score"] == 1
    assert tab.correct(start_right="10:00")["findings"]["colon"]["start_s"] == 600
    assert tab.correct(start_transverse="20:00")["problems"] == ["Set all three landmarks."]
    answer = tab.correct(start_left="1800")
    assert Draft.objects.get().corrections.whole.score == answer["findings"]["score"] == 1
    assert answer["findings"]["verdict"] == "inadequate"
    answer = tab.correct(score_whole="")
    assert (scores(answer), answer["findings"]["total"]) == ([3, 2, 3], 8)
    assert "Excellent" in answer["html"]


def test_an_incomplete_procedure_has_no_confirmed_cecum(alice):
    tab = Tab(alice, correctable(colonoscopy((3, 3, 3), landmarks_s=None)))
    tab.correct(cecum_confirmed="on", start_right="0:10", exclusions=["incomplete"])
    assert Draft.objects.get().corrections == Corrections(exclusions=["incomplete"])


def test_an_acknowledgement_does_not_cover_a_gap_that_is_found_later(alice):
    gaps = [Gap(cause="Video 2 is damaged."), Gap(cause="Video 4 is missing.")]
    tab = Tab(alice, correctable(acted_out(*CLEAN, gaps=gaps[:1])))
    assert tab.correct(gaps_acknowledged="on")["findings"]["verdict"] == "adequate"
    analyse_again(tab.study, acted_out(*CLEAN, gaps=gaps))
    assert review_of(Study.objects.get(pk=tab.study.pk)).findings.verdict == "indeterminate"


def test_without_its_track_a_study_still_opens_and_can_be_overridden(alice):
    study = make_study(colonoscopy())
    study.result.track_file.storage.delete(study.result.track_file.name)
    tab = Tab(alice, study)
    assert scores(tab.correct(score_right="2")) == [2, 2, 3]
    assert "cannot be read" in tab.correct(start_right="70")["problems"][0]


def test_a_reloaded_page_sends_back_the_corrections_that_it_was_given():
    automatic = review_of(correctable(acted_out(*CLEAN)))

    def times(least, most):
        return st.just("") | st.integers(10 * least, 10 * most).map(lambda tenths: tenths / 10)

    typed = {"start_right": times(0, 9), "start_transverse": times(30, 70)}
    typed |= {"start_left": times(140, 160), "end": times(190, 205)}
    typed["exclusions"] = st.sampled_from([[], ["incomplete"]])

    @settings(max_examples=15)
    @given(st.fixed_dictionaries(typed))
    def check(fields):
        first = ReviewForm(automatic, fields)
        assert first.problems == []
        again = ReviewForm(first.edited, ReviewForm(first.edited).initial)
        again.data |= {"marks": "[]", "answers": "[]"}
        assert (again.problems, again.edited.corrections) == ([], first.edited.corrections)

    check()
