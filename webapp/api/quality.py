"""The quality figures. They are counts and rates, and name no patient."""

from ninja import Query, Router
from ninja.errors import HttpError

from webapp.api.access import ApiRequest, Bearer, audit
from webapp.api.forms import causes
from webapp.api.schemas import PROBLEMS, refuse_unknown
from webapp.api.scopes import Scope
from webapp.audit.actions import Action
from webapp.quality.figures import Figures, figures
from webapp.quality.selection import Selection, SelectionForm

router = Router(auth=Bearer(Scope.QUALITY), tags=[Scope.QUALITY.value])


@router.get("/quality", response={200: Figures, **PROBLEMS})
def read_quality(request: ApiRequest, selection: Query[Selection]) -> Figures:
    """What the quality pages show, for the same filters."""
    refuse_unknown(request, Selection)
    form = SelectionForm(selection.parameters())
    if not form.is_valid():
        raise HttpError(422, causes(form))
    audit(request, Action.QUALITY_VIEWED, form.selection.description())
    return figures(form.selection)
