from dataclasses import replace
from datetime import timedelta
from io import BytesIO

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from tests.webapp.labelling.filmed import filmed_study, has_text
from tests.webapp.made import colonoscopy_result, make_study, track_of
from webapp.audit.models import Event
from webapp.labelling import choosing, retention
from webapp.labelling.models import Answer, Question, Sampling, Still
from webapp.labelling.pictures.footage import footage_of

PATCHES, FRAMES = "/labelling/patches/", "/labelling/frames/"


@pytest.fixture
def anna(transactional_db, client_as, ask, work):
    """A clinician, with the pictures of one colonoscopy waiting."""
    client = client_as("clinician", username="anna")
    assert ask(client, PATCHES)["preparing"] is False
    filmed_study()
    assert ask(client, PATCHES)["preparing"] is True
    work()
    return client


def ids(reply):
    return [item["id"] for item in reply["items"]]


def test_the_least_certain_come_first_and_two_people_get_different_ones(anna, ask, client_as):
    ranked = list(Question.objects.filter(kind="patches").order_by("-doubt", "pk"))
    assert ranked[0].doubt > ranked[-1].doubt
    first = ask(anna, PATCHES)
    assert (ids(first), first["preparing"]) == ([each.pk for each in ranked[:10]], False)
    assert ids(ask(client_as("clinician"), PATCHES)) == [each.pk for each in ranked[10:20]]
    assert ids(ask(anna, PATCHES, held=",".join(map(str, ids(first)))))[0] == ranked[20].pk
    picture = Image.open(BytesIO(anna.get(first["items"][0]["picture"]).getvalue()))
    assert picture.width < 250  # without the side panel
    assert (
        client_as("administrator", "auditor").get(first["items"][0]["picture"]).status_code == 403
    )


def test_answers_are_checked_audited_and_taken_back(anna, ask):
    address = ask(anna, FRAMES)["items"][0]["answer"]
    for bad in ({"value": "dirty"}, {"value": "4"}, {}):
        assert anna.post(address, bad).status_code == 400
    assert anna.post(address, {"value": "1"}).json()["progress"].startswith("1 labelled")
    assert address not in str(ask(anna, FRAMES))
    anna.post(address, {"value": ""})
    assert ask(anna, FRAMES)["items"][0]["answer"] == address
    events = Event.objects.filter(action="labelled").order_by("pk")
    assert [(e.old, e.new) for e in events] == [(None, {"frames": "1"}), ({"frames": "1"}, None)]


def test_storage_is_bounded_and_retention_keeps_only_what_was_labelled(
    anna, ask, stored, monkeypatch
):
    labelled, flagged, *_ = ask(anna, FRAMES)["items"]
    anna.post(labelled["answer"], {"value": "2"})
    anna.post(flagged["answer"], {"value": "identifying"})
    assert flagged["picture"] not in str(ask(anna, PATCHES))
    Question.objects.update(offered_at=timezone.now() - timedelta(hours=2))
    monkeypatch.setattr(retention, "MOST_UNLABELLED", 2)
    retention.tidy()
    assert anna.get(flagged["picture"]).status_code == 404
    assert Still.objects.exclude(file="").count() == len(stored("labelling")) == 3
    retention.remove_with_video(Still.objects.first().study)
    assert Still.objects.count() == len(stored("labelling")) == 1
    assert Answer.objects.get().value == "2"


def test_a_file_that_cannot_be_erased_does_not_stop_the_others(transactional_db, monkeypatch):
    study, tried = make_study(colonoscopy_result((3, 3, 3))), []
    Still.objects.bulk_create(Still(study=study, file=name) for name in ("first", "second"))

    def away(name):
        tried.append(name)
        raise OSError("the storage is away")

    monkeypatch.setattr(retention.backend, "erase", away)
    retention.remove_with_video(study)
    assert sorted(tried) == ["first", "second"]


def test_a_study_without_its_video_costs_only_its_own_pictures(db, client_as, ask, work):
    make_study(colonoscopy_result((3, 3, 3)))
    ask(client := client_as("clinician"), FRAMES)
    work()
    assert "no longer stored" in Sampling.objects.get().problem
    assert ask(client, FRAMES)["preparing"] is False


def test_brief_text_on_the_picture_is_blanked(db):
    with footage_of(filmed_study().result) as footage:
        pictures = [picture.pixels for _, picture in footage.stills([0, 36, 41, 46])]
    assert not any(map(has_text, pictures))
    assert all(picture.any(axis=-1).mean() > 0.5 for picture in pictures)


def test_frames_are_chosen_by_doubt_and_never_from_outside_the_body():
    track = track_of([1] * 60, [3] * 60)
    track.bbps[[4, 33, 57]] = 0.25
    track.site[57] = (1, 0, 0)
    assert {4, 33, 57} & set(choosing.doubtful_frames(track, choosing.within_body(track))) == {
        4,
        33,
    }
    passage = replace(track_of([0.5] * 4000, step_s=1), visibility=np.linspace(0.5, 1, 4000))
    shown = choosing.within_body(passage)
    assert min(choosing.doubtful_frames(passage, shown)) == choosing.SWALLOWED_BY_S
