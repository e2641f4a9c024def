from django import template

from clearlumen.wording import is_sigmoidoscopy
from ml.findings import Corrections, Findings, Segment
from webapp.playback.timeline import MARK_KINDS, annotations_of
from webapp.studies.models import Result

register = template.Library()

SPEEDS = (0.25, 0.5, 1, 2, 4, 8)


@register.inclusion_tag("playback/player.html")
def player(
    result: Result,
    findings: Findings,
    corrections: Corrections | None = None,
    editable: bool = True,
) -> dict[str, object]:
    """It reads no file and makes no query: the browser fetches the rest."""
    has_landmarks = not is_sigmoidoscopy(findings)
    return {
        "result": result,
        "findings": findings.model_dump(mode="json"),
        "annotations": annotations_of(corrections or Corrections()),
        "segments": [segment.value for segment in Segment if has_landmarks],
        "mark_kinds": MARK_KINDS,
        "speeds": SPEEDS,
        "editable": editable,
    }
