"""Label patches and frames. The page's script fetches questions, and sends each answer."""

from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from webapp.accounts.models import User, user_of
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.labelling.forms import HeldForm
from webapp.labelling.models import Answer, Question
from webapp.labelling.questions import colleagues_hold_some, offer, replenish
from webapp.labelling.retention import remake_in_export, shown_stills, withdraw_from_export
from webapp.labelling.scales import IDENTIFYING, KINDS, SKIP, Scale
from webapp.storage import open_object


def refusal(request: HttpRequest, scale: Scale) -> HttpResponse | None:
    """An empty value takes the answer back."""
    if request.POST.get("value") in ("", *scale.values):
        return None
    return JsonResponse({"error": f"Expected one of {', '.join(scale.values)}."}, status=400)


@allow(Role.CLINICIAN)
@require_safe
def label(request: HttpRequest, kind: str = "patches") -> HttpResponse:
    record_request(request, Action.VIEWED, detail=f"Labelling: {kind}, without identity.")
    context = {"scale": KINDS[kind], "tab": kind, "queue": reverse("label-queue", args=[kind])}
    return render(request, "labelling/label.html", context)


@allow(Role.CLINICIAN)
@require_POST
def queue(request: HttpRequest, kind: str) -> HttpResponse:
    user = user_of(request)
    items = [
        {
            "id": question.pk,
            "picture": reverse("label-picture", args=[question.still_id]),
            "box": question.box,
            "answer": reverse("label-answer", args=[question.pk]),
        }
        for question in offer(kind, user, HeldForm(request.POST).ids())
    ]
    return JsonResponse(
        {
            "items": items,
            "preparing": replenish(kind, user),
            "withColleagues": colleagues_hold_some(kind, user),
            "progress": _progress(kind, user),
        }
    )


@allow(Role.CLINICIAN)
@require_POST
@transaction.atomic
def answer(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    question = get_object_or_404(Question.objects.select_for_update(), pk=pk)
    if refused := refusal(request, KINDS[question.kind]):
        return refused
    value, mine = request.POST["value"], question.answers.filter(user=user)
    former = mine.values_list("value", flat=True).first() or ""
    if value != former:
        mine.delete()
        if value:
            question.answers.create(user=user, value=value)
        if value == IDENTIFYING:
            withdraw_from_export(question.still.study, "A picture could identify someone.")
        elif former == IDENTIFYING:
            remake_in_export(question.still.study)
        old, new = ({question.kind: each} if each else None for each in (former, value))
        detail = f"{str(question).capitalize()}."
        record_request(
            request, Action.LABELLED, question.still.study, detail=detail, old=old, new=new
        )
    return JsonResponse({"progress": _progress(question.kind, user)})


@allow(Role.CLINICIAN)
@require_safe
def picture(request: HttpRequest, pk: int) -> FileResponse:
    file = open_object(get_object_or_404(shown_stills(), pk=pk).file.name)
    return FileResponse(file, content_type="image/jpeg", filename="picture.jpg")


def _progress(kind: str, user: User) -> str:
    labels = Answer.objects.filter(question__kind=kind).exclude(value__in=(SKIP, IDENTIFYING))
    return f"{labels.filter(user=user).count():,} labelled by you, {labels.count():,} in all"
