from datetime import date, timedelta

import numpy as np
import pytest
from django.utils import timezone
from pydicom.uid import CTImageStorage

from clearlumen.examination import analyse_file
from ml.findings import Procedure
from tests.webapp import recordings
from tests.webapp.made import make_study
from tests.webapp.uploads.videos import encode, file_all
from webapp.bundles.active import worker_model
from webapp.studies.models import Study
from webapp.uploads import transfer
from webapp.uploads.models import Upload, UploadPart

pytestmark = pytest.mark.django_db(transaction=True)

PATIENT = {"plain": "1", "family_name": "Müller", "given_name": "Zoë", "patient_id": "P-1"}


@pytest.fixture
def clinician(client_as):
    return client_as("clinician")


def begin(client, size, **fields):
    return client.post("/upload/begin/", {"name": "video", "size": size, **fields})


def put(client, places, offset, content):
    return client.put(f"{places['parts']}{offset}", content)


def upload(client, content, **fields):
    places, middle = begin(client, len(content), **fields).json(), len(content) // 2
    put(client, places, 0, content[:middle])
    put(client, places, middle, content[middle:])
    file_all()
    return Upload.objects.latest("id")


def test_dicom_is_taken_as_it_is(clinician, video, stored):
    study = upload(clinician, video.read_bytes()).study
    assert (study.origin, study.state, study.patient_id) == ("uploaded", "received", "SYNTHETIC-1")
    assert [path.read_bytes() for path in stored("received")] == [video.read_bytes()]
    assert study.events.get(action="received").actor == "clinician"
    assert not stored("uploads")


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.ts", "mpeg2video", "yuv420p"),
        ("a.webm", "libvpx", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj422p"),
    ],
)
def test_plain_video_gets_the_result_of_the_file_itself(
    clinician, work, tmp_path, name, codec, pixels
):
    path = encode(tmp_path / name, codec, pixels)
    fields = {"procedure": "colonoscopy", "performed_on": "2026-03-04", "endoscopist": "Ito, Ada"}
    upload(clinician, path.read_bytes(), **PATIENT, **fields)
    work()
    study, direct = Study.objects.get(), analyse_file(path, worker_model(), Procedure.COLONOSCOPY)
    assert (study.state, study.patient_name, study.endoscopist) == (
        "analysed",
        "Müller^Zoë",
        "Ito, Ada",
    )
    assert study.performed_on == date(2026, 3, 4)
    assert study.result.findings == direct.findings
    assert np.array_equal(study.result.load_track().bbps, direct.track.bbps)
    assert Upload.objects.get().details is None


def test_a_known_patient_is_copied_whole(clinician, plain):
    identity = {
        "patient_name": "Yamada^Taro=山田^太郎",
        "patient_id": "7",
        "patient_id_issuer": "NORTH",
        "patient_birth_date": date(1960, 1, 2),
        "patient_sex": "M",
    }
    make_study(**identity), make_study(**identity)
    [known] = clinician.post("/upload/patients/", {"text": "taro"}).context["studies"]
    study = upload(clinician, plain.read_bytes(), plain="1", patient_of=known.pk).study
    assert study != known
    assert {name: getattr(study, name) for name in identity} == identity


def test_a_repeat_adds_nothing_and_a_batch_is_one_study(clinician, plain, tmp_path):
    first, second = plain.read_bytes(), encode(tmp_path / "b.mkv", "mpeg4").read_bytes()
    alone = upload(clinician, first, **PATIENT).study
    assert upload(clinician, first, **PATIENT).study == alone
    assert upload(clinician, first, **PATIENT | {"patient_id": "P-2"}).study != alone
    joined = upload(clinician, first, **PATIENT, batch="b", number=1).study
    assert upload(clinician, second, **PATIENT, batch="b", number=2).study == joined
    assert (alone.instances.count(), joined.instances.count()) == (1, 2)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("patient_id", "", "needs it"),
        ("patient_id", "TAKEN", "another name"),
        ("family_name", "A\\B", "cannot hold"),
        ("given_name", "x" * 60, "at most 63"),
        ("birth_date", "2999-01-01", "future"),
        ("birth_date", "1960-02-30", "no such date"),
        ("performed_on", "11/31/2026", "no such date"),
        ("performed_on", "", "Give the date"),
        ("patient_of", "999999", "valid choice"),
    ],
)
def test_the_patient_is_checked_before_any_byte_is_sent(clinician, field, value, cause):
    make_study(patient_name="Somebody^Else", patient_id="TAKEN")
    assert cause in begin(clinician, 10, **PATIENT | {field: value}).json()["fields"][field][0]
    assert not Upload.objects.exists()


def test_unfit_files_fail_with_their_cause(clinician, plain, video, tmp_path, stored):
    scan = recordings.edited(video, tmp_path / "scan.dcm", SOPClassUID=CTImageStorage)
    cases = [
        (plain.read_bytes(), {}, "needs its patient"),
        (b"words, and no video", PATIENT, "not a video"),
        (b"ffconcat version 1.0\nfile plain.mp4\n", PATIENT, "not a video"),
        (plain.read_bytes()[:2000], PATIENT, "cut short"),
        (plain.read_bytes()[:2000], PATIENT | {"batch": "b"}, "shows a gap"),
        (scan.read_bytes(), {}, "CT Image"),
        (bytes(128) + b"DICM" + b"\xff" * 50, {}, "missing"),
    ]
    for content, fields, cause in cases:
        assert cause in upload(clinician, content, **fields).reason
    assert not Study.objects.exists() and not stored("uploads")


def test_parts_count_once_in_order_and_only_from_their_sender(clinician, client_as, stored):
    places = begin(clinician, 6).json()
    answers = [put(clinician, places, at, b"ab").json()["received"] for at in (0, 0, 4, 2)]
    assert answers == [2, 2, 2, 4]
    assert put(clinician, places, 4, b"abc").status_code == 422
    other = client_as("clinician", username="other")
    assert (
        put(other, places, 4, b"ab").status_code == other.post(places["cancel"]).status_code == 404
    )
    assert len(stored("uploads")) == 2
    clinician.post(places["cancel"])
    assert "cancelled" in put(clinician, places, 4, b"ab").json()["detail"]
    assert not stored("uploads")


def test_sizes_and_a_low_disk_are_refused(clinician, set_variables):
    assert "empty" in begin(clinician, 0).json()["detail"]
    assert "64 GiB" in begin(clinician, 65 << 30).json()["detail"]
    places = begin(clinician, 2).json()
    set_variables(DISK_RESERVE_MB=10**9)
    assert begin(clinician, 2).status_code == put(clinician, places, 0, b"ab").status_code == 507


def test_a_complete_upload_waits_for_room(clinician, video, set_variables):
    put(clinician, begin(clinician, video.stat().st_size).json(), 0, video.read_bytes())
    set_variables(DISK_RESERVE_MB=10**9)
    file_all()
    set_variables(DISK_RESERVE_MB=0)
    assert "disk" in Upload.objects.get(stage="filing").reason
    Upload.objects.update(due_at=timezone.now())
    file_all()
    assert Upload.objects.get().study


def test_abandoned_uploads_are_cleared_away(clinician, stored):
    for _ in range(2):
        put(clinician, begin(clinician, 4).json(), 0, b"ab")
    old, fresh = Upload.objects.order_by("id")
    Upload.objects.filter(pk=old.pk).update(touched_at=timezone.now() - timedelta(days=8))
    transfer.tidy()
    assert Upload.objects.get() == UploadPart.objects.get().upload == fresh
    assert len(stored("uploads")) == 1
