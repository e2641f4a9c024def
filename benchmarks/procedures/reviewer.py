"""A stand-in reviewer who knows the script, and answers only what the findings ask."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.procedures.footage import FPS
from benchmarks.procedures.scripts import Script
from ml.bundles.bundle import Bundle
from ml.findings import Answer, ColonoscopyFindings, Corrections, Question, Segment, Verdict
from ml.scoring.corrections import correct
from ml.track import Track

MOST_ANSWERS = 5
EARLY_S = 5.0  # a moment this long before the cecum still shows it in its loop
ANSWERS = {"clean": 3, "dirty": 1, "washed": "washed", "other": 3}


@dataclass(frozen=True)
class Review:
    cecum_offered: bool  # recognised, or among the candidates
    confirmed: Verdict  # once the cecum is
    answered: Verdict  # after the answers


def review(script: Script, automatic: ColonoscopyFindings, track: Track, bundle: Bundle) -> Review:
    offered_s = automatic.cecum_candidates_s
    if automatic.cecum == "recognised":
        offered_s = [automatic.segments[Segment.RIGHT].start_s or 0]
    true_s = [t for t in offered_s if script.starts_s[0] - EARLY_S <= t < script.cecum_end_s]
    corrections = Corrections(cecum_s=(true_s or script.starts_s)[0])
    findings = correct(automatic, corrections, lambda: (track, bundle))
    confirmed = findings.verdict
    for _ in range(MOST_ANSWERS):
        if not findings.questions:
            break
        corrections = corrections.model_copy(
            update=_reply(script, findings.questions[0], corrections)
        )
        findings = correct(automatic, corrections, lambda: (track, bundle))
    return Review(bool(true_s), confirmed, findings.verdict)


def _reply(script: Script, question: Question, so_far: Corrections) -> dict[str, object]:
    if question.kind == "complete":
        return {"complete": script.is_complete}
    if question.kind == "flexures":
        return {"landmarks_s": tuple(script.starts_s)}
    seen = Counter(script.truths[round(question.start_s * FPS) : round(question.end_s * FPS)])
    truth = seen.most_common(1)[0][0]
    if question.kind == "washing":  # its loop ends on a clean place, whatever came before
        truth = next((each for each in ("washed", "dirty") if seen[each] >= FPS), "clean")
    stretch = {"start_s": question.start_s, "end_s": question.end_s}
    return {
        "answers": [*so_far.answers, Answer.model_validate({"score": ANSWERS[truth], **stretch})]
    }
