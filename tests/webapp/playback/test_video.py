from io import BytesIO
from itertools import count, islice, takewhile

import av
import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from PIL import Image
from pydicom import uid

from tests.dicom_node import objects
from tests.dicom_node.objects.test_joining import image as single_image
from tests.ml.video.numbered import HEIGHT, WIDTH, numbered_frame
from tests.webapp.playback import studies
from tests.webapp.playback.screens import numbers_in
from tests.webapp.queues import run_delivery_queue
from webapp.accounts.roles import Role
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.playback import decoding, jobs
from webapp.playback.decoder import StoredFile
from webapp.playback.models import Playback
from webapp.playback.preparation import remove_playback
from webapp.studies.models import Origin, Result, Study

pytestmark = pytest.mark.usefixtures("db", "quick_surveys")


@pytest.fixture
def get(client_as):
    client = client_as(Role.CLINICIAN)
    return lambda study, path="", **headers: client.get(address(study) + path, headers=headers)


def address(study):
    return reverse("playback", args=[study.result.pk])


def played(get, study, step=1):
    """The numbers on the frames of all its batches."""
    responses = (get(study, f"0/batches/{step}/{number}") for number in count())
    found = takewhile(lambda response: response.status_code == 200, responses)
    return [number for response in found for number in numbers_in(response.content)]


def image(response):
    return np.asarray(Image.open(BytesIO(response.content)))


def test_h264_in_mp4_is_served_from_the_stored_object_with_no_worker(get, numbered, stream):
    study, whole = studies.colonoscopy(numbered()), stream("h264.mp4")
    assert get(study, "0/").json()["state"] == "ready"
    assert get(study, "0/video.mp4").getvalue()[: len(whole)] == whole
    part = get(study, "0/video.mp4", range="bytes=990-2009")
    assert (part.status_code, part.content) == (206, whole[990:2010])
    assert not Playback.objects.due().exists()


@pytest.mark.parametrize(
    "kind",
    [
        "h264.ts",
        "h264.mkv",
        "h264-late-start.mp4",
        "h264-fragments.mp4",
        "h264-turned.mp4",
        "h264-444-odd.mp4",
        "h264-open.ts",
        "bare.h264",
        "interlaced.mp4",
        "hevc.mp4",
        "mpeg2.mpg",
        "mpeg2-interlaced.ts",
    ],
)
def test_batches_hold_every_frame_in_its_place_with_no_worker(get, numbered, stored, kind):
    study = studies.colonoscopy(numbered(kind))
    opened = get(study, "0/").json()
    assert (opened["state"], opened["layout"]["isDirect"]) == ("ready", False)
    assert get(study, "0/video.mp4").status_code == 404
    assert numbers_in(get(study, "0/batches/1/5").content) == list(range(61, 73))
    assert played(get, study) == list(range(1, 101))
    assert played(get, study, step=7) == list(range(1, 101, 7))
    assert [path.suffix for path in stored("playback")] == [".npz"], "no picture is kept"
    assert not Playback.objects.due().exists()


def test_the_next_batch_needs_no_seek_until_a_long_stretch_ends(numbered, tmp_path, monkeypatch):
    numbered("hevc.mp4").save_as(path := tmp_path / "video.dcm", enforce_file_format=True)
    file = StoredFile(path.name, path.stat().st_size, str(path))
    survey, jpegs, firsts = decoding.survey(file), decoding._jpegs, []
    monkeypatch.setattr(decoding, "BATCHES_IN_A_SEEK", 5)
    monkeypatch.setattr(decoding, "_jpegs", lambda r, n: firsts.append(n[0]) or jpegs(r, n))
    batches = [decoding.batch(file, survey, 1, number) for number in range(1, 9)]
    assert numbers_in(b"".join(batches)) == list(range(13, 101))
    assert firsts == [13, 61]


@pytest.mark.parametrize("syntax", [uid.JPEGBaseline8Bit, uid.ExplicitVRLittleEndian])
def test_a_corrupt_frame_keeps_its_place(get, syntax):
    lost = [1, 7, 8, 9, 10] if syntax.is_compressed else []
    study = studies.capsule(studies.frames_object(40, syntax, corrupt=lost))
    assert played(get, study) == [None if n in lost else n for n in range(1, 41)]


