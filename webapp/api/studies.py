"""Studies, their results and their curves."""

from typing import Any

from django.db.models import Q
from ninja import Query, Router, Schema
from ninja.errors import HttpError

from webapp.api.access import ApiRequest, Bearer, audit
from webapp.api.schemas import (
    PROBLEMS,
    Curve,
    Listing,
    Results,
    Search,
    StudyOut,
    StudyPage,
    refuse_unknown,
)
from webapp.api.scopes import Scope
from webapp.audit.actions import Action
from webapp.studies.models import Study
from webapp.studies.search import matching
from webapp.worklist import forms
from webapp.worklist.queue import NEEDS_REVIEW

router = Router(auth=Bearer(Scope.STUDIES), tags=[Scope.STUDIES.value])

LOOKUPS = forms.LOOKUPS | {"before": "id__lt"}


def _page(request: ApiRequest, action: Action, listing: Listing) -> dict[str, Any]:
    asked = listing.model_dump(mode="json", exclude_none=True, exclude={"limit"})
    conditions = [_condition(name, value) for name, value in asked.items()]
    if listing.state is None:
        conditions.append(forms.LISTED)
    ids = list(Study.objects.filter(*conditions).values_list("id", flat=True)[: listing.limit + 1])
    shown = ids[: listing.limit]
    terms = "".join(f"; {name}: {value}" for name, value in asked.items())
    audit(request, action, f"{len(shown)} studies{terms}", shown=shown)
    return {
        "studies": Study.objects.filter(pk__in=shown),
        "next": shown[-1] if ids != shown else None,
    }


def _condition(name: str, value: Any) -> Q:
    if name == "text":
        return matching(value)
    if name == "needs_review":
        return NEEDS_REVIEW if value else ~NEEDS_REVIEW
    return Q(**{LOOKUPS.get(name, name): value})


def _viewed(request: ApiRequest, pk: int, what: str) -> Study:
    if not (study := Study.objects.filter(pk=pk).first()):
        raise HttpError(404, "There is no such study.")
    audit(request, Action.VIEWED, what, study)
    return study


@router.get("/studies", response={200: StudyPage, **PROBLEMS})
def list_studies(request: ApiRequest, listing: Query[Listing]) -> dict[str, Any]:
    """Newest first."""
    refuse_unknown(request, Listing)
    return _page(request, Action.LISTED, listing)


@router.post("/studies/search", response={200: StudyPage, **PROBLEMS})
def search_studies(request: ApiRequest, search: Search) -> dict[str, Any]:
    """A POST, so that no name or ID is written to a proxy's log."""
    refuse_unknown(request, Schema)
    return _page(request, Action.SEARCHED, search)


@router.get("/studies/{id}", response={200: StudyOut, **PROBLEMS})
def read_study(request: ApiRequest, id: int) -> Study:
    return _viewed(request, id, "Study")


@router.get("/studies/{id}/results", response={200: Results, **PROBLEMS})
def read_results(request: ApiRequest, id: int) -> dict[str, Any]:
    """The current automatic result, and every signed version. A withdrawn study has neither."""
    study = _viewed(request, id, "Results")
    return {"automatic": study.result, "signed": [] if study.is_withdrawn else study.reports.all()}


@router.get("/studies/{id}/curve", response={200: Curve, **PROBLEMS})
def read_curve(request: ApiRequest, id: int) -> Curve:
    if not (result := _viewed(request, id, "Curve").result):
        raise HttpError(404, "The study has no result.")
    track = result.load_track()
    return Curve(
        result_id=result.pk,
        time_s=track.time_s.round(3).tolist(),
        recording=track.recording.tolist(),
        recording_uids=result.source_uids,
        frame_number=track.frame_number.tolist(),
        usable=track.usable.tolist(),
        visibility=track.visibility.astype(float).round(4).tolist(),
        bbps=track.scores.tolist() if track.bbps.size else None,
    )
