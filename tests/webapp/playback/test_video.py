from datetime import timedelta
from io import BytesIO

import av
import numpy as np
import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from PIL import Image
from pydicom import uid

from tests.dicom_node import objects
from tests.dicom_node.objects.test_joining import image as single_image
from tests.ml.video.numbered import HEIGHT, WIDTH, number_on, numbered_frame
from tests.webapp.playback import studies
from tests.webapp.queues import run_delivery_queue
from webapp.accounts.roles import Role
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.playback import jobs
from webapp.playback.copies import remove_copies
from webapp.playback.models import Playback
from webapp.studies.models import Origin, State, Study

pytestmark = pytest.mark.usefixtures("db", "quick_copies")


@pytest.fixture
def get(client_as):
    client = client_as(Role.CLINICIAN)
    return lambda study, path="", **headers: client.get(address(study) + path, headers=headers)


def address(study):
    return reverse("playback", args=[study.result.pk])


def played(response):
    """The number and the time of each frame."""
    with av.open(BytesIO(response.getvalue())) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        frames = list(video.decode(video=0))
    assert not any(frame.interlaced_frame or frame.rotation for frame in frames)
    return [number_on(f.to_ndarray(format="rgb24")) for f in frames], [f.time for f in frames]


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
    ("kind", "is_recoded"),
    [
        ("h264.ts", False),
        ("h264.mkv", False),
        ("h264-late-start.mp4", False),
        ("h264-fragments.mp4", False),
        ("h264-turned.mp4", True),
        ("h264-444-odd.mp4", True),
        ("h264-open.ts", True),
        ("bare.h264", True),
        ("interlaced.mp4", True),
        ("hevc.mp4", True),
        ("mpeg2.mpg", True),
        ("mpeg2-interlaced.ts", True),
    ],
)
def test_a_copy_has_every_frame_at_the_time_announced(get, numbered, kind, is_recoded):
    study = studies.colonoscopy(numbered(kind))
    opened = get(study, "0/").json()
    assert opened["state"] == "waiting"
    assert get(study, "0/video.mp4").status_code == 404
    assert number_on(image(get(study, "0/frames/61.jpg"))) == 61
    run_delivery_queue()
    assert get(study, "0/state").json()["state"] == "ready"
    for number in (1, 12, 13, 61, 100):
        assert number_on(image(get(study, f"0/frames/{number}.jpg"))) == number
    assert [get(study, f"0/frames/{n}.jpg").status_code for n in (0, 101)] == [404, 404]
    numbers, times_s = played(get(study, "0/video.mp4"))
    assert numbers == list(range(1, 101))
    assert times_s == pytest.approx(np.cumsum(opened["layout"]["timeStepsUs"]) / 1e6, abs=1e-3)
    assert (b"keyint=15 " in get(study, "0/video.mp4").getvalue()) == is_recoded


@pytest.mark.parametrize("syntax", [uid.JPEGBaseline8Bit, uid.ExplicitVRLittleEndian])
def test_single_frames_become_a_video_and_a_corrupt_one_keeps_its_place(get, syntax):
    study = studies.capsule(studies.frames_object(40, syntax, corrupt=[1, 7]))
    get(study, "0/")
    run_delivery_queue()
    lost = [1, 7] if syntax.is_compressed else []
    assert played(get(study, "0/video.mp4"))[0] == [n * (n not in lost) for n in range(1, 41)]


def test_a_capsule_sent_as_single_images_plays(push, work, get, tmp_path):
    for number in range(1, 61):
        jpeg = objects.jpeg(numbered_frame(number))
        layout = {"Rows": HEIGHT, "Columns": WIDTH, "PhotometricInterpretation": "YBR_FULL_422"}
        study = push(
            single_image(tmp_path, number, PixelData=objects.encapsulated([jpeg]), **layout)
        )
    work()
    study.refresh_from_db()
    get(study, "0/")
    work()
    assert played(get(study, "0/video.mp4"))[0] == list(range(1, 61))
    assert get(study, "0/masks/0").status_code == 200


def test_a_damaged_video_says_so_and_is_tried_again_when_reopened(get):
    study = studies.colonoscopy(studies.video_object(bytes(range(256)) * 8))
    get(study, "0/")
    run_delivery_queue()
    state = get(study, "0/state").json()
    assert state["state"] == "failed"
    assert "cannot be opened" in state["cause"]
    assert get(study, "0/").json()["state"] == "waiting"


def test_only_fresh_studies_are_prepared_ahead_and_never_during_an_analysis(numbered):
    fresh = studies.colonoscopy(numbered("h264.ts"))
    pulled = studies.colonoscopy(numbered("h264.ts"), origin=Origin.PULLED)
    Study.objects.filter(pk=pulled.pk).update(state=State.ANALYSING)
    studies.prepare_ahead()
    assert not Playback.objects.exists()
    Study.objects.update(state=State.DELIVERED)
    studies.prepare_ahead()
    playback = Playback.objects.get()
    assert (playback.instance.study, playback.is_ready) == (fresh, True)


def test_copies_go_with_the_video_or_when_unused(get, numbered, stored):
    removed, unused, kept = (studies.colonoscopy(numbered("h264.ts")) for _ in range(3))
    studies.prepare_ahead()
    assert len(stored("playback")) == 6
    remove_copies(removed)
    assert len(stored("playback")) == 4
    Playback.objects.update(used_at=timezone.now() - timedelta(days=31))
    get(kept, "0/")
    jobs.remove_unused()
    assert len(stored("playback")) == 2
    assert [get(each, "0/video.mp4").status_code for each in (unused, kept)] == [404, 200]


def test_files_that_are_lost_are_made_again(get, numbered, stored):
    study = studies.colonoscopy(numbered("h264.ts"))
    studies.prepare_ahead()
    for path in stored("playback"):
        path.unlink()
    assert get(study, "0/").json()["state"] == "waiting"
    run_delivery_queue()
    assert len(played(get(study, "0/video.mp4"))[0]) == 100
    assert len(stored("playback")) == 2


def test_removed_video_is_not_served(get, numbered, client_as):
    study = studies.colonoscopy(numbered())
    picture = reverse("frame", args=[study.result.pk, 3])
    assert client_as(Role.CLINICIAN).get(picture).status_code == 200
    Study.objects.update(video_removed_at=timezone.now())
    assert get(study, "0/").json() == {"state": "gone", "cause": "The video has been removed."}
    assert [get(study, f"0/{p}").status_code for p in ("video.mp4", "frames/1.jpg")] == [404, 404]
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
    for path in ["1/", "0/frames/0.jpg", "0/frames/101.jpg", "0/masks/1"]:
        assert get(study, path).status_code == 404


def test_only_clinicians_get_anything(client_as, numbered):
    study = studies.colonoscopy(numbered())
    paths = ["", "0/", "0/state", "0/video.mp4", "0/frames/1.jpg", "0/masks/0"]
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
        get(study, "0/frames/3.jpg")
    assert [each.actor for each in study.events.filter(action=Action.PLAYED)] == ["clinician"] * 2


def test_what_the_player_fetches_for_a_still_frame_is_no_playing(get, numbered):
    study = studies.colonoscopy(numbered())
    for path in ("0/", "0/video.mp4?player", "0/frames/3.jpg"):
        assert get(study, path).status_code == 200
    assert [each.action for each in study.events.all()] == [Action.VIEWED]
