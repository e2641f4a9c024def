"""The pictures of the signed PDF: each view once, named by the signer's landmarks."""

from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image

from clearlumen.wording import named_segments
from ml.errors import RecordingError
from ml.pipeline import SeenViews, cecum_rows
from ml.scoring import grades
from webapp.playback.recordings import source_instances
from webapp.playback.stills import small_picture
from webapp.playback.tracks import track_of
from webapp.storage import open_object
from webapp.studies.models import KeyPicture, Report
from webapp.studies.pictures import CECUM


@dataclass(frozen=True)
class EvidencePicture:
    jpeg: bytes
    time_s: float
    score: int
    place: str


def pdf_pictures(report: Report) -> list[EvidencePicture]:
    """In time order. Stored key frames may repeat a view, and then the dirtiest stands for it."""
    stored = report.result.key_pictures.order_by("score", "visibility")
    pictures = [
        _stored(each, place)
        for each in stored
        if each.segment != CECUM and (place := _place(report, each.time_s))
    ]
    seen = SeenViews()
    distinct = (
        each
        for each in [*_cecum(report), *pictures]
        if seen.add_if_new(np.asarray(Image.open(BytesIO(each.jpeg)).convert("RGB")))
    )
    return sorted(distinct, key=lambda each: each.time_s)


def _place(report: Report, time_s: float) -> str:
    """Empty for a moment that the signed scores do not rest on."""
    findings = report.findings
    if any(each.start_s <= time_s < each.end_s for each in report.corrections.marks):
        return ""
    if not (segments := named_segments(findings)):
        return "Frame" if time_s >= (findings.cecum_s or 0) else ""
    names = (
        name.capitalize()
        for name, each in segments.items()
        if (each.start_s or 0) <= time_s < (each.end_s or 0)
    )
    return next(names, "")


def _stored(key: KeyPicture, place: str) -> EvidencePicture:
    with open_object(key.picture.name) as file:
        return EvidencePicture(file.read(), key.time_s, key.score, place)


def _cecum(report: Report) -> list[EvidencePicture]:
    """Where the signer placed it, its picture comes from the video, if that is still here."""
    result, findings = report.result, report.findings
    stored = result.key_pictures.filter(segment=CECUM).first()
    if stored and findings.cecum_s == result.findings.cecum_s:
        return [_stored(stored, "Cecum")]
    with suppress(RecordingError, OSError):
        instances, track = source_instances(result), track_of(result)
        for row in cecum_rows(track, findings)[:1]:
            jpeg = small_picture(result, instances[track.recording[row]], row, masked=False)
            score = int(grades(track.bbps[row], track.visibility[row]))
            return [EvidencePicture(jpeg, float(track.time_s[row]), score, "Cecum")]
    return []
