"""What the study page asks next, so that a few keys settle an undecided result."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from clearlumen.wording import precise_clock
from ml.findings import (
    Answer,
    CapsuleFindings,
    ColonoscopyFindings,
    Exclusion,
    Findings,
    IncompleteCause,
    Procedure,
    Question,
    Verdict,
)
from webapp.labelling.scales import BLINDED
from webapp.review import landmarks
from webapp.review.evidence import picture_at
from webapp.review.state import ReviewState

PLAYHEAD = "playhead"  # the page's script puts the time in its place


@dataclass(frozen=True)
class Choice:
    key: str
    label: str
    values: dict[str, Any]  # what it enters in the panel's fields; a list field gains the value
    meaning: str = ""
    score: int | None = None
    time_s: float | None = None
    picture: str = ""

    @property
    def values_json(self) -> str:
        return json.dumps(self.values)


@dataclass(frozen=True)
class Prompt:
    kind: str
    title: str
    hint: str
    choices: list[Choice]
    loop: Question | None = None
    candidates: list[Choice] = field(default_factory=list)  # choices that are shown as pictures


def open_prompts(review: ReviewState, skipped: Collection[str] = ()) -> list[Prompt]:
    """In the order in which to ask them."""
    return [prompt for prompt in _prompts(review) if prompt.kind not in skipped]


def _prompts(review: ReviewState) -> Iterator[Prompt]:
    findings, corrections = review.findings, review.corrections
    if Exclusion.INCOMPLETE in corrections.exclusions:
        if corrections.incomplete_cause is None:
            yield _cause()
    elif isinstance(findings, ColonoscopyFindings):
        if findings.cecum == "unknown" and not findings.sigmoidoscopy:
            yield _cecum(review, findings)
    elif _lacks_colon(findings):
        yield _colon()
    if findings.verdict is not Verdict.INDETERMINATE:
        return
    answered = {(each.start_s, each.end_s) for each in corrections.answers}
    for question in findings.questions:
        if question.kind == "flexures":
            yield _flexures(findings, question)
        elif question.kind == "complete":
            if {Exclusion.INCOMPLETE, Exclusion.DEFECTIVE}.isdisjoint(corrections.exclusions):
                yield _complete(findings, question)
        elif (question.start_s, question.end_s) not in answered:
            yield _view(findings, question)


def _lacks_colon(findings: CapsuleFindings) -> bool:
    return not (findings.colon or findings.colon_located)


def _skip(kind: str) -> Choice:
    return Choice("x", "Cannot tell", {"skipped": kind})


def _cause() -> Prompt:
    choices = [
        Choice(str(number), cause.label, {"incomplete_cause": cause})
        for number, cause in enumerate(IncompleteCause, 1)
    ]
    hint = "A procedure abandoned for poor preparation stays in the rates, as inadequate."
    return Prompt("cause", "Why was the procedure incomplete?", hint, choices)


def _cecum(review: ReviewState, findings: ColonoscopyFindings) -> Prompt:
    candidates = [
        Choice(
            str(number),
            "This is the cecum",
            {"start_right": precise_clock(time_s)},
            time_s=time_s,
            picture=picture_at(review, time_s),
        )
        for number, time_s in enumerate(findings.cecum_candidates_s[:3], 1)
    ]
    choices = [
        Choice("h", "Here, at the playhead", {"start_right": PLAYHEAD}),
        Choice("n", "The cecum was not reached", {"exclusions": Exclusion.INCOMPLETE}),
        _skip("cecum"),
    ]
    hint = "Choose a picture, or find it in the video." if candidates else "Find it in the video."
    return Prompt("cecum", "Where is the cecum?", hint, choices, candidates=candidates)


def _colon() -> Prompt:
    choices = [
        Choice("h", "Here, at the playhead", {"start_right": PLAYHEAD}),
        Choice("n", "The colon was not reached", {"exclusions": Exclusion.INCOMPLETE}),
        _skip("colon"),
    ]
    hint = "Find the first picture of the cecum. The figures then cover the colon alone."
    return Prompt("colon", "Where does the colon start?", hint, choices)


def _flexures(findings: Findings, question: Question) -> Prompt:
    starts_s = landmarks.starts_s(findings)
    standing = {f"start_{name}": precise_clock(starts_s[name]) for name in landmarks.FLEXURES}
    choices = [
        Choice("y", "Yes, both are right", standing),
        Choice("t", "The hepatic one is here", standing | {"start_transverse": PLAYHEAD}),
        Choice("l", "The splenic one is here", standing | {"start_left": PLAYHEAD}),
        _skip(question.kind),
    ]
    title = "Are the flexures at {} and {}?".format(*standing.values())
    hint = "The verdict depends on them. You can also drag T and L on the timeline."
    return Prompt(question.kind, title, hint, choices, question)


def _complete(findings: Findings, question: Question) -> Prompt:
    if findings.procedure is Procedure.CAPSULE:
        title, hint = "Was the capsule excreted?", "Adequate needs the whole colon to be seen."
        choices = [
            Choice("h", "Yes, at the playhead", {"end": PLAYHEAD}),
            Choice("y", "Yes, as the recording ends", {"complete": "on"}),
            Choice("n", "No", {"exclusions": Exclusion.INCOMPLETE}),
        ]
    else:
        title, hint = "Is the recording complete?", "Adequate needs all of the withdrawal."
        choices = [
            Choice("y", "Yes, to the rectum", {"complete": "on"}),
            Choice("h", "Withdrawal ends at the playhead", {"end": PLAYHEAD}),
            Choice("n", "No, it is cut off", {"exclusions": Exclusion.DEFECTIVE}),
        ]
    return Prompt(question.kind, title, hint, [*choices, _skip(question.kind)], question)


def _view(findings: Findings, question: Question) -> Prompt:
    def answer(score: Any) -> dict[str, Any]:
        given = Answer(start_s=question.start_s, end_s=question.end_s, score=score)
        return {"answers": given.model_dump()}

    choices = [
        Choice(str(score), grade.label, answer(score), grade.meaning, score)
        for score, grade in enumerate(BLINDED[findings.procedure].choices[:4])
    ]
    choices += [
        Choice("w", "Washed off", answer("washed"), "The same place then shows clean mucosa."),
        Choice("x", "Cannot tell", answer("cannot-tell")),
    ]
    if question.kind == "washing":
        title, hint = "Was this washed off?", "If it was not, give the score that it was left at."
    else:
        title, hint = "How clean is this place?", "Score it as it looks after any washing."
    return Prompt(question.kind, title, hint, choices, question)
