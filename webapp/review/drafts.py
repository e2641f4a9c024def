"""Changing a draft. Each change names the state it started from, and is refused if that is gone."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from ml.findings import Corrections, Findings
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.review.models import Draft
from webapp.review.state import ReviewState, continued, review_of
from webapp.review.wording import changes_in_words
from webapp.studies.models import Study


class ConflictError(Exception):
    """The study is no longer as the page showed it."""


@dataclass(frozen=True)
class PageState:
    """What a page showed when it posted, and which of that page's requests this is."""

    stamp: str
    page: str = ""
    sequence: int = 0

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        stamp, page, sequence = (request.POST.get(n, "") for n in ("stamp", "page", "sequence"))
        if re.fullmatch("[0-9a-f]{32}", page) and re.fullmatch("[0-9]{1,9}", sequence):
            return cls(stamp, page, int(sequence))
        return cls(stamp)

    def is_current(self, review: ReviewState) -> bool:
        """A page is not outdated by a save of its own whose answer it has not had."""
        draft = review.draft
        if draft and self.page and (draft.page, draft.result_id) == (self.page, review.result.pk):
            return self.sequence >= draft.sequence
        return self.stamp == review.stamp


def reading_as_shown(study: Study, shown: PageState) -> ReviewState:
    review = review_of(study)
    if review is None or not shown.is_current(review):
        raise ConflictError(f"{_last_change(study)} since you opened this page.")
    return review


def locked_reading(study: Study, shown: PageState) -> ReviewState:
    return reading_as_shown(Study.objects.select_for_update().get(pk=study.pk), shown)


@transaction.atomic
def save_draft(request: HttpRequest, edited: ReviewState, shown: PageState) -> ReviewState:
    before = locked_reading(edited.study, shown)
    changes = []
    if edited.corrections != before.corrections:
        changes.append(changes_in_words(before.corrections, edited.corrections))
    if edited.amendment_reason != before.amendment_reason:
        changes.append(f"Reason for the amendment: {edited.amendment_reason or 'not set'}")
    if not changes:
        return before
    return _keep(request, before, replace(edited, study=before.study), "; ".join(changes), shown)


@transaction.atomic
def start_amendment(request: HttpRequest, study: Study, shown: PageState) -> None:
    before = locked_reading(study, shown)
    if before.is_signed and (report := before.study.report):
        after = continued(before.study, report, None)
        assert after
        _keep(request, before, after, f"Began to amend version {report.version}.", shown)


@transaction.atomic
def discard_draft(request: HttpRequest, study: Study, shown: PageState) -> None:
    before = locked_reading(study, shown)
    if before.draft:
        editors = ", ".join(before.draft.editors)
        before.draft.delete()
        after = review_of(Study.objects.get(pk=study.pk))
        assert after
        _audit(request, before, after, f"Discarded the draft by {editors}.")


def other_editors(request: HttpRequest, review: ReviewState) -> list[str]:
    editors = review.draft.editors if review.draft else []
    return [each for each in editors if each != request.user.get_username()]


def audited_values(corrections: Corrections, findings: Findings) -> dict[str, Any]:
    return {
        **findings.model_dump(mode="json", include={"verdict", "score", "cecum"}),
        **{name.value: each.score for name, each in (findings.segments or {}).items()},
        **corrections.model_dump(mode="json"),
    }


def _keep(
    request: HttpRequest, before: ReviewState, after: ReviewState, detail: str, shown: PageState
) -> ReviewState:
    draft, _ = Draft.objects.update_or_create(
        study=before.study,
        defaults={
            "result": after.result,
            "corrections_json": after.corrections.model_dump(mode="json"),
            "findings_json": after.findings.model_dump(mode="json"),
            "amendment_reason": after.amendment_reason,
            "editor": request.user.get_username(),
            "earlier_editors": other_editors(request, before),
            "page": shown.page,
            "sequence": shown.sequence,
        },
    )
    _audit(request, before, after, detail)
    return replace(after, draft=draft)


def _audit(request: HttpRequest, before: ReviewState, after: ReviewState, detail: str) -> None:
    old, new = (audited_values(each.corrections, each.findings) for each in (before, after))
    record_request(request, Action.EDITED, before.study, detail=detail, old=old, new=new)


def _last_change(study: Study) -> str:
    kinds = [Action.EDITED, Action.SIGNED, Action.WITHDRAWN, Action.ANALYSED, Action.SUPERSEDED]
    event = study.events.filter(action__in=kinds).first()
    if event is None:
        return "This study has changed"
    if event.action in (Action.ANALYSED, Action.SUPERSEDED):
        return "A new recording or a new result has arrived"
    return (
        f"This study was {event.action} by {event.actor} at {timezone.localtime(event.at):%H:%M},"
    )
