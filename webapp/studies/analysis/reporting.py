"""Step 3: turn an examination into stored files and the study's current result."""

import logging
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.db import transaction

from clearlumen.examination import Examination
from clearlumen.identity import PATIENT_FIELDS
from clearlumen.results import write_results
from dicom_node.results.context import Patient
from ml.findings import KeyFrame
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.jobs.presence import scratch_folder
from webapp.storage import StagedFiles, local_copies
from webapp.studies import lifecycle
from webapp.studies.changes import Change, announce
from webapp.studies.delivery import last_report_sent, queue_deliveries
from webapp.studies.models import KeyPicture, Result, State, Study
from webapp.studies.pictures import CECUM, render
from webapp.studies.summary import summarise

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class UnsavedResult:
    """Its files are stored, and its rows are not."""

    result: Result
    pictures: list[KeyPicture]

    def make_current(self, study: Study) -> None:
        """The caller holds the study's lock."""
        self.result.save()
        self.result.key_pictures.set(self.pictures, bulk=False)
        earlier, study.result = study.result, self.result
        summarise(study)
        bundle = self.result.findings.bundle
        detail = f"{self.result.verdict.capitalize()}, by bundle {bundle.name} {bundle.version}."
        old = {"verdict": earlier.verdict} if earlier else None
        new = {"verdict": self.result.verdict, "bundle": bundle.digest}
        record(Action.ANALYSED, SYSTEM, study, detail=detail, old=old, new=new)


def report(study: Study, examination: Examination) -> None:
    """If the claim has lapsed meanwhile, as a late video makes it, nothing is kept."""
    with StagedFiles("results") as staged:
        unsaved = write_result(study, examination, staged)
        with transaction.atomic(durable=True):
            if not lifecycle.end_claim(study, State.ANALYSED):
                return
            study.refresh_from_db()
            unsaved.make_current(study)
            queue_deliveries(study)
            announce(study, Change.ANALYSED)
        staged.confirm()
    logger.info("Analysed %s", study)


def write_result(study: Study, examination: Examination, staged: StagedFiles) -> UnsavedResult:
    pictures = [_key_picture(frame, staged) for frame in examination.analysis.key_frames]
    return UnsavedResult(_write_files(study, examination, staged), pictures)


def _write_files(study: Study, examination: Examination, staged: StagedFiles) -> Result:
    analysis = examination.analysis
    with (
        TemporaryDirectory(dir=scratch_folder()) as folder,
        local_copies(last_report_sent(study)) as earlier,
    ):
        written = write_results(
            examination.sources,
            analysis.findings,
            analysis.track,
            analysis.key_frames,
            Path(folder),
            seed=uuid4().hex,
            predecessor=earlier[0] if earlier else None,
            patient=patient_of(study) if study.former_patients else None,
        )
        track = Path(folder, "track")
        with track.open("wb") as file:
            analysis.track.save(file)
        return Result(
            study=study,
            procedure=analysis.findings.procedure,
            verdict=analysis.findings.verdict,
            findings_json=analysis.findings.model_dump(mode="json"),
            source_uids=[header.instance_uid for header in examination.sources],
            track_file=staged.add(track, ".npz"),
            masks_file=staged.add_bytes(analysis.masks, ".zip"),
            report_uid=written.report_uid,
            dicom_files=[staged.add(path, ".dcm") for path in written.paths],
        )


def patient_of(study: Study) -> Patient:
    return Patient(*(getattr(study, name) for name in PATIENT_FIELDS))


def _key_picture(frame: KeyFrame, staged: StagedFiles) -> KeyPicture:
    picture, overlay = render(frame)
    return KeyPicture(
        time_s=frame.time_s,
        segment=CECUM if frame.is_cecum else frame.segment or "",
        score=frame.score,
        visibility=frame.visibility,
        picture=staged.add_bytes(picture, ".jpg"),
        overlay=staged.add_bytes(overlay, ".png"),
    )
