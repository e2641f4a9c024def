"""Correcting, signing and amending."""

import logging
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from dicom_node.errors import DicomError
from webapp.accounts.roles import Role, allow
from webapp.review import drafts, signing
from webapp.review.drafts import ConflictError
from webapp.review.evidence import worst_pictures
from webapp.review.forms import ReviewForm
from webapp.review.reading import Reading
from webapp.review.views.page import find_study, reading_context, render_page
from webapp.review.wording import result_in_words
from webapp.studies.models import Study
from webapp.worklist.queue import next_for_review

logger = logging.getLogger(__name__)

Change = Callable[[HttpRequest, Study, str], HttpResponse]


def changes_study(change: Change) -> Callable[[HttpRequest, int], HttpResponse]:
    """The view gets the study and the stamp of the page that posted."""

    @allow(Role.CLINICIAN)
    @require_POST
    @wraps(change)
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        study = find_study(pk)
        try:
            return change(request, study, request.POST.get("stamp", ""))
        except ConflictError as error:
            if not request.accepts("text/html"):
                return JsonResponse({"conflict": str(error)}, status=409)
            messages.error(request, f"{error} Nothing was saved or signed: check it again.")
            return redirect(study)

    return view


@changes_study
def correct(request: HttpRequest, study: Study, stamp: str) -> HttpResponse:
    """With `preview`, as while a landmark is dragged, it scores and saves nothing."""
    form = ReviewForm(_editable(study, stamp), request.POST)
    if not form.is_valid():
        return JsonResponse({"problems": form.problems})
    is_preview = "preview" in request.POST
    reading = form.edited if is_preview else drafts.save_draft(request, form.edited, stamp)
    context = reading_context(reading) | {"form": form}
    if not is_preview:
        context["pictures"] = worst_pictures(reading)
    return JsonResponse(
        {
            "html": render_to_string("review/live.html", context),
            "findings": reading.findings.model_dump(mode="json"),
            "seen": reading.findings_digest,
            "stamp": stamp if is_preview else reading.stamp,
        }
    )


@changes_study
def sign(request: HttpRequest, study: Study, stamp: str) -> HttpResponse:
    form = ReviewForm(_editable(study, stamp), request.POST, signing=True)
    if not (form.is_valid() and _signs(request, form, stamp)):
        return render_page(request, study, drafts.save_draft(request, form.edited, stamp), form)
    if "next" in request.POST and (following := next_for_review(study, request.user)):
        # No result is named: above another patient, it would be read as theirs.
        messages.success(request, "The previous study is signed. This is the next one.")
        return redirect(f"{following.get_absolute_url()}?next")
    done = f"Signed: {result_in_words(form.edited.findings)}."
    if "next" in request.POST:
        messages.success(request, f"{done} No other study needs your review.")
        return redirect("study-list")
    messages.success(request, done)
    return redirect(study)


def _signs(request: HttpRequest, form: ReviewForm, stamp: str) -> bool:
    """If it does not, a message says why."""
    if form.edited.findings_digest != request.POST.get("seen"):
        messages.warning(request, "Not signed yet: your last change gave this result. Check it.")
        return False
    try:
        signing.sign(request, form.edited, stamp, form.cleaned_data["amendment_reason"])
    except (OSError, DicomError):
        logger.exception("Cannot write the signed report of %s", form.edited.study)
        messages.error(
            request, "Not signed: a file could not be read or written. The draft is kept."
        )
        return False
    return True


@changes_study
def amend(request: HttpRequest, study: Study, stamp: str) -> HttpResponse:
    drafts.start_amendment(request, study, stamp)
    return redirect(study)


@changes_study
def discard(request: HttpRequest, study: Study, stamp: str) -> HttpResponse:
    drafts.discard_draft(request, study, stamp)
    return redirect(study)


def _editable(study: Study, stamp: str) -> Reading:
    reading = drafts.reading_as_shown(study, stamp)
    if not reading.is_editable:
        raise ConflictError("This study is signed, or is being analysed again.")
    return reading
