"""Where the review of a study stands: which result, with which corrections, signed or not."""

from dataclasses import dataclass, replace
from functools import cached_property

from ml.findings import RULES, Corrections, Findings, Indication
from ml.scoring import correct
from webapp.bundles.registry import bundle_of
from webapp.common.text import text_digest
from webapp.playback.tracks import track_of
from webapp.recalls.intervals import advise
from webapp.review.models import Draft
from webapp.studies.advice import Advice
from webapp.studies.models import Report, Result, Study


@dataclass(frozen=True)
class ReviewState:
    study: Study
    result: Result
    corrections: Corrections
    findings: Findings
    draft: Draft | None
    amendment_reason: str = ""

    @property
    def automatic(self) -> Findings:
        return self.result.findings

    @property
    def is_signed(self) -> bool:
        return self.study.report is not None and self.draft is None

    @property
    def is_editable(self) -> bool:
        return not self.is_signed and not self.study.in_progress

    @property
    def is_corrected(self) -> bool:
        return self.corrections != Corrections()

    @property
    def is_by_old_rules(self) -> bool:
        return self.automatic.rules < RULES

    @cached_property
    def advice(self) -> Advice:
        if self.is_signed and self.study.report:
            return self.study.report.advice
        indication = self.corrections.indication or Indication(self.study.indication)
        return advise(self.findings, indication, self.study.performed_on)

    @property
    def stamp(self) -> str:
        """It changes whenever a page that shows this review goes out of date."""
        state = self.study.result_id, self.study.report_id, self.is_editable, self.amendment_reason
        return text_digest(f"{state} {self.corrections.model_dump_json()}")

    @property
    def outcome_digest(self) -> str:
        """Of what the signer must have seen."""
        return text_digest(self.findings.model_dump_json() + self.advice.text)

    def with_corrections(self, corrections: Corrections) -> "ReviewState":
        if corrections == self.corrections:
            return self
        return replace(self, corrections=corrections, findings=_corrected(self.result, corrections))


def review_of(study: Study) -> ReviewState | None:
    """None while there is nothing to review."""
    draft: Draft | None = getattr(study, "draft", None)
    if study.report and not draft:
        report = study.report
        return ReviewState(study, report.result, report.corrections, report.findings, None)
    if draft:
        return continued(study, draft, draft)
    if study.result:
        return ReviewState(study, study.result, Corrections(), study.result.findings, None)
    return None


def continued(study: Study, earlier: Draft | Report, draft: Draft | None) -> ReviewState | None:
    """Earlier corrections, on the newest result. Scores and times hold only for the same video."""
    result = study.result or (study.report.result if study.report else None)
    if result is None:
        return None
    corrections, findings = earlier.corrections, earlier.findings
    if result.pk != earlier.result_id:
        corrections = _carried_over(corrections, earlier.result, result)
        findings = _corrected(result, corrections)
    reason = draft.amendment_reason if draft else ""
    return ReviewState(study, result, corrections, findings, draft, reason)


def _carried_over(corrections: Corrections, old: Result, new: Result) -> Corrections:
    if (new.source_uids, new.procedure) != (old.source_uids, old.procedure):
        kept = {"exclusions", "incomplete_cause", "indication", "comment"}
        return Corrections(**corrections.model_dump(include=kept))
    if new.findings.gaps != old.findings.gaps:
        return corrections.model_copy(update={"gaps_acknowledged": False})
    return corrections


def _corrected(result: Result, corrections: Corrections) -> Findings:
    automatic = result.findings
    return correct(automatic, corrections, lambda: (track_of(result), bundle_of(automatic.bundle)))
