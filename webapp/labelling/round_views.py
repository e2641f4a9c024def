"""Blinded rounds. While one is open, neither its pages nor the audit trail tell of its studies."""

import random

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from ml.errors import InputError
from webapp.accounts.models import User, user_of
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record_request, record_unless_repeated
from webapp.jobs.optional import tally
from webapp.labelling import rounds
from webapp.labelling.agreement import agreement_of
from webapp.labelling.forms import HeldForm, RoundForm
from webapp.labelling.models import Clip, Round
from webapp.labelling.questions import HANDFUL
from webapp.labelling.scales import BLINDED, SKIP
from webapp.labelling.signed import set_aside
from webapp.labelling.views import refusal
from webapp.playback.ranges import ranged_response
from webapp.storage import open_object
from webapp.studies.models import Study

CLOSED = {"error": "This round is closed."}


@allow(Role.CLINICIAN)
@require_safe
def round_list(request: HttpRequest) -> HttpResponse:
    user, sound = user_of(request), Q(clips__in=rounds.sound_clips())
    listed = Round.objects.annotate(
        size=Count("clips", filter=sound, distinct=True),
        mine=Count("clips__scores", filter=sound & Q(clips__scores__reader=user)),
    )
    ordered = listed.order_by("-id").prefetch_related("readers")
    page = Paginator(ordered, 25).get_page(request.GET.get("page"))
    return render(request, "labelling/rounds.html", {"page": page, "tab": "rounds"})


@allow(Role.CLINICIAN)
@require_http_methods(["GET", "HEAD", "POST"])
def new_round(request: HttpRequest) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = RoundForm(posted, initial={"readers": [request.user.pk]})
    if form.is_valid():
        given = form.cleaned_data
        round_ = Round(title=given["title"], procedure=given["procedure"])
        draw = rounds.Draw(given["studies"], given["since"], given["until"], given["balanced"])
        try:
            rounds.open_round(round_, given["readers"], draw)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            readers = {"readers": [reader.username for reader in given["readers"]]}
            record_request(request, Action.LABELLED, detail=f"Opened {round_}.", new=readers)
            return redirect(round_)
    return render(request, "labelling/new_round.html", {"form": form, "tab": "rounds"})


@allow(Role.CLINICIAN)
@require_safe
def round_page(request: HttpRequest, pk: int) -> HttpResponse:
    round_ = get_object_or_404(Round, pk=pk)
    clips, progress = tally(rounds.sound_clips().filter(round=round_)), rounds.progress(round_)
    size = clips["total"]
    mine = dict(progress).get(user_of(request))
    context = {
        "tab": "rounds",
        "round": round_,
        "clips": clips,
        "size": size,
        "left_out": round_.clips.count() - size,
        "problems": _problems(round_),
        "progress": [(reader, count, rounds.can_read(reader)) for reader, count in progress],
        "may_score": mine is not None and mine < size,
        "may_close": rounds.may_close(round_, user_of(request)),
        "is_complete": all(count == size for _, count in progress),
        "agreement": agreement_of(round_) if round_.closed_at else None,
    }
    return render(request, "labelling/round.html", context)


@allow(Role.CLINICIAN)
@require_safe
def score_page(request: HttpRequest, pk: int) -> HttpResponse:
    round_ = get_object_or_404(user_of(request).rounds, pk=pk)
    if round_.closed_at:
        return redirect(round_)
    context = {
        "tab": "rounds",
        "round": round_,
        "scale": BLINDED[round_.procedure],
        "queue": reverse("round-queue", args=[pk]),
    }
    return render(request, "labelling/label.html", context)


@allow(Role.CLINICIAN)
@require_POST
def queue(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    round_ = get_object_or_404(user.rounds, pk=pk)
    left = rounds.unscored(round_, user).exclude(pk__in=HeldForm(request.POST).ids())
    ready = list(left & rounds.ready_clips())
    items = [
        {
            "id": clip.pk,
            "video": reverse("clip-video", args=[clip.pk]),
            "caption": f"{clip.segment.capitalize()} colon" if clip.segment else "Capsule clip",
            "answer": reverse("clip-score", args=[clip.pk]),
        }
        for clip in random.sample(ready, min(HANDFUL, len(ready)))
    ]
    preparing = left.exclude(due_at=None).exists()
    return JsonResponse(
        {"items": items, "preparing": preparing, "progress": _progress(round_, user)}
    )


@allow(Role.CLINICIAN)
@require_POST
@transaction.atomic
def score(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    clip = get_object_or_404(Clip, pk=pk, round__readers=user)
    round_ = Round.objects.select_for_update().get(pk=clip.round_id)
    if round_.closed_at:
        return JsonResponse(CLOSED, status=409)
    if refused := refusal(request, BLINDED[round_.procedure]):
        return refused
    clip.scores.filter(reader=user).delete()
    if value := request.POST["value"]:
        clip.scores.create(reader=user, value=None if value == SKIP else int(value))
    detail = f"{'Scored' if value else 'Took back the score of'} {clip} in {round_}."
    record_request(request, Action.LABELLED, detail=detail)
    return JsonResponse({"progress": _progress(round_, user)})


@allow(Role.CLINICIAN)
@require_safe
def video(request: HttpRequest, pk: int) -> HttpResponseBase:
    user = user_of(request)
    clip = get_object_or_404(rounds.ready_clips(), pk=pk, round__readers=user)
    detail = f"{str(clip).capitalize()} in {clip.round}."
    record_unless_repeated(Action.PLAYED, user.username, address=address_of(request), detail=detail)
    return ranged_response(request, open_object(clip.file.name))


@allow(Role.CLINICIAN)
@require_POST
@transaction.atomic
def close(request: HttpRequest, pk: int) -> HttpResponse:
    round_ = get_object_or_404(Round.objects.select_for_update(), pk=pk)
    if not rounds.may_close(round_, user_of(request)):
        raise Http404
    if not round_.closed_at:
        rounds.close_round(round_)
        for study in Study.objects.filter(results__clips__round=round_).distinct():
            clips = ", ".join(map(str, round_.clips.filter(result__study=study)))
            record_request(request, Action.LABELLED, study, detail=f"Closed {round_}: {clips}.")
        messages.success(request, "The round is closed, and its scores can be exported.")
    return redirect(round_)


def _problems(round_: Round) -> list[str]:
    found = list(round_.clips.exclude(problem="").values_list("problem", flat=True).distinct())
    if round_.clips.filter(result__study__in=set_aside()).exists():
        found.append("The study has been withdrawn.")
    return found


def _progress(round_: Round, user: User) -> str:
    size = rounds.sound_clips().filter(round=round_).count()
    return f"{size - rounds.unscored(round_, user).count()} of {size} scored"
