"""An installation with a real object behind every address."""

from datetime import date

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.system.installation import free_ports
from tests.webapp import recordings
from tests.webapp.ehr.records import add_hl7
from tests.webapp.playback.studies import prepare_ahead
from tests.webapp.review.reviewing import Tab
from webapp.accounts.models import User
from webapp.api.models import Token
from webapp.bundles.active import active_bundle
from webapp.bundles.models import Comparison
from webapp.labelling.models import Export, Round
from webapp.peers.models import Peer, RefusedCaller
from webapp.pulls.models import Pull
from webapp.quality.models import Merge, Preview
from webapp.recalls.models import Recall
from webapp.studies.models import Delivery, KeyPicture
from webapp.uploads.models import Upload

PATIENT = {
    "PatientName": "Quillfeather^Zenobia",
    "PatientID": "PID-73519",
    "AccessionNumber": "ACC-86420",
    "PatientBirthDate": "19470923",
}
OTHER = {"PatientName": "Thistledown^Ignatius", "PatientID": "PID-24680"}
IDENTIFIERS = [
    *("Quillfeather", "Zenobia", "PID-73519", "ACC-86420", "19470923", "1947-09-23", "Sep 1947"),
    *("Thistledown", "Ignatius", "PID-24680"),
]


def furnish(push, work, video, folder, clinician):
    """A signed study, one held apart, and all that hangs on them, by the starts of their routes."""
    study = push(recordings.edited(video, folder / "own.dcm", **PATIENT))
    push(recordings.edited(video, folder / "other.dcm", SOPInstanceUID="1.2.3", **OTHER))
    work()
    prepare_ahead()
    study.refresh_from_db()
    Tab(clinician, study).sign()
    assert study.report
    user, peer, bundle = User.objects.get(username="clinician"), Peer.objects.get(), active_bundle()
    clinician.post("/studies/search/", {"text": "Quillfeather"}, follow=True)

    file = ContentFile(b"picture", "still.jpg")
    still = study.stills.create(procedure="colonoscopy", file=file)
    round_ = Round.objects.create(title="Round", procedure="colonoscopy")
    round_.readers.add(user)
    clip = round_.clips.create(result=study.result, start_s=0, end_s=1, file=file, due_at=None)
    comparison = Comparison.objects.create(candidate=bundle, baseline=bundle, trained_on=0)
    comparison.reports.add(study.report)
    today = date.today()
    pull = Pull.objects.create(peer=peer, first_day=today, last_day=today, modalities=["ES"])
    pull.studies.create(uid=study.uid, state="failed", error="Refused.")
    upload = Upload.objects.create(
        sender=user.username, name="Quillfeather.dcm", size=9, study=study
    )
    record = add_hl7(free_ports(1)[0])
    merge = {"earlier_spellings": [], "study_ids": [study.pk], "newest_study_id": study.pk}
    return {
        "studies/": study,
        "api/v1/studies/": study,
        "recalls/": Recall.objects.update_or_create(study=study, defaults={"due_on": today})[0],
        "results/": study.result,
        "key-frames/": KeyPicture.objects.first(),
        "upload/": upload,
        "api/v1/uploads/": upload,
        "labelling/questions/": still.questions.create(kind="frames", doubt=0.5),
        "labelling/pictures/": still,
        "labelling/rounds/": round_,
        "labelling/clips/": clip,
        "labelling/export/": Export.objects.create(videos=False),
        "models/": bundle,
        "models/comparisons/": comparison,
        "quality/endoscopists/undo/": Merge.objects.create(spelling="A", name="B", **merge),
        "users/": user,
        "peers/": peer,
        "peers/refused/": RefusedCaller.objects.create(ae_title="STRANGER", address="127.0.0.1"),
        "deliveries/": Delivery.objects.get(outcome=Delivery.Outcome.PENDING),
        "deliveries/to/": peer,
        **dict.fromkeys(["ehr/", "deliveries/to/record/", "studies/<int:pk>/send/"], record),
        "pulls/": pull,
        "tokens/": Token.objects.first(),
    }


def import_preview(client):
    """The visitor's own, if they may have one."""
    sheet = f"accession,unit\n{PATIENT['AccessionNumber']},North\n".encode()
    client.post("/quality/import/", {"file": SimpleUploadedFile("units.csv", sheet)})
    return Preview.objects.last()
