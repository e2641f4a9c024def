"""What is waiting to be delivered. It is for administrators, so it names no patient."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import asked_by, record_request
from webapp.peers.models import CommitmentRequest, Peer
from webapp.studies.delivery import Outcome, cancel_delivery, hasten_deliveries, retry_deliveries
from webapp.studies.models import Delivery, Study

PAGE_SIZE = 50


@allow(Role.ADMINISTRATOR)
@require_safe
def waiting(request: HttpRequest) -> HttpResponse:
    unfinished = Delivery.objects.unfinished()
    pending = Q(outcome=Outcome.PENDING)
    peers = unfinished.values("peer", "peer__ae_title", "peer__active").annotate(
        waiting=Count("pk", filter=pending & Q(sent_at=None)),
        uncommitted=Count("pk", filter=pending & Q(sent_at__isnull=False)),
        failed=Count("pk", filter=~pending),
        oldest=Min("owed_at"),
    )
    rows = unfinished.order_by("outcome", "id").values(
        *("pk", "outcome", "error", "attempts", "owed_at", "due_at", "sent_at", "claimed_by"),
        *("peer__ae_title", "peer__active", "result__study", "report__version", "withdrawal"),
    )
    context = {
        "peers": peers.order_by("peer__ae_title"),
        "page": Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "unanswered": CommitmentRequest.objects.exclude(error="").values("error").distinct(),
        "now": timezone.now(),
    }
    return render(request, "peers/deliveries.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def change(request: HttpRequest, pk: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery, pk=pk)
    study_id = delivery.result.study_id
    if "cancel" in request.POST:
        cancel_delivery(delivery, **asked_by(request))
        messages.success(request, f"This delivery of study {study_id} is no longer owed.")
    else:
        _retry(request, study_id, delivery.peer)
        messages.success(request, f"Sending study {study_id} to {delivery.peer} again.")
    return redirect("deliveries")


@allow(Role.ADMINISTRATOR)
@require_POST
def retry_all(request: HttpRequest, pk: int) -> HttpResponse:
    peer = get_object_or_404(Peer, pk=pk)
    failed = peer.deliveries.filter(outcome=Outcome.FAILED)
    for study_id in sorted(set(failed.values_list("result__study", flat=True))):
        _retry(request, study_id, peer)
    hasten_deliveries(peer)
    record_request(request, Action.RETRIED, detail=f"All deliveries to {peer}.")
    messages.success(request, f"Trying {peer} again now.")
    return redirect("deliveries")


@transaction.atomic
def _retry(request: HttpRequest, study_id: int, peer: Peer) -> None:
    study = Study.objects.select_for_update().get(pk=study_id)
    if retry_deliveries(study, peer):
        record_request(request, Action.RETRIED, study, detail=f"The delivery to {peer}.")
