"""Studies that can be rescored and signed, and a clinician who works without a browser."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np
import pypdfium2
from django.urls import reverse
from django.utils import timezone

from dicom_node.objects.header import summarise as header_of
from ml.bundles.bundle import load_bundle
from ml.findings import Procedure, Verdict
from ml.scoring.tracks import score_track
from tests.dicom_node.objects import dataset
from tests.dicom_node.results.test_results import write_results
from tests.ml import tracks
from tests.webapp.made import make_study, track_of
from webapp.storage import StagedFiles
from webapp.studies.analysis.reporting import UnsavedResult
from webapp.studies.models import Result, Study
from webapp.studies.summary import summarise

BUNDLE = load_bundle()
CLEAN = [("cecum", 16), (3, 184), ("outside", 6)]
# Two moments look like the cecum, stool may have been washed off, and the exit is not seen.
UNDECIDED = [(3, 20), ("like cecum", 6), (3, 30), ("like cecum", 4), (3, 60), (0, 20), (3, 100)]


def colonoscopy(scores=(1, 2, 3), landmarks_s=(60, 120, 180), frames_each=300):
    """A dirty insertion, if there are landmarks, and then three segments of equal length."""
    frames = np.repeat([0, *scores] if landmarks_s else scores, frames_each)
    track = track_of((frames + 1) / 4, frames)
    track.region[:] = np.eye(6)[1]  # never the cecum
    return track, score_track(track, Procedure.COLONOSCOPY, BUNDLE, landmarks_s)


def acted_out(*scenes, **known):
    """The scenes are those of tests.ml.tracks.colonoscopy."""
    track = tracks.colonoscopy(*scenes)
    return track, score_track(track, Procedure.COLONOSCOPY, BUNDLE, **known)


def by_the_old_rules():
    """As version 0.2 stored a clean colon whose cecum it did not recognise."""
    track, findings = colonoscopy((3, 3, 3))
    old = {"verdict": Verdict.INDETERMINATE, "cecum": "unknown", "rules": 1, "reason_codes": []}
    return track, findings.model_copy(update=old | {"withdrawal_s": None, "inspection_s": None})


def capsule(visibility=(0.3, 0.95, 0.8, 0.95), frames_each=600):
    track = track_of(np.repeat(visibility, frames_each), step_s=1.0)
    return track, score_track(track, Procedure.CAPSULE, BUNDLE)


def correctable(result=None, **fields):
    """Its video is gone, as after retention."""
    fields = {"patient_id": "P1", "video_removed_at": timezone.now()} | fields
    return make_study(result or colonoscopy(), **fields)


def signable(result=None, **fields):
    """It also has a real automatic SR, which is slow to make."""
    study = correctable(result, **fields)
    source = dataset(
        StudyInstanceUID=study.uid,
        PatientID=study.patient_id,
        PatientName=study.patient_name,
        NumberOfFrames=1200,
    )
    with TemporaryDirectory() as folder, StagedFiles("results") as staged:
        files = write_results(
            [header_of(source)], study.result.findings, [], Path(folder), seed=uuid4().hex
        )
        Result.objects.filter(study=study).update(
            report_uid=files.report_uid,
            dicom_files=[staged.add(files.report, ".dcm")],
            source_uids=[source.SOPInstanceUID],
        )
        staged.confirm()
    return Study.objects.get(pk=study.pk)


def analyse_again(study, result, late_recording=False):
    study.refresh_from_db()
    donor = signable(result)
    newer, donor.result = donor.result, None
    summarise(donor)
    newer.study = study
    newer.source_uids = study.result.source_uids + ["1.2.99"] * late_recording
    UnsavedResult(newer, []).make_current(study)


def pdf_pages(pdf):
    texts = (page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(pdf))
    return [" ".join(text.split()) for text in texts]


class Tab:
    """An open study page. It posts what the page's script would."""

    def __init__(self, client, study):
        self.client, self.study = client, study
        self.text = client.get(study.get_absolute_url()).text
        self.fields = dict(re.findall(r'name="(stamp|seen|page)" value="(\w+)"', self.text))

    def correct(self, **fields):
        self.fields |= fields | {"sequence": int(self.fields.get("sequence", 0)) + 1}
        answer = self.post("correct", headers={"Accept": "application/json"}).json()
        self.fields |= {name: answer[name] for name in ("stamp", "seen") if name in answer}
        return answer

    def sign(self, **fields):
        self.fields |= fields
        return self.post("sign", follow=True)

    def amend(self):
        self.post("amend")
        return Tab(self.client, self.study)

    def post(self, action, **options):
        address = reverse(f"study-{action}", args=[self.study.pk])
        response = self.client.post(address, self.fields, **options)
        self.study.refresh_from_db()
        return response
