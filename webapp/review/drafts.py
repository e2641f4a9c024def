"""Changing a draft. Each change names the state it started from, and is refused if that is gone."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from ml.findings import Corrections, Findings
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.review.models import Draft
from webapp.review.reading import Reading, continued, reading_of
from webapp.review.wording import changes_in_words
from webapp.studies.models import Study


class ConflictError(Exception):
    """The study is no longer as the page showed it."""


def reading_as_shown(study: Study, stamp: str) -> Reading:
    reading = reading_of(study)
    if reading is None or reading.stamp != stamp:
        raise ConflictError(f"{_last_change(study)} since you opened this page.")
    return reading


def locked_reading(study: Study, stamp: str) -> Reading:
    return reading_as_shown(Study.objects.select_for_update().get(pk=study.pk), stamp)


@transaction.atomic
def save_draft(request: HttpRequest, edited: Reading, stamp: str) -> Reading:
    before = locked_reading(edited.study, stamp)
    if edited.corrections == before.corrections:
        return before
    detail = changes_in_words(before.corrections, edited.corrections)
    return _keep(request, before, replace(edited, study=before.study), detail)


@transaction.atomic
def start_amendment(request: HttpRequest, study: Study, stamp: str) -> None:
    before = locked_reading(study, stamp)
    if before.is_signed and (report := before.study.report):
        after = continued(before.study, report, None)
        assert after
        _keep(request, before, after, f"Began to amend version {report.version}.")


@transaction.atomic
def discard_draft(request: HttpRequest, study: Study, stamp: str) -> None:
    before = locked_reading(study, stamp)
    if before.draft:
        before.draft.delete()
        after = reading_of(Study.objects.get(pk=study.pk))
        assert after
        _audit(request, before, after, "Discarded the draft.")


def audited_values(corrections: Corrections, findings: Findings) -> dict[str, Any]:
    scores = {name.value: each.score for name, each in (findings.segments or {}).items()}
    return {"verdict": findings.verdict.value, **scores, **corrections.model_dump(mode="json")}


def _keep(request: HttpRequest, before: Reading, after: Reading, detail: str) -> Reading:
    draft, _ = Draft.objects.update_or_create(
        study=before.study,
        defaults={
            "result": after.result,
            "corrections_json": after.corrections.model_dump(mode="json"),
            "findings_json": after.findings.model_dump(mode="json"),
            "editor": request.user.get_username(),
        },
    )
    _audit(request, before, after, detail)
    return replace(after, draft=draft)


def _audit(request: HttpRequest, before: Reading, after: Reading, detail: str) -> None:
    old, new = (audited_values(each.corrections, each.findings) for each in (before, after))
    record_request(request, Action.EDITED, before.study, detail=detail, old=old, new=new)


def _last_change(study: Study) -> str:
    kinds = [Action.EDITED, Action.SIGNED, Action.ANALYSED, Action.SUPERSEDED]
    event = study.events.filter(action__in=kinds).first()
    if event is None:
        return "This study has changed"
    if event.action in (Action.ANALYSED, Action.SUPERSEDED):
        return "A new recording or a new result has arrived"
    return (
        f"This study was {event.action} by {event.actor} at {timezone.localtime(event.at):%H:%M},"
    )
