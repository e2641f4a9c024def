import pytest

from tests.webapp.made import colonoscopy_result, make_study
from tests.webapp.review.reviewing import Tab, analyse_again, capsule, colonoscopy, correctable
from webapp.review.models import Draft

pytestmark = pytest.mark.django_db


def scores(answer):
    return [segment["score"] for segment in answer["findings"]["segments"].values()]


def test_a_preview_rescores_and_keeps_nothing(alice):
    tab = Tab(alice, correctable())
    answer = tab.correct(start_right="0:30", preview="")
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
        ({"start_right": "2:30"}, "The cecum comes first"),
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


def test_without_its_bundle_a_study_can_be_overridden_but_not_rescored(alice):
    tab = Tab(alice, correctable(colonoscopy_result((1, 2, 3))))
    assert scores(tab.correct(score_right="2")) == [2, 2, 3]
    assert "no longer has the bundle" in tab.correct(start_right="70")["problems"][0]


def test_landmarks_give_a_capsule_study_its_segments(alice):
    tab = Tab(alice, correctable(capsule()))
    assert tab.correct(score_whole="1")["findings"]["score"] == 1
    assert tab.correct(start_right="10:00")["problems"] == ["Set all three landmarks."]
    answer = tab.correct(start_transverse="20:00", start_left="1800")
    assert (scores(answer), answer["findings"]["total"]) == ([3, 2, 3], 8)
    assert "Excellent" in answer["html"]
    assert Draft.objects.get().corrections.whole is None


def test_an_incomplete_procedure_has_no_confirmed_cecum(alice):
    tab = Tab(alice, correctable(colonoscopy((3, 3, 3), landmarks_s=None)))
    tab.correct(cecum_confirmed="on", exclusions=["incomplete"])
    assert not Draft.objects.get().corrections.cecum_confirmed


def test_without_its_track_a_study_still_opens_and_can_be_overridden(alice):
    study = make_study(colonoscopy())
    study.result.track_file.storage.delete(study.result.track_file.name)
    tab = Tab(alice, study)
    assert scores(tab.correct(score_right="2")) == [2, 2, 3]
    assert "cannot be read" in tab.correct(start_right="70")["problems"][0]
