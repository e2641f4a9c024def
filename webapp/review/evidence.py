"""The pictures that show why each segment got its score."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from django.urls import reverse

from clearlumen.wording import named_segments
from ml.findings import RULES
from ml.scoring import counted_places, worst_frames
from ml.track import Track
from webapp.playback.tracks import track_of
from webapp.review.state import ReviewState

PICTURES = 9  # shared among the segments


@dataclass(frozen=True)
class EvidencePicture:
    address: str
    time_s: float
    score: int
    visibility: float
    recording: int | None = None
    overlay: str = ""  # the address of its mask, unless that is drawn in


def picture_at(review: ReviewState, time_s: float) -> str:
    """The address of the nearest frame, or nothing where there is none to show."""
    if not review.study.video_removed_at:
        with suppress(OSError):
            row = int(np.abs(track_of(review.result).time_s - time_s).argmin())
            return reverse("frame", args=[review.result.pk, row])
    return ""


def worst_pictures(review: ReviewState) -> dict[str, list[EvidencePicture]]:
    """By the name of the segment. Without the video or the track, the key frames stand in."""
    findings = review.findings
    spans = {
        f"{name} colon": (segment.start_s or 0, segment.end_s or 0)
        for name, segment in named_segments(findings).items()
    }
    if not spans:
        colon = getattr(findings, "colon", None)
        spans = {"recording": (colon.start_s, colon.end_s) if colon else (0, findings.duration_s)}
    count = PICTURES // len(spans)
    if not review.study.video_removed_at:
        with suppress(OSError):
            track = _counted(review)
            return {name: _frames(review, track, *span, count) for name, span in spans.items()}
    stored = [
        EvidencePicture(
            reverse("key-picture", args=[each.pk]),
            each.time_s,
            each.score,
            each.visibility,
            overlay=reverse("key-overlay", args=[each.pk]),
        )
        for each in review.result.key_pictures.order_by("score", "visibility")
    ]
    return {
        name: [each for each in stored if start_s <= each.time_s < end_s][:count]
        for name, (start_s, end_s) in spans.items()
    }


def _counted(review: ReviewState) -> Track:
    """What was washed off or marked is no evidence for a score, unless the old rules gave it."""
    track = track_of(review.result)
    if review.findings.rules < RULES:
        return track
    return replace(track, usable=counted_places(track, review.findings, review.corrections) >= 0)


def _frames(
    review: ReviewState, track: Track, start_s: float, end_s: float, count: int
) -> list[EvidencePicture]:
    return [
        EvidencePicture(
            reverse("frame", args=[review.result.pk, each.row]) + "?mask=1",
            each.time_s,
            each.score,
            each.visibility,
            each.recording,
        )
        for each in worst_frames(track, start_s, end_s, count)
    ]