def test_damage_in_a_video_moves_no_other_frame(get, stream):
    damaged = bytearray(stream("hevc.mp4"))
    with av.open(BytesIO(damaged)) as video:
        for packet in islice(video.demux(), 40, 46):
            damaged[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    numbers = played(get, studies.colonoscopy(studies.video_object(bytes(damaged))))
    assert None in numbers
    assert numbers[:36] + numbers[60:] == [*range(1, 37), *range(61, 101)]


def test_a_capsule_sent_as_single_images_plays(push, work, get, tmp_path):
    for number in range(1, 61):
        jpeg = objects.jpeg(numbered_frame(number))
        layout = {"Rows": HEIGHT, "Columns": WIDTH, "PhotometricInterpretation": "YBR_FULL_422"}
        study = push(
            single_image(tmp_path, number, PixelData=objects.encapsulated([jpeg]), **layout)
        )
    work()
    study.refresh_from_db()
    assert played(get, study) == list(range(1, 61))
    assert get(study, "0/masks/0").status_code == 200


def test_a_damaged_video_says_so_and_is_tried_again_when_reopened(get):
    study = studies.colonoscopy(studies.video_object(bytes(range(256)) * 8))
    get(study, "0/")
    run_delivery_queue()
    state = get(study, "0/state").json()
    assert state["state"] == "failed"
    assert "cannot be opened" in state["cause"]
    assert get(study, "0/").json()["state"] == "waiting"


def test_what_was_analysed_lately_is_surveyed_ahead(numbered):
    old = studies.colonoscopy(numbered("h264.ts"))
    Result.objects.filter(study=old).update(created_at=timezone.now() - 2 * jobs.FRESH_FOR)
    fresh = {studies.colonoscopy(numbered("h264.ts"), origin=each) for each in Origin}
    studies.prepare_ahead()
    assert {each.instance.study for each in Playback.objects.all() if each.survey_file} == fresh
    assert Playback.objects.count() == len(fresh)


def test_surveys_go_with_the_video_and_old_copies_go_anyway(get, numbered, stored):
    removed, cut_short, kept = (studies.colonoscopy(numbered("h264.ts")) for _ in range(3))
    studies.prepare_ahead()
    for playback in Playback.objects.all():
        playback.copy_file.save(f"playback/{playback.pk}.mp4", ContentFile(b"video"))
    assert len(stored("playback")) == 6
    remove_playback(removed)
    assert len(stored("playback")) == 4
    Study.objects.filter(pk=cut_short.pk).update(video_removed_at=timezone.now())
    jobs.remove_unused()
    assert [path.suffix for path in stored("playback")] == [".npz"]
    assert Playback.objects.get(copy_file="").instance.study == kept


def test_a_survey_that_is_lost_is_taken_again(get, numbered, stored):
    study = studies.colonoscopy(numbered("h264.ts"))
    studies.prepare_ahead()
    for path in stored("playback"):
        path.unlink()
    assert get(study, "0/").json()["state"] == "ready"
    assert len(stored("playback")) == 1


def test_removed_video_is_not_served(get, numbered, client_as):
    study = studies.colonoscopy(numbered())
    picture = reverse("frame", args=[study.result.pk, 3])
    assert client_as(Role.CLINICIAN).get(picture).status_code == 200
    Study.objects.update(video_removed_at=timezone.now())
    assert get(study, "0/").json() == {"state": "gone", "cause": "The video has been removed."}
    assert [get(study, f"0/{p}").status_code for p in ("video.mp4", "batches/1/0")] == [404, 404]
    assert client_as(Role.CLINICIAN).get(picture).url.endswith("no-picture.svg")
    assert get(study).status_code == 200


def test_a_small_picture_is_the_analysed_frame_with_its_own_mask(client_as):
    study = studies.capsule(studies.frames_object(40), studies.frames_object(40))
    client, picture = client_as(Role.CLINICIAN), reverse("frame", args=[study.result.pk, 25])
    plain, masked = image(client.get(picture)), image(client.get(picture, {"mask": 1}))
    assert (studies.stripe_on(plain), studies.stripe_on(masked)) == (None, 13 % studies.STRIPES)
    assert client.get(reverse("frame", args=[study.result.pk, 80])).status_code == 404


def test_what_is_not_there_is_not_found(get, numbered):
    study = studies.colonoscopy(numbered())
    for path in ["1/", "0/batches/1/9", "0/batches/0/0", "0/batches/17/0", "0/masks/1"]:
        assert get(study, path).status_code == 404


def test_only_clinicians_get_anything(client_as, numbered):
    study = studies.colonoscopy(numbered())
    paths = ["", "0/", "0/state", "0/video.mp4", "0/batches/1/0", "0/masks/0"]
    addresses = [address(study) + path for path in paths]
    for each in [*addresses, reverse("frame", args=[study.result.pk, 0])]:
        assert client_as(Role.AUDITOR, Role.ADMINISTRATOR).get(each).status_code == 403
        assert Client().get(each).status_code == 302


def test_each_viewing_is_audited_once(get, numbered):
    study = studies.colonoscopy(numbered())
    get(study, "0/")
    for _ in range(2):
        record(Action.VIEWED, "clinician", study, address="127.0.0.1")
        for start in (0, 500, 1000):
            get(study, "0/video.mp4", range=f"bytes={start}-")
        get(study, "0/batches/1/0")
    assert [each.actor for each in study.events.filter(action=Action.PLAYED)] == ["clinician"] * 2


def test_what_the_player_fetches_for_a_still_frame_is_no_playing(get, numbered):
    study = studies.colonoscopy(numbered())
    for path in ("0/", "0/video.mp4?player", "0/batches/1/0"):
        assert get(study, path).status_code == 200
    assert [each.action for each in study.events.all()] == [Action.VIEWED]
