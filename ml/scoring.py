"""From per-frame outputs to findings. No network runs here."""

from ml.capsule.cc_clear import score_capsule
from ml.colonoscopy.bbps import score_colonoscopy
from ml.findings import Findings, Procedure
from ml.runtime.bundle import Bundle
from ml.segments import Landmarks, check_landmarks
from ml.track import Track


def score_track(
    track: Track, procedure: Procedure, bundle: Bundle, landmarks_s: Landmarks | None = None
) -> Findings:
    if landmarks_s:
        check_landmarks(landmarks_s, track.duration_s)
    if procedure is Procedure.CAPSULE:
        return score_capsule(track, bundle.manifest.capsule, bundle.identity, landmarks_s)
    return score_colonoscopy(track, bundle.manifest.colonoscopy, bundle.identity, landmarks_s)
