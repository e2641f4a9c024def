"""The study page, and what it links to."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from clearlumen.drawing.colon import colon_svg
from clearlumen.wording import figures, named_segments, procedure_in_words, result_in_words
from ml.errors import BundleError
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.bundles.registry import model_card
from webapp.peers.models import Peer
from webapp.review import wording
from webapp.review.drafts import other_editors
from webapp.review.evidence import worst_pictures
from webapp.review.forms import ReviewForm
from webapp.review.questions import open_prompts
from webapp.review.reanalysis import reanalysis_of
from webapp.review.state import ReviewState, review_of
from webapp.studies.delivery import recipients_for
from webapp.studies.history import earlier_studies
from webapp.studies.models import Delivery, Result, Study

EVENTS_PER_PAGE = 10


def find_study(pk: int) -> Study:
    related = Study.objects.select_related("result", "report__result", "draft__result", "recall")
    return get_object_or_404(related, pk=pk)


@allow(Role.CLINICIAN)
@require_safe
def study_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = find_study(pk)
    review, earlier = review_of(study), earlier_studies(study)
    record_request(request, Action.VIEWED, study, shown=[each.pk for each in earlier])
    context: dict[str, Any] = {
        "study": study,
        "same_uid": Study.objects.filter(uid=study.uid).exclude(pk=study.pk).order_by("id")[:10],
        "earlier": earlier,
        "events": Paginator(study.events.all(), EVENTS_PER_PAGE).get_page(request.GET.get("page")),
    }
    if review:
        context |= reading_context(review, _form_for(request, review)) | {
            "other_editors": other_editors(request, review),
            "reanalysis": reanalysis_of(study) if review.is_by_old_rules else None,
            "pictures": worst_pictures(review),
            "reports": study.reports.order_by("-version"),
            "newer": result_in_words(study.result.findings) if study.result else "",
            "recipients": recipients_for(study) if review.is_editable else [],
            "peers": [
                peer
                for peer in Peer.objects.all()
                if (peer.takes_signed if study.report else peer.takes_unsigned)
            ],
            "deliveries": Delivery.objects.filter(
                result=review.result, report=study.report, withdrawal=None, destination=None
            )
            .select_related("peer")
            .order_by("id"),
        }
    return render(request, "review/study.html", context)


def _form_for(request: HttpRequest, review: ReviewState) -> ReviewForm:
    """Each signer acknowledges the gaps themselves, whoever did so in the draft or last report."""
    form, draft = ReviewForm(review), review.draft
    if not (draft and draft.page and draft.editor == request.user.get_username()):
        form.initial["gaps_acknowledged"] = False
    return form


def reading_context(review: ReviewState, form: ReviewForm) -> dict[str, Any]:
    findings, corrections = review.findings, review.corrections
    skipped = form.cleaned_data.get("skipped", ()) if form.is_bound else ()
    return {
        "study": review.study,
        "review": review,
        "result": review.result,
        "findings": findings,
        "form": form,
        "segments": named_segments(findings),
        "stretches": [
            *(("marks", each, wording.mark_in_words(each)) for each in corrections.marks),
            *(("answers", each, wording.answer_in_words(each)) for each in corrections.answers),
        ],
        "prompts": open_prompts(review, skipped) if review.is_editable else [],
        "procedure": procedure_in_words(findings),
        "figures": figures(findings),
        "diagram": colon_svg(findings),
        "advice": review.advice.text,
        "in_words": result_in_words(findings),
        "automatic_in_words": result_in_words(review.automatic),
        "corrections_in_words": wording.corrections_in_words(corrections),
    }


@allow(Role.CLINICIAN)
@require_safe
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    if study.in_progress:
        return render(request, "review/unscored.html", {"study": study})
    reanalysis = reanalysis_of(study)
    if "reanalysis" in request.GET and reanalysis and reanalysis.due_at:
        return HttpResponse(status=204)  # htmx leaves the page as it is
    return HttpResponseClientRefresh()


@allow(Role.CLINICIAN)
@require_safe
def model_card_page(request: HttpRequest, pk: int) -> HttpResponse:
    result = get_object_or_404(Result, pk=pk)
    context: dict[str, Any] = {"result": result, "bundle": result.findings.bundle}
    try:
        context["card"] = model_card(result.findings.bundle)
    except BundleError as error:
        context["error"] = error
    return render(request, "review/model_card.html", context)
