"""What a clinician has put on the timeline, as the player reads it."""

from typing import Any, get_args

from ml.findings import Corrections, Mark

MARK_KINDS = {
    kind: kind.replace("-", " ").capitalize()
    for kind in get_args(Mark.model_fields["kind"].annotation)
}


def annotations_of(corrections: Corrections) -> dict[str, Any]:
    return corrections.model_dump(mode="json", include={"marks", "end_s"})
