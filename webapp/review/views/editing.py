"""Correcting, signing and amending."""

import logging
from collections.abc import Callable
from functools import partial, wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from clearlumen.wording import result_in_words
from dicom_node.errors import DicomError
from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.trail import record_request
from webapp.playback.timeline import annotations_of
from webapp.review import drafts, signing
from webapp.review.drafts import ConflictError, PageState
from webapp.review.evidence import worst_pictures
from webapp.review.forms import ReviewForm
from webapp.review.reanalysis import reanalyse_study
from webapp.review.state import ReviewState
from webapp.review.views.page import find_study, reading_context
from webapp.studies.models import Study
from webapp.worklist.queue import next_for_review

logger = logging.getLogger(__name__)

Change = Callable[[HttpRequest, Study, PageState], HttpResponse]


def changes_study(change: Change) -> Callable[[HttpRequest, int], HttpResponse]:
    """The view gets the study and the state of the page that posted."""

    @allow(Role.CLINICIAN)
    @wraps(change)
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        study = find_study(pk)
        if request.method != "POST":  # as after signing in again, where the form is not resent
            messages.warning(
                request, "Nothing was signed, sent or changed by opening that address."
            )
            return redirect(study)
        try:
            return change(request, study, PageState.of(request))
        except ConflictError as error:
            if not request.accepts("text/html"):
                return JsonResponse({"conflict": str(error)}, status=409)
            messages.error(request, f"{error} Nothing was saved or signed: check it again.")
            return redirect(study)

    return view


@changes_study
def correct(request: HttpRequest, study: Study, shown: PageState) -> HttpResponse:
    """With `preview`, as while a landmark is dragged, it scores and saves nothing."""
    form = ReviewForm(_editable(study, shown), request.POST)
    problems, is_preview = form.problems, "preview" in request.POST
    review = form.edited if is_preview else drafts.save_draft(request, form.edited, shown)
    context = reading_context(review, form)
    if not is_preview:
        context["pictures"] = worst_pictures(review)
    return JsonResponse(
        {
            "problems": problems,
            "html": render_to_string("review/live.html", context),
            "findings": review.findings.model_dump(mode="json"),
            "annotations": annotations_of(review.corrections) | {"starts_s": form.typed_starts_s},
            "parts": form.shown_parts,
            "seen": review.outcome_digest,
            "stamp": shown.stamp if is_preview else review.stamp,
            "is_draft": review.draft is not None,
        }
    )


@changes_study
def sign(request: HttpRequest, study: Study, shown: PageState) -> HttpResponse:
    form = ReviewForm(_editable(study, shown), request.POST, signing=True)
    if not _signs(request, form, shown):
        drafts.save_draft(request, form.edited, shown)
        return redirect(study)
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


def _signs(request: HttpRequest, form: ReviewForm, shown: PageState) -> bool:
    """If it does not, a message says why."""
    if form.problems:
        messages.error(request, " ".join(["Not signed.", *form.problems]))
        return False
    if form.edited.outcome_digest != request.POST.get("seen"):
        messages.warning(request, "Not signed yet: your last change gave this result. Check it.")
        return False
    try:
        signing.sign(request, form.edited, shown)
    except (OSError, DicomError):
        logger.exception("Cannot write the signed report of %s", form.edited.study)
        messages.error(
            request, "Not signed: a file could not be read or written. The draft is kept."
        )
        return False
    return True


@changes_study
def amend(request: HttpRequest, study: Study, shown: PageState) -> HttpResponse:
    drafts.start_amendment(request, study, shown)
    return redirect(study)


@changes_study
def discard(request: HttpRequest, study: Study, shown: PageState) -> HttpResponse:
    """Where colleagues have worked on the draft, the study page asks first."""
    colleagues = drafts.other_editors(request, drafts.reading_as_shown(study, shown))
    if colleagues and "confirmed" not in request.POST:
        return redirect(f"{study.get_absolute_url()}?discard")
    drafts.discard_draft(request, study, shown)
    return redirect(study)


@changes_study
def reanalyse(request: HttpRequest, study: Study, shown: PageState) -> HttpResponse:
    try:
        reanalyse_study(study.pk, partial(record_request, request))
    except InputError as error:
        messages.error(request, f"Not analysed again. {error}")
    return redirect(study)


def _editable(study: Study, shown: PageState) -> ReviewState:
    review = drafts.reading_as_shown(study, shown)
    if not review.is_editable:
        raise ConflictError("This study is signed, or is being analysed again.")
    return review
