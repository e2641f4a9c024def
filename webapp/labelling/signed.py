"""What signed reports can teach, and test."""

from itertools import pairwise

from django.db.models import QuerySet

from ml.findings import CapsuleFindings, Findings, Segment
from ml.segments import Landmarks
from webapp.studies.models import Study, Urgency
from webapp.studies.models.study import COUNTS_IN_RATES

WHOLE = "score"  # of a capsule recording or clip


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
    scores = {name.value: segment.score for name, segment in (findings.segments or {}).items()}
    if isinstance(findings, CapsuleFindings) and not scores:
        scores = {WHOLE: findings.score}
    return {part: score for part, score in scores.items() if score is not None}


def landmarks_of(findings: Findings) -> Landmarks | None:
    """None unless the cecum is known, since an estimate must not pass for a landmark."""
    if not findings.segments or getattr(findings, "cecum", None) == "unknown":
        return None
    right, transverse, left = (findings.segments[name].start_s for name in Segment)
    if right is None or transverse is None or left is None or not right < transverse < left:
        return None
    return right, transverse, left


def spans_of(findings: Findings) -> dict[str, tuple[float, float]]:
    """Where each segment starts and ends, if the landmarks are known."""
    if not (findings.segments and (landmarks_s := landmarks_of(findings))):
        return {}
    end_s = findings.segments[Segment.LEFT].end_s or findings.duration_s
    return dict(zip((name.value for name in Segment), pairwise([*landmarks_s, end_s]), strict=True))
