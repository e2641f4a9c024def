"""From per-frame outputs to findings. No network runs here."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.bundles.bundle import Bundle
from ml.findings import CapsuleFindings, Corrections, Findings, Gap, Procedure
from ml.scoring.capsule.cc_clear import score_capsule
from ml.scoring.colonoscopy.bbps import score_colonoscopy
from ml.scoring.colonoscopy.inspection import inspect
from ml.scoring.colonoscopy.views import find_views
from ml.scoring.segments import Landmarks, check_landmarks
from ml.track import Track

CAPSULE_PLACE_S = 10  # a capsule's motion is not followed


def score_track(
    track: Track,
    procedure: Procedure,
    bundle: Bundle,
    landmarks_s: Landmarks | None = None,
    *,
    sigmoidoscopy: bool = False,
    gaps: Sequence[Gap] = (),
    review: Corrections | None = None,
) -> Findings:
    check_landmarks(landmarks_s or (), track.duration_s, review.end_s if review else None)
    rules, identity = bundle.manifest, bundle.identity
    if procedure is Procedure.CAPSULE:
        return score_capsule(track, rules.capsule, identity, landmarks_s, gaps=gaps, review=review)
    return score_colonoscopy(
        track,
        rules.colonoscopy,
        identity,
        landmarks_s,
        sigmoidoscopy=sigmoidoscopy,
        gaps=gaps,
        review=review,
    )


def counted_places(
    track: Track, findings: Findings, review: Corrections | None = None
) -> NDArray[np.int64]:
    """For each frame, the number of the place whose score rests on it, or else -1."""
    review, places = review or Corrections(), np.full(len(track), -1)
    if isinstance(findings, CapsuleFindings):
        counted = track.usable & ~track.within(review.marks)
        if findings.colon:
            counted &= track.within([findings.colon])
        return np.where(counted, track.time_s // CAPSULE_PLACE_S, places).astype(np.int64)
    named = [each for each in findings.segments.values() if each.end_s is not None]
    start_s = named[0].start_s or 0 if named else 0
    end_s = named[-1].end_s if named else review.end_s
    given_s = [each.time_s for each in findings.landmarks.values() if each.source == "given"]
    cuts_s = sorted({start_s, *given_s, end_s or track.duration_s + 1})
    views = find_views(track, inspect(track, review.marks), cuts_s, review.answers)
    for number, view in enumerate(views):
        places[view.rows] = number
    return places
