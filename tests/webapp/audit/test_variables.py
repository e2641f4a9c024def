import pytest

from webapp.audit.models import Event
from webapp.audit.variables import record_variables

pytestmark = pytest.mark.django_db


def test_only_a_change_is_recorded_with_old_and_new():
    for port in ("104", "104", "2762"):
        for role in ("node", "portal"):
            record_variables(role, {"CLEARLUMEN_DICOM_PORT": port, "PATH": port})
    assert Event.objects.count() == 4
    assert Event.objects.first().changes() == [("CLEARLUMEN_DICOM_PORT", "104", "2762")]


def test_hosts_that_differ_record_no_change_when_they_start_again():
    for host, device in [("plain", "cpu"), ("gpu", "cuda")] * 3 + [("new container", "cuda")]:
        record_variables("analysis", {"CLEARLUMEN_DEVICE": device}, host)
    assert Event.objects.count() == 2
    record_variables("analysis", {"CLEARLUMEN_DEVICE": "cuda"}, "plain")
    assert Event.objects.first().changes() == [("CLEARLUMEN_DEVICE", "cpu", "cuda")]


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("S3_SECRET_KEY", "hunter2", "(secret"),
        ("OIDC_CLIENT_SECRET", "hunter2", "(secret"),
        ("OIDC_CLIENT_SECRET_FILE", "hunter2", "(secret"),
        ("DATABASE_URL", "postgres://me:hunter2@db:5432/x", "postgres://db:5432/x (secret"),
        ("DATABASE_URL", "postgres://me:a@/hunter2@db/x", "postgres://db/x (secret"),
        ("DATABASE_URL", "postgres://db/x?password=hunter2", "postgres://db/x (secret"),
        ("DATABASE_URL", "postgres://db/x?password=a@hunter2", "(secret"),
        ("BROKER_URL", "me:hunter2@broker", "(secret"),
    ],
)
def test_a_secret_is_left_out_but_its_change_is_seen(name, text, start):
    for each in (text, text.replace("hunter2", "hunter3")):
        record_variables("node", {f"CLEARLUMEN_{name}": each})
    [(_, old, new)] = Event.objects.first().changes()
    assert old.startswith(start) and new.startswith(start)
    assert "hunter" not in str(list(Event.objects.values()))


def test_a_new_secret_in_the_same_file_is_a_change(tmp_path):
    for secret in ("hunter2", "hunter2", "hunter3"):
        (file := tmp_path / "secret").write_text(secret)
        record_variables("node", {"CLEARLUMEN_S3_SECRET_KEY_FILE": str(file)})
    assert Event.objects.count() == 2
    assert "hunter" not in str(list(Event.objects.values()))
