"""Buckets that keep versions, and lock them."""

import hashlib
from base64 import b64encode
from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from tests.webapp.made import colonoscopy_result, make_study
from tests.webapp.operations.ageing import expire
from webapp.audit.models import Event
from webapp.common.outages import StorageError
from webapp.server.doctor.backends import check_storage
from webapp.storage.backend import backend


@pytest.fixture
def versioned(seaweed, configure):
    """A new bucket. Returns what lists its versions and delete markers."""

    def versioned(locked=False, **variables):
        client, bucket = seaweed.client, {"Bucket": uuid4().hex}
        client.create_bucket(**bucket, ObjectLockEnabledForBucket=locked)
        client.put_bucket_versioning(**bucket, VersioningConfiguration={"Status": "Enabled"})
        if locked:
            rule = {"DefaultRetention": {"Mode": "COMPLIANCE", "Days": 1}}
            lock = {"ObjectLockEnabled": "Enabled", "Rule": rule}
            client.put_object_lock_configuration(**bucket, ObjectLockConfiguration=lock)
        url = f"{client.meta.endpoint_url}/{bucket['Bucket']}/site"
        configure(**seaweed.variables | {"CLEARLUMEN_S3_URL": url} | variables)

        def keys():
            listing = client.list_object_versions(**bucket)
            entries = listing.get("Versions", []) + listing.get("DeleteMarkers", [])
            return {each["Key"].removeprefix("site/") for each in entries}

        return keys

    return versioned


def save(*names):
    for name in names:
        backend.save(name, ContentFile(b"video"))


def test_no_way_of_deleting_leaves_a_version(versioned):
    keys = versioned()
    save("a", "a", "ab", "b", "c-1", "c-2")
    assert not backend.obstacle_to_purging(["a", "never there"])
    backend.purge("a")
    backend.purge("a")
    default_storage.delete("b")
    backend.erase("c-")
    assert [each.level for each in check_storage()] == ["ok"]
    assert keys() == {"ab"}


def test_a_locked_object_is_hidden_but_never_called_purged(versioned, monkeypatch):
    keys = versioned(locked=True)
    save("a")
    assert "Object Lock" in backend.obstacle_to_purging(["a"])
    with monkeypatch.context() as patch:
        later = timezone.now() + timedelta(days=2)
        patch.setattr(timezone, "now", lambda: later)
        assert not backend.obstacle_to_purging(["a"])
    default_storage.delete("a")
    with pytest.raises(StorageError):
        backend.purge("a")
    assert keys() == {"a"}
    assert not default_storage.exists("a")
    [finding] = check_storage()
    assert (finding.level, "Object Lock" in finding.text) == ("warning", True)


@pytest.mark.parametrize("locked", [False, True])
def test_retention_audits_only_video_that_is_gone(transactional_db, versioned, locked):
    keys = versioned(locked)
    save("video")
    study = make_study(result=colonoscopy_result([3, 3, 3]))
    study.instances.create(uid="1.2.3", kind="video", file="video", size=5)
    expire()
    is_audited = Event.objects.filter(action="video-removed").exists()
    assert ("video" in keys(), default_storage.exists("video")) == (locked, locked)
    assert is_audited != locked


def test_every_upload_has_the_checksum_that_object_lock_demands(bucket):
    """AWS refuses one without it. SeaweedFS does not, so the requests are read on their way."""
    agreements = []

    def compare(request, **_):
        if request.method == "PUT":
            digest = b64encode(hashlib.md5(request.body.read()).digest())
            request.body.seek(0)
            agreements.append(request.headers.get("Content-MD5") == digest)

    default_storage.connection.meta.client.meta.events.register("before-send.s3", compare)
    for size in (0, 10, 9 << 20):
        backend.save(f"sized-{size}", ContentFile(bytes(size)))
    assert agreements == [True] * 4


def test_the_doctor_meets_keys_that_cannot_write(versioned, seaweed):
    versioned(CLEARLUMEN_S3_ACCESS_KEY=seaweed.reader)
    assert not backend.holds("anything")
    with pytest.raises(StorageError, match="AccessDenied"):
        list(check_storage())


def test_the_doctor_leaves_nothing_behind(names):
    assert [each.level for each in check_storage()] == ["ok"]
    assert not names()
