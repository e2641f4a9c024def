from django.core.files.storage import default_storage
from django.urls import reverse

from tests.ml.video.numbered import write_numbered
from tests.webapp.playback import studies
from tests.webapp.playback.screens import numbers_in
from webapp.accounts.roles import Role
from webapp.playback.preparation import remove_playback
from webapp.storage import s3
from webapp.storage.s3 import BucketStorage


def test_video_plays_without_a_download(transactional_db, bucket, client_as, tmp_path, monkeypatch):
    monkeypatch.delattr(BucketStorage, "copies")
    streams = [write_numbered(tmp_path, kind).read_bytes() for kind in ("h264.mp4", "h264.ts")]
    study, client = (
        studies.colonoscopy(*map(studies.video_object, streams)),
        client_as(Role.CLINICIAN),
    )
    received = bucket()
    studies.prepare_ahead()
    address = reverse("playback", args=[study.result.pk])
    assert client.get(f"{address}0/video.mp4", headers={"Range": "bytes=4-7"}).content == b"ftyp"
    batches = [client.get(f"{address}1/batches/1/{number}").content for number in range(4, 9)]
    assert numbers_in(b"".join(batches)) == list(range(49, 101))
    picture = client.get(reverse("frame", args=[study.result.pk, 30]), {"mask": 1})
    assert picture["Content-Type"] == "image/jpeg"
    remove_playback(study)
    assert bucket() == received


def test_only_the_survey_reads_a_whole_capsule(transactional_db, bucket, client_as, monkeypatch):
    study, starts = studies.capsule(studies.frames_object(1000), frames=1000), []
    studies.prepare_ahead()
    name, body = study.instances.get().file.name, BucketStorage._body

    def noted(storage, asked, **options):
        if asked == name:
            starts.append(int(options["Range"].removeprefix("bytes=").partition("-")[0]))
        return body(storage, asked, **options)

    monkeypatch.setattr(s3, "CHUNK", 1 << 16)
    monkeypatch.setattr(BucketStorage, "_body", noted)
    address = reverse("playback", args=[study.result.pk])
    batch = client_as(Role.CLINICIAN).get(f"{address}0/batches/1/80").content
    assert numbers_in(batch) == list(range(961, 973))
    assert min(filter(None, starts)) > 0.9 * default_storage.size(name)
