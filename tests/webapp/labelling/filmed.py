"""Studies with a real, stored recording that bears burnt-in text. Each is analysed only once."""

from functools import cache
from pathlib import Path
from uuid import uuid4

import cv2
import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile

from clearlumen import load_model
from clearlumen.examination import analyse_file
from dicom_node.objects.header import read_header
from dicom_node.objects.wrapping import StudyDetails, wrap_jpeg_frames
from ml.findings import Corrections, Override, Segment
from ml.scoring.corrections import correct
from ml.synthetic.bowel import draw_capsule_view, draw_colon
from ml.synthetic.shapes import disc, octagon
from tests.webapp import recordings
from tests.webapp.made import make_study, sign
from webapp.bundles.active import shipped_bundle
from webapp.studies.models import Result

LANDMARKS_S = (0, 6, 12)
TEXT = (0, 255, 255)  # no drawn bowel has this colour
IDENTITY = {"patient_name": "Burnt^Inez", "accession_number": "ACC-4471"}


def has_text(picture):
    return bool((np.abs(picture.astype(int) - TEXT).sum(axis=-1) < 150).any())


def _colon_frames():
    """A dirty right colon, a name in the side panel, and for three seconds one on the picture."""
    random = np.random.default_rng(1)
    for second in range(18):
        view = draw_colon(random, 240, 0 if second < 6 else 3).pixels
        frame = np.zeros((240, 320, 3), np.uint8)
        frame[:, 80:] = view * octagon(240, 0.35)[..., np.newaxis]
        cv2.putText(frame, "BURNT", (4, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.6, TEXT, 2)
        if 7 <= second < 10:
            cv2.putText(frame, "BURNT INEZ 4471", (115, 120), cv2.FONT_HERSHEY_SIMPLEX, 0.55, TEXT)
        yield from [frame] * recordings.FPS


def _capsule(path):
    random, field = np.random.default_rng(1), disc(128, 1.05)[..., np.newaxis]
    views = (draw_capsule_view(random, 128, n / 30).pixels * field for n in range(18))
    jpegs = [cv2.imencode(".jpg", view[..., ::-1])[1].tobytes() for view in views]
    details = StudyDetails(description="Colon capsule endoscopy", **recordings.PATIENT)
    wrap_jpeg_frames(jpegs, path, details, frame_time_s=1)
    return path


@cache
def _analysed(procedure):
    path = Path(settings.HOME.root, f"filmed-{procedure}.dcm")
    _capsule(path) if procedure == "capsule" else recordings._wrap(path, _colon_frames())
    landmarks_s = None if procedure == "capsule" else LANDMARKS_S
    analysis = analyse_file(path, load_model(), None, landmarks_s, evidence=True)
    return path.read_bytes(), read_header(path), analysis


def filmed_study(procedure="colonoscopy", **fields):
    content, header, analysis = _analysed(procedure)
    fields = IDENTITY | {"patient_id": f"ID-{uuid4().hex[:8]}"} | fields
    study = make_study((analysis.track, analysis.findings), **fields)
    file = ContentFile(content, "video.dcm")
    study.instances.create(uid=header.instance_uid, kind=header.kind, file=file, size=len(content))
    Result.objects.filter(pk=study.result_id).update(source_uids=[header.instance_uid])
    study.refresh_from_db()
    return study


def sign_as(study, scores):
    """Three scores are for the segments, and one for a whole capsule recording."""
    overrides = [Override(score=score, reason="As seen.") for score in scores]
    automatic = study.result.findings
    if len(scores) == 1:
        corrections = Corrections(whole=overrides[0])
    else:
        by_segment = dict(zip(Segment, overrides, strict=True))
        corrections = Corrections(landmarks_s=LANDMARKS_S, overrides=by_segment)
    track = study.result.load_track()
    findings = correct(automatic, corrections, lambda: (track, shipped_bundle()))
    return sign(study, findings, corrections_json=corrections.model_dump(mode="json"))
