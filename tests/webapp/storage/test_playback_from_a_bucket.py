from django.urls import reverse

from tests.ml.video.numbered import write_numbered
from tests.webapp.playback import studies
from webapp.accounts.roles import Role
from webapp.playback.copies import remove_copies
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
    for recording in (0, 1):
        address = reverse("video", args=[study.result.pk, recording])
        assert client.get(address, headers={"Range": "bytes=4-7"}).content == b"ftyp"
    picture = client.get(reverse("frame", args=[study.result.pk, 30]), {"mask": 1})
    assert picture["Content-Type"] == "image/jpeg"
    remove_copies(study)
    assert bucket() == received
