"""A result at a glance, as the picture that opens its series and the words that open its SR."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from clearlumen.drawing.colon import colon_svg
from clearlumen.drawing.timeline import timeline_svg
from clearlumen.drawing.typesetting import legible, typeset_picture
from clearlumen.wording import (
    SCALES,
    figures,
    gaps_in_words,
    named_segments,
    procedure_in_words,
    result_in_words,
    score_with_range,
)
from dicom_node.results.images import Illustration
from dicom_node.results.retraction import WITHDRAWAL_NOTICE
from dicom_node.results.signed import SIGNED_NOTICE, Review
from ml.findings import DISCLAIMER, NOTICE, Findings, Stretch
from ml.track import Track

LAYOUT = Path(__file__).with_suffix(".typ")
MOST_GAPS = 3  # more would shrink the picture's type past reading


def automatic_summary(findings: Findings, track: Track, at: datetime) -> Illustration:
    standing = f"Analysed on {_moment(at)}. Any signed result is in a later series."
    return _summary(findings, track, "Not signed", standing, NOTICE)


def signed_summary(review: Review, track: Track | None, signer: str) -> Illustration:
    """A result whose track is lost can still be signed, and then has no timeline."""
    signature, automatic = review.signature, result_in_words(review.automatic)
    standing = f"By {legible(signer)} on {_moment(signature.at)}."
    if (version := signature.version) > 1:
        standing += f" Version {version}, which replaces version {version - 1}."
    if automatic != result_in_words(review.findings):
        standing += f" Before review: {automatic}."
    marks, advice = review.corrections.marks, review.advice
    return _summary(review.findings, track, "Signed", standing, SIGNED_NOTICE, marks, advice)


def withdrawal_summary(at: datetime) -> Illustration:
    """It leaves the reason to the SR: a name that was typed there could not be taken out again."""
    content = {
        "title": "Bowel preparation",
        "status": "Withdrawn",
        "standing": f"On {_moment(at)}. The structured report gives the reason.",
        "withdrawal": WITHDRAWAL_NOTICE,
        "small_print": DISCLAIMER,
    }
    text = f"{WITHDRAWAL_NOTICE}\nWithdrawn on {_moment(at)}."
    return Illustration(typeset_picture(LAYOUT, content), text, is_anonymous=True)


def _summary(
    findings: Findings,
    track: Track | None,
    status: str,
    standing: str,
    notice: str,
    left_out: Sequence[Stretch] = (),
    advice: str = "",
) -> Illustration:
    procedure, scale = procedure_in_words(findings), SCALES[findings.procedure]
    borderline = " (borderline)" if findings.borderline else ""
    gaps, segments = gaps_in_words(findings.gaps, MOST_GAPS), named_segments(findings)
    reasons = [*findings.reasons, advice] if advice else findings.reasons
    content = {
        "title": f"Bowel preparation · {procedure}",
        "status": status,
        "standing": standing,
        "verdict": findings.verdict.capitalize(),
        "borderline": borderline,
        "reasons": " ".join(reasons),
        "figures": figures(findings),
        "gaps": gaps,
        "diagram": colon_svg(findings),
        "diagram_note": _diagram_note(len(segments), scale),
        "timeline": None if track is None else timeline_svg(findings, track, left_out),
        "small_print": f"{notice} Model {findings.bundle.name} {findings.bundle.version}.",
    }
    lines = [
        f"{procedure}: the bowel preparation is {findings.verdict}{borderline}.",
        f"{status}. {standing}",
        "",
        *(f"{name.capitalize()} colon: {score_with_range(s)}" for name, s in segments.items()),
        *(f"{label}: {value}" for label, value in figures(findings)),
        "",
        *reasons,
        *gaps,
        notice,
    ]
    return Illustration(typeset_picture(LAYOUT, content), "\n".join(lines), is_anonymous=True)


def _diagram_note(named: int, scale: str) -> str:
    notes = {0: "No segment can be named", 1: "Only the left colon is scored"}
    return notes.get(named, f"{scale} from 0 (dirty) to 3 (clean)")


def _moment(at: datetime) -> str:
    at = at if at.tzinfo else at.astimezone()
    return f"{at.day} {at:%b %Y, %H:%M %Z}"
