from uuid import uuid4

import pytest
from django.urls import reverse
from django.utils import timezone

from tests.webapp.playback import mishaps, studies
from webapp.accounts.roles import Role
from webapp.jobs.claims import recover_abandoned_jobs
from webapp.playback import decoding, preparation, stills
from webapp.playback.models import Playback

pytestmark = pytest.mark.usefixtures("db")


@pytest.mark.parametrize(("mishap", "limit_s"), [(mishaps.crash, 60), (mishaps.hang, 0.3)])
def test_the_portal_outlives_its_decoder(client_as, numbered, monkeypatch, mishap, limit_s):
    client, (bad, good) = client_as(Role.CLINICIAN), [studies.colonoscopy(numbered()) for _ in "ab"]

    def picture(study):
        return client.get(reverse("frame", args=[study.result.pk, 3]))

    with monkeypatch.context() as patch:
        patch.setattr(decoding, "small_picture", mishap)
        patch.setattr(stills, "FRAME_LIMIT_S", limit_s)
        assert picture(bad).url.endswith("no-picture.svg")
    assert picture(bad).status_code == 302, "that recording is left alone for a while"
    assert picture(good)["Content-Type"] == "image/jpeg"


@pytest.mark.parametrize(("mishap", "limit_s"), [(mishaps.crash, 60), (mishaps.hang, 0.3)])
def test_the_portal_outlives_a_batch(client_as, numbered, monkeypatch, mishap, limit_s):
    client, (bad, good) = client_as(Role.CLINICIAN), [studies.colonoscopy(numbered()) for _ in "ab"]

    def status(study):
        return client.get(reverse("playback", args=[study.result.pk]) + "0/batches/1/0").status_code

    with monkeypatch.context() as patch:
        patch.setattr(decoding, "batch", mishap)
        patch.setattr(stills, "FRAME_LIMIT_S", limit_s)
        assert status(bad) == 404
    assert [status(bad), status(good)] == [404, 200]


def test_a_crash_while_surveying_is_recorded(numbered, monkeypatch, stored):
    studies.colonoscopy(numbered("h264.ts"))
    monkeypatch.setattr(decoding, "survey", mishaps.crash)
    studies.prepare_ahead()
    playback = Playback.objects.get()
    assert (playback.failure, playback.due_at) == ("The decoder crashed on this video.", None)
    assert stored("playback") == []


def test_a_survey_is_dropped_if_its_video_is_removed_meanwhile(numbered, stored, quick_surveys):
    study = studies.colonoscopy(numbered("h264.ts"))
    preparation.ask_for(preparation.playback_of(study.instances.get()))
    claimed = Playback.objects.claim_next()
    preparation.remove_playback(study)
    preparation.prepare(claimed)
    assert stored("playback") == []


def test_the_work_of_a_dead_worker_is_owed_again(numbered):
    instance = studies.colonoscopy(numbered()).instances.get()
    claim = {"due_at": timezone.now(), "claimed_by": uuid4(), "attempts": 1}
    Playback.objects.create(instance=instance, **claim)
    recover_abandoned_jobs()
    playback = Playback.objects.get()
    assert playback.claimed_by is None
    assert playback.due_at
