"""The pages for a study that was misfiled."""

from collections.abc import Callable

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import asked_by, record_request
from webapp.studies import misfiled
from webapp.studies.delivery import holders
from webapp.studies.forms import CorrectionForm, ReasonForm
from webapp.studies.models import Study

METHODS = ["GET", "HEAD", "POST"]


@allow(Role.CLINICIAN)
@require_http_methods(METHODS)
def correct_patient(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    form = CorrectionForm(study, _posted(request))

    def act(reason: str) -> None:
        misfiled.correct_patient(study, form.patient(), reason, **asked_by(request))

    return _confirm(request, study, form, act, "correct_patient", "The patient is corrected.")


@allow(Role.CLINICIAN)
@require_http_methods(METHODS)
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    def act(reason: str) -> None:
        misfiled.withdraw(pk, reason, **asked_by(request))

    study, form = get_object_or_404(Study, pk=pk), ReasonForm(_posted(request))
    return _confirm(request, study, form, act, "withdraw", "The study is withdrawn.")


@allow(Role.CLINICIAN)
@require_http_methods(METHODS)
def reinstate(request: HttpRequest, pk: int) -> HttpResponse:
    def act(reason: str) -> None:
        misfiled.reinstate(pk, reason, **asked_by(request))

    study, form = get_object_or_404(Study, pk=pk), ReasonForm(_posted(request))
    return _confirm(request, study, form, act, "reinstate", "The study is reinstated.")


def _posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _confirm(
    request: HttpRequest, study: Study, form: Form, act: Callable[[str], None], page: str, done: str
) -> HttpResponse:
    """Act on a valid form. Otherwise show it, with all that was typed."""
    if form.is_valid():
        try:
            act(form.cleaned_data["reason"])
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, done)
            return redirect(study)
    record_request(request, Action.VIEWED, study)
    context = {"study": study, "form": form, "holders": holders(study)}
    return render(request, f"studies/{page}.html", context)
