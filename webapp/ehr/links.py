"""The address by which other systems open a study."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from clearlumen.identity import same_patient
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.studies.models import Study

LOOKUPS = {"accession": "accession_number", "uid": "uid", "patient": "patient_id"}
MOST_SHOWN = 50


@allow(Role.CLINICIAN)
@require_safe
def open_study(request: HttpRequest) -> HttpResponse:
    if not (asked := _asked(request.GET)):
        return render(request, "ehr/link.html", status=400)
    matching = Study.objects.filter(**{LOOKUPS[name]: value for name, value in asked.items()})
    studies = list(matching[: MOST_SHOWN + 1])
    if study := _the_one(studies):
        return redirect(study)
    shown = studies[:MOST_SHOWN]
    terms = "; ".join(f"{name}: {value}" for name, value in asked.items())
    ids = [each.pk for each in shown]
    record_request(request, Action.SEARCHED, detail=f"By a link. {terms}", shown=ids)
    context = {"asked": asked, "studies": shown, "has_more": shown != studies}
    return render(request, "ehr/link.html", context, status=200 if studies else 404)


def _asked(query: QueryDict) -> dict[str, str] | None:
    """None unless all of it is understood: to ignore a part could open another patient."""
    asked = {name: str(query[name]).strip() for name in query}
    is_plain = all(
        name in LOOKUPS and len(set(query.getlist(name))) == 1 and "\0" not in value
        for name, value in asked.items()
    )
    asked = {name: value for name, value in asked.items() if value}
    return asked if is_plain and asked.keys() - {"patient"} else None


def _the_one(studies: list[Study]) -> Study | None:
    """A withdrawn study gives way to another of the same patient. Its own page says what it is."""
    standing = [each for each in studies if not each.is_withdrawn] or studies
    if len(standing) != 1 or len(studies) > MOST_SHOWN:
        return None
    [study] = standing
    return study if all(each == study or same_patient(study, each) for each in studies) else None
