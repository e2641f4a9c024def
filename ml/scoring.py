"""From per-frame outputs to findings. No network runs here."""

from collections.abc import Sequence

from ml.capsule.cc_clear import score_capsule
from ml.colonoscopy.bbps import score_colonoscopy
from ml.findings import Findings, Gap, Procedure
from ml.runtime.bundle import Bundle
from ml.segments import Landmarks, check_landmarks
from ml.track import Track


def score_track(
    track: Track,
    procedure: Procedure,
    bundle: Bundle,
    landmarks_s: Landmarks | None = None,
    *,
    sigmoidoscopy: bool = False,
    gaps: Sequence[Gap] = (),
) -> Findings:
    if landmarks_s:
        check_landmarks(landmarks_s, track.duration_s)
    if procedure is Procedure.CAPSULE:
        capsule = score_capsule(track, bundle.manifest.capsule, bundle.identity, landmarks_s)
        return capsule.model_copy(update={"gaps": list(gaps)})
    findings = score_colonoscopy(track, bundle.manifest.colonoscopy, bundle.identity, landmarks_s)
    return findings.model_copy(update={"gaps": list(gaps), "sigmoidoscopy": sigmoidoscopy})
