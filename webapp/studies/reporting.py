"""Step 3: turn an examination into stored files and the study's current result."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.db import transaction

from dicom_node.results.writer import write_results
from ml.findings import KeyFrame
from webapp.audit.models import Action
from webapp.audit.trail import SYSTEM, record
from webapp.examination import Examination
from webapp.processes.presence import scratch_folder
from webapp.storage import Keeping, local_path
from webapp.studies.delivery import Outcome, owe_deliveries
from webapp.studies.models import KeyPicture, Result, State, Study
from webapp.studies.pictures import render

logger = logging.getLogger(__name__)


def report(study: Study, examination: Examination) -> None:
    """If the claim has lapsed meanwhile, as a late video makes it, nothing is kept."""
    with Keeping("results") as keeping:
        result = _write_files(study, examination, keeping)
        pictures = [_key_picture(frame, keeping) for frame in examination.analysis.key_frames]
        with transaction.atomic(durable=True):
            if not study.release(state=State.ANALYSED):
                return
            result.save()
            result.key_pictures.set(pictures, bulk=False)
            study.result = result
            study.save(update_fields=["result"])
            bundle = result.findings.bundle
            detail = f"{result.verdict.capitalize()}, by bundle {bundle.name} {bundle.version}."
            record(Action.ANALYSED, SYSTEM, study, detail=detail)
            owe_deliveries(study)
        keeping.confirm()
    logger.info("Analysed %s", study)


def _write_files(study: Study, examination: Examination, keeping: Keeping) -> Result:
    analysis = examination.analysis
    with TemporaryDirectory(dir=scratch_folder()) as folder:
        written = write_results(
            examination.sources,
            analysis.findings,
            analysis.key_frames,
            Path(folder),
            seed=uuid4().hex,
            predecessor=_predecessor(study),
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
            track_file=keeping.add(track, ".npz"),
            report_uid=written.report_uid,
            dicom_files=[keeping.add(path, ".dcm") for path in written.paths],
        )


def _predecessor(study: Study) -> Path | None:
    """The last report that an archive is known to hold."""
    earlier = study.results.filter(deliveries__outcome=Outcome.DELIVERED).order_by("id").last()
    return local_path(earlier.dicom_files[-1]) if earlier else None


def _key_picture(frame: KeyFrame, keeping: Keeping) -> KeyPicture:
    picture, overlay = render(frame)
    return KeyPicture(
        time_s=frame.time_s,
        segment=frame.segment or "",
        score=frame.score,
        visibility=frame.visibility,
        picture=keeping.add_bytes(picture, ".jpg"),
        overlay=keeping.add_bytes(overlay, ".png"),
    )
