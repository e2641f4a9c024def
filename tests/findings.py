"""Findings of each shape, written out so that no scoring rule decides what they say."""

from ml.findings import RULES, CapsuleFindings, ColonoscopyFindings

_COMMON = {
    "rules": RULES,
    "frames_analysed": 3000,
    "frames_usable": 2800,
    "duration_s": 600,
    "bundle": {"name": "invented", "version": "1", "architecture": "fast", "digest": "0" * 64},
}
_UNNAMED = dict.fromkeys(["score", "range", "start_s", "end_s"])
_NO_SEGMENTS = dict.fromkeys(["right", "transverse", "left"], _UNNAMED)


def _segment(score, start_s, end_s):
    return {
        "score": score,
        "range": (score, score),
        "start_s": start_s,
        "end_s": end_s,
        "views": 12,
    }


WITH_GAPS = ColonoscopyFindings(
    verdict="indeterminate",
    reasons=["Part of the examination is missing."],
    reason_codes=["gap"],
    gaps=[
        {"cause": "Video 2 is cut short.", "start_s": 200, "length_s": 31},
        {"cause": "Video 3 never arrived."},
    ],
    total=8,
    segments={
        "right": _segment(2, 120, 270),
        "transverse": _segment(3, 270, 400),
        "left": _segment(3, 400, 600),
    },
    cecum="recognised",
    withdrawal_s=480,
    inspection_s=395,
    **_COMMON,
)
NO_CECUM = ColonoscopyFindings(
    verdict="indeterminate",
    reasons=["The cecum was not recognised."],
    reason_codes=["no-cecum"],
    questions=[{"kind": "view", "start_s": 10, "end_s": 13, "time_s": 11, "score": 1}],
    total=None,
    score=2,
    segments=_NO_SEGMENTS,
    cecum="unknown",
    cecum_candidates_s=[310.2, 59.96, 3700],
    **_COMMON,
)
SIGMOIDOSCOPY = ColonoscopyFindings(
    verdict="inadequate",
    reasons=["The left colon scores below 2."],
    reason_codes=["dirty"],
    total=None,
    segments=_NO_SEGMENTS | {"left": _segment(1, 0, 600)},
    cecum="unknown",
    sigmoidoscopy=True,
    **_COMMON,
)
CAPSULE_COLON = CapsuleFindings(
    verdict="inadequate",
    reasons=["The colon scores below 2."],
    reason_codes=["dirty"],
    score=1,
    visibility=0.6,
    band_shares=(0.25, 0.5, 0.25, 0),
    clips=[1],
    method="thresholds",
    colon_located=True,
    colon={"start_s": 90, "end_s": 600},
    **_COMMON,
)
