"""Studies whose results come from invented tracks, through the real scoring rules."""

from io import BytesIO
from uuid import uuid4

import numpy as np
from django.core.files.base import ContentFile

from ml.bundles.manifest import CapsuleRules, ColonoscopyRules
from ml.findings import BundleIdentity
from ml.scoring.capsule.cc_clear import score_capsule
from ml.scoring.colonoscopy.bbps import score_colonoscopy
from ml.synthetic import track_of
from webapp.studies.models import Report, Result, State, Study
from webapp.studies.summary import summarise

BUNDLE = BundleIdentity(name="invented", version="1", architecture="fast", digest="0" * 64)


def colonoscopy_result(segment_scores):
    """A minute of insertion, then a minute in each segment."""
    scores = np.repeat([0, *segment_scores], 300)
    track = track_of((scores + 1) / 4, scores)
    return track, score_colonoscopy(track, ColonoscopyRules(), BUNDLE, (60, 120, 180))


def capsule_result(visibility, usable=True, step_s=1.0):
    track = track_of(visibility, usable=usable, step_s=step_s)
    return track, score_capsule(track, CapsuleRules(), BUNDLE)


def make_study(result=None, **fields):
    defaults = {"patient_name": "Synthetic^One", "state": State.DELIVERED}
    study = Study.objects.create(uid=f"2.25.{uuid4().int}", **defaults | fields)
    if result:
        track, findings = result
        track.save(file := BytesIO())
        study.result = Result.objects.create(
            study=study,
            procedure=findings.procedure,
            verdict=findings.verdict,
            findings_json=findings.model_dump(mode="json"),
            source_uids=["1.2.3"],
            track_file=ContentFile(file.getvalue(), "track.npz"),
            report_uid=f"2.25.{uuid4().int}",
            dicom_files=[],
        )
        summarise(study)
    return study


def sign(study, findings=None, **fields):
    """A signed report without its documents. By default it agrees with the automatic result."""
    study.report = Report.objects.create(
        study=study,
        result=study.result,
        version=study.reports.count() + 1,
        findings_json=(findings or study.result.findings).model_dump(mode="json"),
        report_uid=f"2.25.{uuid4().int}",
        **{"signer": "clinician", "dicom_files": []} | fields,
    )
    summarise(study)
    return study
