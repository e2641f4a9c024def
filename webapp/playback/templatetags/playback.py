from django import template

from ml.findings import Findings, Segment
from webapp.studies.models import Result

register = template.Library()

SPEEDS = (0.25, 0.5, 1, 2, 4, 8)


@register.inclusion_tag("playback/player.html")
def player(result: Result, findings: Findings, editable: bool = True) -> dict[str, object]:
    """It reads no file and makes no query: the browser fetches the rest."""
    return {
        "result": result,
        "findings": findings.model_dump(mode="json"),
        "segments": [segment.value for segment in Segment],
        "speeds": SPEEDS,
        "editable": editable,
    }
