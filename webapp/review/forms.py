"""The panel in which a study is corrected and signed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from django import forms

from clearlumen.wording import is_sigmoidoscopy, precise_clock
from ml.errors import InputError
from ml.findings import (
    Answer,
    Corrections,
    Exclusion,
    Findings,
    IncompleteCause,
    Indication,
    Mark,
    Override,
    Procedure,
    Segment,
)
from webapp.review import landmarks
from webapp.review.fields import LineField, ListField, TimeField
from webapp.review.state import ReviewState

WHOLE = "whole"
NOT_ASSESSED = "none"
SCORES = [("", "Auto"), *((str(score), str(score)) for score in range(4)), (NOT_ASSESSED, "N/A")]
LANDMARKS = {
    Segment.RIGHT: "Cecum",
    Segment.TRANSVERSE: "Hepatic flexure",
    Segment.LEFT: "Splenic flexure",
}
TIME_FIELDS = {"end", *(f"start_{segment}" for segment in Segment)}
LONGEST_REASON = 200
LONGEST_COMMENT = 500
NO_TRACK = "The frame scores cannot be read from the storage, so only scores and words can be set."

Changes = dict[str, Any]


@dataclass(frozen=True)
class ScoreRow:
    """Something that has a score, with the fields that override it."""

    name: str
    automatic: str
    score: forms.BoundField
    reason: forms.BoundField


class ReviewForm(forms.Form):
    """After validation, `edited` is the review with every correction that can be applied.

    A time that cannot be used is reported, and does not cost the clinician their other changes.
    """

    cecum_confirmed = forms.BooleanField(label="The cecum was reached", required=False)
    end = TimeField("End")
    complete = forms.BooleanField(label="The recording is complete", required=False)
    marks = ListField(Mark, "Marked stretches")
    answers = ListField(Answer, "Answers")
    skipped = ListField(str, "Skipped questions")  # lasts as long as the page
    exclusions = forms.MultipleChoiceField(
        choices=[(each.value, each.label) for each in Exclusion],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    incomplete_cause = forms.ChoiceField(
        label="Why the procedure was incomplete",
        choices=[(each.value, each.label) for each in IncompleteCause],
        required=False,
        widget=forms.RadioSelect,
    )
    comment = LineField(LONGEST_COMMENT)
    amendment_reason = LineField(LONGEST_REASON, label="Reason for the amendment")
    gaps_acknowledged = forms.BooleanField(
        label="I know that part of the examination is missing", required=False
    )
    page = forms.CharField(required=False, widget=forms.HiddenInput, initial=lambda: uuid4().hex)

    def __init__(self, review: ReviewState, data: Any = None, *, signing: bool = False) -> None:
        super().__init__(data, initial=_initial(review), label_suffix="")
        self._reading = self.edited = review
        self._signing = signing
        self._is_capsule = review.automatic.procedure is Procedure.CAPSULE
        self.fields["end"].label = "Excretion" if self._is_capsule else "Withdrawal ends"
        self.fields["indication"] = forms.ChoiceField(
            choices=[
                ("", f"As recorded: {review.study.indication_label.lower()}"),
                *((each.value, each.label) for each in Indication),
            ],
            required=False,
        )
        standing_s = landmarks.starts_s(review.findings)
        for segment, label in LANDMARKS.items():
            field = self.fields[f"start_{segment}"] = TimeField(label)
            if segment in standing_s:
                field.widget.attrs["placeholder"] = precise_clock(standing_s[segment])
        for part in (WHOLE, *Segment):
            name = "Whole recording" if part == WHOLE else f"{part.capitalize()} colon"
            self.fields[f"score_{part}"] = forms.ChoiceField(
                label=name, choices=SCORES, required=False, widget=forms.RadioSelect
            )
            self.fields[f"reason_{part}"] = LineField(
                LONGEST_REASON,
                label=f"Reason for the score of the {name.lower()}",
                widget=forms.TextInput({"list": "reasons", "placeholder": "Reason"}),
            )

    @property
    def landmark_fields(self) -> list[forms.BoundField]:
        return [self[f"start_{segment}"] for segment in Segment]

    @property
    def parts(self) -> list[ScoreRow]:
        return [
            ScoreRow(name, self._automatic(name), self[f"score_{name}"], self[f"reason_{name}"])
            for name in (WHOLE, *Segment)
        ]

    @property
    def shown_parts(self) -> list[str]:
        """The cecum has a box to tick where segments are named without it. Else it is placed."""
        findings, is_ticked = self.edited.findings, self.edited.corrections.cecum_confirmed
        is_named = Segment.RIGHT in landmarks.starts_s(findings)
        is_assumed = is_named and getattr(findings, "cecum", "") == "unknown"
        return self._scored_parts + ["cecum"] * (is_assumed or is_ticked)

    @property
    def _scored_parts(self) -> list[str]:
        """Those whose score can be set as the study now stands."""
        findings = self.edited.findings
        if is_sigmoidoscopy(findings):
            return [Segment.LEFT]
        has_whole = self._is_capsule or not landmarks.starts_s(findings)
        return [WHOLE] * has_whole + list(findings.segments or ())

    @property
    def typed_starts_s(self) -> landmarks.Starts:
        typed = {name: self.cleaned_data.get(f"start_{name}") for name in Segment}
        return {name: time_s for name, time_s in typed.items() if time_s is not None}

    @property
    def problems(self) -> list[str]:
        return [
            f"{self[name].label}: {message}" if name in self.fields else str(message)
            for name, messages in self.errors.items()
            for message in messages
        ]

    def clean(self) -> None:
        if self.errors.keys() - TIME_FIELDS:
            return
        corrections = self._reading.corrections.model_copy(update=self._judgements())
        try:
            self.edited = self._reading.with_corrections(
                corrections.model_copy(update=self._times() | self._stretches())
            )
        except (InputError, OSError) as error:
            self.add_error(None, NO_TRACK if isinstance(error, OSError) else str(error))
            with suppress(InputError, OSError):  # the draft's own times may need the track too
                self.edited = self._reading.with_corrections(corrections)
        applying = _applying(self.edited.corrections, self._scored_parts)
        reason = self.cleaned_data["amendment_reason"] if self._amends else ""
        self.edited = replace(self.edited.with_corrections(applying), amendment_reason=reason)
        if self._signing:
            self._check_signature()

    @property
    def _amends(self) -> bool:
        return self._reading.study.report is not None

    def _automatic(self, part: str) -> str:
        """Where other corrections have changed the score that `Auto` stands for, it gives both."""
        scores = [_scores(self.edited.automatic)]
        if part not in _overrides(self.edited.corrections):
            scores.append(_scores(self.edited.findings))
        shown = dict.fromkeys(str(each[part]) for each in scores if each.get(part) is not None)
        return f"Automatic {' → '.join(shown) or 'none'}"

    def _judgements(self) -> Changes:
        given = self.cleaned_data
        is_incomplete = Exclusion.INCOMPLETE in given["exclusions"]
        cause = given["incomplete_cause"] if is_incomplete else ""
        overrides = {name: self._override(name) for name in Segment}
        return {
            "cecum_confirmed": given["cecum_confirmed"] and not (is_incomplete or self._is_capsule),
            "complete": given["complete"],
            "gaps_acknowledged": given["gaps_acknowledged"] and bool(self._reading.automatic.gaps),
            "overrides": {name: override for name, override in overrides.items() if override},
            "whole": self._override(WHOLE),
            "exclusions": [each for each in Exclusion if each in given["exclusions"]],
            "incomplete_cause": IncompleteCause(cause) if cause else None,
            "indication": Indication(given["indication"]) if given["indication"] else None,
            "comment": given["comment"],
        }

    def _times(self) -> Changes:
        if self.errors:
            return {}
        typed, end_s = self.typed_starts_s, self.cleaned_data["end"]
        try:
            landmarks_s = landmarks.three_landmarks_s(self._reading, typed)
            if end_s is not None and end_s <= max(landmarks_s or typed.values(), default=0):
                raise InputError("The end comes after the landmarks.")
        except InputError as error:
            self.add_error(None, str(error))
            return {}
        cecum_s = landmarks.placed_cecum_s(self._reading, typed)
        if Exclusion.INCOMPLETE in self.cleaned_data["exclusions"] and not self._is_capsule:
            cecum_s = None
        return {"landmarks_s": landmarks_s, "cecum_s": cecum_s, "end_s": end_s}

    def _stretches(self) -> Changes:
        marks, answers = self.cleaned_data["marks"], self.cleaned_data["answers"]
        duration_s = self._reading.automatic.duration_s
        if not all(each.start_s <= min(each.end_s, duration_s) for each in marks + answers):
            raise InputError("A stretch starts within the recording, and ends after it starts.")
        return {"marks": sorted(marks, key=lambda mark: mark.start_s), "answers": answers}

    def _override(self, part: str) -> Override | None:
        if not (score := self.cleaned_data[f"score_{part}"]):
            return None
        reason = self.cleaned_data[f"reason_{part}"]
        return Override(score=None if score == NOT_ASSESSED else int(score), reason=reason)

    def _check_signature(self) -> None:
        corrections = self.edited.corrections
        needed = [f"reason_{part}" for part in _overrides(corrections)]
        needed += ["incomplete_cause"] * (Exclusion.INCOMPLETE in corrections.exclusions)
        needed += ["amendment_reason"] * self._amends
        for name in needed:
            if not self.cleaned_data[name]:
                self.add_error(name, "Give one before you sign.")
        if self.edited.automatic.gaps and not corrections.gaps_acknowledged:
            self.add_error(None, "Part of the examination is missing: acknowledge that to sign.")


def _overrides(corrections: Corrections) -> dict[str, Override]:
    whole = {WHOLE: corrections.whole} if corrections.whole else {}
    return whole | {str(name): each for name, each in corrections.overrides.items()}


def _applying(corrections: Corrections, parts: list[str]) -> Corrections:
    """A report lists no override of something that has no score."""
    overrides = {name: each for name, each in corrections.overrides.items() if name in parts}
    whole = corrections.whole if WHOLE in parts else None
    return corrections.model_copy(update={"overrides": overrides, "whole": whole})


def _scores(findings: Findings) -> dict[str, int | None]:
    scores = {str(name): each.score for name, each in (findings.segments or {}).items()}
    return scores | {WHOLE: findings.score}


def _initial(review: ReviewState) -> dict[str, Any]:
    corrections = review.corrections
    initial = dict(corrections) | {"amendment_reason": review.amendment_reason}
    for segment, time_s in landmarks.given_starts_s(review).items():
        initial[f"start_{segment}"] = precise_clock(time_s)
    if corrections.end_s is not None:
        initial["end"] = precise_clock(corrections.end_s)
    for part, override in _overrides(corrections).items():
        initial[f"score_{part}"] = NOT_ASSESSED if override.score is None else override.score
        initial[f"reason_{part}"] = override.reason
    return initial
