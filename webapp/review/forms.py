"""The panel in which a study is corrected and signed."""

from typing import Any

from django import forms

from ml.errors import InputError
from ml.findings import Corrections, Exclusion, Findings, Override, Procedure, Segment
from ml.segments import Landmarks
from webapp.review.fields import LineField, TimeField
from webapp.review.reading import Reading
from webapp.review.wording import precise_clock, score_in_words

WHOLE = "whole"
NOT_ASSESSED = "none"
SCORES = [("", "Auto"), *((str(score), str(score)) for score in range(4)), (NOT_ASSESSED, "N/A")]
LANDMARKS = {
    Segment.RIGHT: "Cecum",
    Segment.TRANSVERSE: "Hepatic flexure",
    Segment.LEFT: "Splenic flexure",
}
LONGEST_REASON = 200
LONGEST_COMMENT = 500
NO_TRACK = "The frame scores cannot be read from the storage, so the landmarks cannot move."


class ReviewForm(forms.Form):
    """After validation, `edited` is the reading with the corrections, if they can be applied."""

    cecum_confirmed = forms.BooleanField(label="The cecum was reached", required=False)
    exclusions = forms.MultipleChoiceField(
        choices=[(each.value, each.label) for each in Exclusion],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    comment = LineField(LONGEST_COMMENT)
    amendment_reason = LineField(LONGEST_REASON, label="Reason for the amendment")

    def __init__(self, reading: Reading, data: Any = None, *, signing: bool = False) -> None:
        super().__init__(data, initial=_initial(reading.corrections), label_suffix="")
        self._reading = self.edited = reading
        self._signing = signing
        self._found_s = _starts_s(reading.automatic)
        for segment, label in LANDMARKS.items():
            field = self.fields[f"start_{segment}"] = TimeField(label)
            found_s = self._found_s.get(segment)
            field.widget.attrs["placeholder"] = "" if found_s is None else precise_clock(found_s)
        for part in self._parts:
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
    def _parts(self) -> list[str]:
        is_capsule = self._reading.automatic.procedure is Procedure.CAPSULE
        return [*Segment, WHOLE] if is_capsule else [*Segment]

    @property
    def landmark_fields(self) -> list[forms.BoundField]:
        return [self[f"start_{segment}"] for segment in Segment]

    @property
    def score_fields(self) -> list[tuple[str, str, forms.BoundField, forms.BoundField]]:
        """Each part, its automatic score in words, and the fields that override it."""
        return [
            (part, self._automatic(part), self[f"score_{part}"], self[f"reason_{part}"])
            for part in self._parts
        ]

    @property
    def problems(self) -> list[str]:
        return [
            f"{self[name].label}: {message}" if name in self.fields else str(message)
            for name, messages in self.errors.items()
            for message in messages
        ]

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.edited = self._reading.with_corrections(self._corrections())
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        except OSError as error:
            raise forms.ValidationError(NO_TRACK) from error
        if self._signing and self._reading.study.report:
            self._require("amendment_reason")

    def _automatic(self, part: str) -> str:
        """Where moved landmarks have changed the score that `Auto` stands for, it gives both."""
        scores = [_scores(self.edited.automatic)]
        if part not in self.edited.corrections.overrides and part != WHOLE:
            scores.append(_scores(self.edited.findings))
        shown = dict.fromkeys(each[part] for each in scores if part in each)
        return f"Automatic {' → '.join(shown)}" if shown else ""

    def _corrections(self) -> Corrections:
        given, landmarks_s = self.cleaned_data, self._landmarks_s()
        is_colonoscopy = WHOLE not in self._parts
        is_complete = Exclusion.INCOMPLETE not in given["exclusions"]
        has_segments = is_colonoscopy or landmarks_s
        overrides = {name: self._override(name) for name in Segment if has_segments}
        return Corrections(
            landmarks_s=landmarks_s,
            cecum_confirmed=is_colonoscopy and is_complete and given["cecum_confirmed"],
            overrides={name: override for name, override in overrides.items() if override},
            whole=None if has_segments else self._override(WHOLE),
            exclusions=[each for each in Exclusion if each in given["exclusions"]],
            comment=given["comment"],
        )

    def _landmarks_s(self) -> Landmarks | None:
        """One that is left blank stays where the model put it."""
        typed = {name: self.cleaned_data[f"start_{name}"] for name in Segment}
        given = {name: time_s for name, time_s in typed.items() if time_s is not None}
        if not given:
            return None
        times_s = self._found_s | given
        if len(times_s) < len(Segment):
            raise InputError("Set all three landmarks.")
        right, transverse, left = (times_s[name] for name in Segment)
        if not right < transverse < left:
            raise InputError("The cecum comes first, then the hepatic and the splenic flexure.")
        return right, transverse, left

    def _override(self, part: str) -> Override | None:
        if not (score := self.cleaned_data[f"score_{part}"]):
            return None
        reason = self.cleaned_data[f"reason_{part}"]
        if self._signing:
            self._require(f"reason_{part}")
        return Override(score=None if score == NOT_ASSESSED else int(score), reason=reason)

    def _require(self, name: str) -> None:
        if not self.cleaned_data[name]:
            self.add_error(name, "Give one before you sign.")


def _scores(findings: Findings) -> dict[str, str]:
    scores = {str(name): each.score for name, each in (findings.segments or {}).items()}
    scores[WHOLE] = getattr(findings, "score", None)
    return {part: score_in_words(score) for part, score in scores.items()}


def _starts_s(findings: Findings) -> dict[Segment, float]:
    segments = (findings.segments or {}).items()
    return {name: round(each.start_s, 1) for name, each in segments if each.start_s is not None}


def _initial(corrections: Corrections) -> dict[str, Any]:
    initial = corrections.model_dump(include={"cecum_confirmed", "exclusions", "comment"})
    for segment, time_s in zip(Segment, corrections.landmarks_s or (), strict=False):
        initial[f"start_{segment}"] = precise_clock(time_s)
    for part, override in [*corrections.overrides.items(), (WHOLE, corrections.whole)]:
        if override:
            initial[f"score_{part}"] = NOT_ASSESSED if override.score is None else override.score
            initial[f"reason_{part}"] = override.reason
    return initial
