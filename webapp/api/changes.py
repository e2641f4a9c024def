"""What was signed or changed. It is read from the audit trail, whose numbers follow the commits."""

from datetime import datetime
from typing import Any, Literal

from django.db.models import Q
from ninja import Field, Query, Router, Schema
from pydantic import AwareDatetime, BaseModel, ConfigDict

from webapp.api.access import ApiRequest, Bearer, audit
from webapp.api.schemas import PROBLEMS, StudyOut, refuse_unknown
from webapp.api.scopes import Scope
from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.studies.misfiled import REINSTATED

router = Router(auth=Bearer(Scope.STUDIES), tags=[Scope.STUDIES.value])

Kind = Literal["signed", "withdrawn", "reinstated", "patient-corrected", "analysed", "superseded"]
KINDS = {
    "signed": Q(action=Action.SIGNED),
    "withdrawn": Q(action=Action.WITHDRAWN),
    "reinstated": Q(action=Action.RETRIED, detail__startswith=REINSTATED),
    "patient-corrected": Q(action=Action.PATIENT_CORRECTED),
    "analysed": Q(action=Action.ANALYSED),
    "superseded": Q(action=Action.SUPERSEDED),
}


class Since(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: AwareDatetime | None = Field(None, description="With its zone: 2026-03-01T08:00:00Z.")
    after: int = Field(0, ge=0, lt=2**63, description="The `cursor` of the last answer.")
    kind: Kind | None = None
    limit: int = Field(100, ge=1, le=500)


class Change(Schema):
    at: datetime
    kind: Kind = Field(description="A result is superseded when its study's recordings change.")
    study: StudyOut = Field(description="As it is now.")

    @staticmethod
    def resolve_kind(event: Event) -> str:
        return "reinstated" if event.action == Action.RETRIED else event.action


class ChangePage(Schema):
    changes: list[Change]
    cursor: int = Field(description="Pass it as `after`, and no change is missed or repeated.")
    more: bool


@router.get("/changes", response={200: ChangePage, **PROBLEMS})
def list_changes(request: ApiRequest, asked: Query[Since]) -> dict[str, Any]:
    """Oldest first. Each amendment is a change of the kind `signed`."""
    refuse_unknown(request, Since)
    kinds = KINDS[asked.kind] if asked.kind else Q(*KINDS.values(), _connector=Q.OR)
    events = Event.objects.filter(kinds, number__gt=asked.after, study__isnull=False)
    if asked.since:
        events = events.filter(at__gte=asked.since)
    found = list(events.select_related("study").order_by("number")[: asked.limit + 1])
    shown = found[: asked.limit]
    ids = {each.study_id for each in shown if each.study_id}
    audit(request, Action.LISTED, f"{len(shown)} changes", shown=ids)
    cursor = shown[-1].number if shown else asked.after
    return {"changes": shown, "cursor": cursor, "more": shown != found}
