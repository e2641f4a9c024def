import socket

import pytest
from django.core.files.storage import default_storage

from tests.system.installation import free_ports
from webapp.common.outages import StorageError
from webapp.config.environment import SettingError
from webapp.storage import StagedFiles, local_copies, open_object

KEYS = {"CLEARLUMEN_S3_ACCESS_KEY": "access", "CLEARLUMEN_S3_SECRET_KEY": "hidden"}
URL = "http://127.0.0.1:1"


def save(content=b"content"):
    with StagedFiles("received") as staged:
        name = staged.add_bytes(content, ".dcm")
        staged.confirm()
    return name


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"CLEARLUMEN_S3_URL": f"{URL}/bucket"}, "CLEARLUMEN_S3_ACCESS_KEY"),
        ({"CLEARLUMEN_S3_URL": URL} | KEYS, "BUCKET"),
        ({"CLEARLUMEN_S3_URL": "http://access:hidden@127.0.0.1:1/bucket"}, "BUCKET"),
        ({"CLEARLUMEN_S3_URL": "s3://bucket"} | KEYS, "CLEARLUMEN_S3_URL: .*https"),
        ({"CLEARLUMEN_S3_URL": f"{URL}/bucket", "CLEARLUMEN_STORAGE_FOLDER": "/"}, "both"),
    ],
)
def test_a_bad_setting_is_named(configure, variables, cause):
    with pytest.raises(SettingError, match=cause) as refusal:
        configure(**variables)
    assert "hidden" not in str(refusal.value)


def test_an_unmounted_share_is_an_outage_and_is_not_made(configure, tmp_path):
    configure(CLEARLUMEN_STORAGE_FOLDER=tmp_path / "share")
    for use in (save, lambda: open_object("any")):
        with pytest.raises(StorageError, match="not mounted"):
            use()
    assert not (tmp_path / "share").exists()


def test_a_server_that_is_away_is_named(configure, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    configure(CLEARLUMEN_S3_URL=f"http://127.0.0.1:{free_ports(1)[0]}/bucket", **KEYS)
    for use in (save, lambda: open_object("any"), local_copies(["any"]).__enter__):
        with pytest.raises(StorageError, match="S3 storage is away"):
            use()


def test_a_wrong_key_is_named(seaweed, configure):
    configure(**seaweed.variables | {"CLEARLUMEN_S3_SECRET_KEY": "wrong"})
    with pytest.raises(StorageError, match="SignatureDoesNotMatch"):
        save()


def test_a_prefix_holds_every_object(transactional_db, bucket, seaweed, configure):
    configure(CLEARLUMEN_S3_URL=seaweed.variables["CLEARLUMEN_S3_URL"] + "/unit/one/")
    name = save()
    with StagedFiles("received") as unconfirmed:
        unconfirmed.add_bytes(b"", ".dcm")
    assert bucket() == {f"unit/one/{name}"}
    with default_storage.open(name) as file:
        assert (file.size, file.read()) == (7, b"content")


def test_a_small_read_fetches_a_small_range(transactional_db, bucket):
    name, ranges = save(bytes(5 << 20)), []
    events = default_storage.connection.meta.client.meta.events
    events.register("before-send.s3.GetObject", lambda request, **_: ranges.append(request))
    with open_object(name) as file:
        file.seek(2 << 20)
        file.read(100)
    assert [each.headers["Range"] for each in ranges] == [b"bytes=2097152-3145727"]


def test_other_programs_aws_settings_lead_nowhere(transactional_db, bucket, configure, tmp_path):
    """Every address that botocore could take from them is a listener of this test's."""
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        address = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        (tmp_path / "config").write_text("not a configuration")
        configure(
            AWS_EC2_METADATA_SERVICE_ENDPOINT=address,
            AWS_CONTAINER_CREDENTIALS_FULL_URI=address,
            AWS_ENDPOINT_URL=address,
            HTTP_PROXY=address,
            NO_PROXY="",
            no_proxy="",
            AWS_DEFAULTS_MODE="auto",
            AWS_PROFILE="absent",
            AWS_SESSION_TOKEN="another's",
            AWS_CONFIG_FILE=tmp_path / "config",
        )
        with open_object(save()) as file:
            assert file.read() == b"content"
        decoy.setblocking(False)
        with pytest.raises(BlockingIOError):
            decoy.accept()
