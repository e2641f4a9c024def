"""What signed reports can teach, and test."""

from django.db.models import QuerySet

from ml.findings import CapsuleFindings, Findings, Procedure, Segment
from ml.track import Track
from ml.video import Mask
from webapp.labelling.choosing import within_body
from webapp.studies.models import Result, Study, Urgency
from webapp.studies.models.study import COUNTS_IN_RATES

WHOLE = "score"  # the one score of a recording or clip


def set_aside() -> QuerySet[Study]:
    """Withdrawn, or held apart. Nothing of them is shown, exported or compared."""
    return Study.objects.exclude(COUNTS_IN_RATES)


def with_video() -> QuerySet[Study]:
    return Study.objects.filter(
        COUNTS_IN_RATES, result__isnull=False, video_removed_at=None, excluded=False
    )


def signed_studies() -> QuerySet[Study]:
    """The last signed first. One that needs review again is no longer what was signed."""
    studies = with_video().filter(report__isnull=False, urgency=Urgency.NONE)
    return studies.order_by("-signed_at", "-id")


def scores_of(findings: Findings) -> dict[str, int]:
    """Those of the segments, or else the one score."""
    segments = (findings.segments or {}).items()
    scores = {name.value: each.score for name, each in segments if each.score is not None}
    return scores if scores or findings.score is None else {WHOLE: findings.score}


def landmarks_of(findings: Findings) -> tuple[float, float, float] | None:
    """None unless the cecum is known, since an estimate must not pass for a landmark."""
    if not findings.segments or getattr(findings, "cecum", None) == "unknown":
        return None
    right, transverse, left = (findings.segments[name].start_s for name in Segment)
    if right is None or transverse is None or left is None or not right < transverse < left:
        return None
    return right, transverse, left


def spans_of(findings: Findings) -> dict[str, tuple[float, float]]:
    """Where each part that has a known place starts and ends."""
    spans = {}
    if isinstance(findings, CapsuleFindings) and findings.colon:
        spans[WHOLE] = findings.colon.start_s, findings.colon.end_s
    if landmarks_of(findings) or getattr(findings, "sigmoidoscopy", False):
        for name, segment in (findings.segments or {}).items():
            if segment.start_s is not None:
                spans[name.value] = segment.start_s, segment.end_s or findings.duration_s
    return spans


def shown_frames(result: Result, track: Track) -> Mask:
    """What the signer marked as not colon may show a face.

    A capsule clip gets one score, so it loses every marked stretch.
    """
    report = result.study.report
    if not report or report.result.source_uids != result.source_uids:
        return within_body(track)
    marks = report.corrections.marks
    is_capsule = result.procedure == Procedure.CAPSULE
    hidden = [mark for mark in marks if is_capsule or mark.kind == "not-colon"]
    return within_body(track) & ~track.within(hidden)
