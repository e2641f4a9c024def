import pytest
from django.db import connection
from django.db.models.signals import post_init
from django.utils import timezone
from sklearn.metrics import cohen_kappa_score

from ml.errors import InputError
from tests.webapp.labelling.filmed import filmed_study
from tests.webapp.made import colonoscopy_result, make_study, sign
from webapp.accounts.models import User
from webapp.audit.models import Event
from webapp.labelling import rounds
from webapp.labelling.agreement import agreement_of
from webapp.labelling.models import Round
from webapp.labelling.retention import remove_with_video
from webapp.studies.models import Study


def test_a_round_is_blind_until_it_is_closed(
    transactional_db, open_round, ask, work, client_as, stored
):
    study = filmed_study()
    round_, (anna, ben) = open_round()
    address = round_.get_absolute_url()
    assert ask(anna, address) == {"items": [], "preparing": True, "progress": "0 of 3 scored"}
    work()
    items = ask(anna, address)["items"]
    assert {tuple(item) for item in items} == {("id", "video", "caption", "answer")}
    part = anna.get(items[0]["video"], headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    stranger = client_as("clinician")
    assert stranger.get(items[0]["video"]).status_code == 404
    assert stranger.post(items[0]["answer"], {"value": "1"}).status_code == 404
    assert stranger.post(f"{address}close/").status_code == 404

    for client in (anna, ben):
        for value, item in enumerate(items):
            client.post(item["answer"], {"value": value})
    page = ben.get(address).text
    assert (page.count("3 of 3"), "kappa" in page, study.patient_id in page) == (2, False, False)
    assert not Event.objects.filter(study=study)
    assert not Event.objects.filter(detail__contains="clip", new__isnull=False)

    assert "Quadratic kappa" in ben.post(f"{address}close/", follow=True).text
    assert anna.post(items[0]["answer"], {"value": "3"}).status_code == 409
    assert Event.objects.filter(study=study).count() == 1
    assert not stored("labelling")


def test_agreement_is_over_the_clips_that_both_scored(db, open_round):
    for n in range(4):
        make_study(colonoscopy_result((3, 3, 3)), patient_id=str(n))
    round_, (anna, ben) = open_round()
    given = zip([*"00112233012", "skip"], "001122331123", strict=True)
    for clip, values in zip(round_.clips.all(), given, strict=True):
        for client, value in zip((anna, ben), values, strict=True):
            client.post(f"/labelling/clips/{clip.pk}/", {"value": value})
    (pair,) = agreement_of(round_).pairs
    assert (pair.same_score.count, pair.same_score.n, pair.same_side.value) == (10, 11, 1)
    expected = cohen_kappa_score([*"00112233012"], [*"00112233112"], weights="quadratic")
    assert pair.kappa.value == pytest.approx(expected)


def test_the_draw_is_balanced_and_takes_no_study_twice(db, open_round):
    for scores in [(1, 3, 3)] * 2 + [(3, 3, 3)] * 8:
        make_study(colonoscopy_result(scores))
    round_, (anna, _) = open_round(studies=4, balanced="on")
    assert round_.clips.filter(result__verdict="inadequate").count() == 6
    assert open_round(studies=100, title="Summer")[0].clips.count() == 18
    form = {"title": "More", "procedure": "colonoscopy", "studies": 1}
    readers = [reader.pk for reader in round_.readers.all()]
    for chosen, cause in ((readers, "No study fits"), (readers[:1], "Choose 2 to")):
        assert cause in anna.post("/labelling/rounds/new/", form | {"readers": chosen}).text
    make_study(colonoscopy_result((3, 3, 3)))
    again = form | {"title": "Spring", "readers": readers}
    assert "open already" in anna.post("/labelling/rounds/new/", again).text


def test_the_draw_holds_no_lock_and_yields_to_a_round_opened_meanwhile(transactional_db):
    make_study(colonoscopy_result((3, 3, 3)))
    rivals = [Round(title="Other", procedure="colonoscopy")]

    def overtake_once_a_study_is_read(**_):
        if rivals:
            assert not connection.in_atomic_block
            rounds.open_round(rivals.pop(), [], rounds.Draw(1))

    post_init.connect(overtake_once_a_study_is_read, Study)  # weakly, so it ends with the test
    with pytest.raises(InputError, match="No study fits"):
        rounds.open_round(Round(procedure="colonoscopy"), [], rounds.Draw(1))
    assert Round.objects.get().clips.count() == 3


def test_clips_go_with_the_video(transactional_db, open_round, work, ask, stored):
    study = filmed_study("capsule")
    round_, (anna, _) = open_round("capsule")
    work()
    assert len(stored("labelling")) == 1
    study.video_removed_at = timezone.now()
    remove_with_video(study)
    assert not stored("labelling")
    assert ask(anna, round_.get_absolute_url())["progress"] == "0 of 0 scored"
    assert "The video has been removed" in anna.get(round_.get_absolute_url()).text


def test_no_reader_has_signed_a_study_that_is_drawn(db, open_round):
    studies = [make_study(colonoscopy_result((3, 3, 3))) for _ in range(5)]
    sign(studies[0], signer="anna")
    sign(sign(studies[1], signer="ben"), signer="carla")  # who amended it
    sign(studies[2], signer="carla")
    Study.objects.filter(pk=studies[3].pk).update(state="withdrawn")
    round_, _ = open_round()
    assert {clip.result.study for clip in round_.clips.all()} == {studies[2], studies[4]}


def test_any_clinician_closes_a_round_whose_readers_have_no_access(db, open_round, client_as):
    make_study(colonoscopy_result((3, 3, 3)))
    address, carla = open_round()[0].get_absolute_url(), client_as("clinician")
    User.objects.filter(username="anna").update(is_active=False)
    assert f"{address}close/" not in carla.get(address).text
    User.objects.filter(username="ben").update(roles=["auditor"])
    assert f"{address}close/" in carla.get(address).text
    carla.post(f"{address}close/")
    assert Round.objects.get().closed_at
