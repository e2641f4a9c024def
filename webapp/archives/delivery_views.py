"""What is waiting to be delivered. It is for administrators, so it names no patient."""

from typing import cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import asked_by, record_request
from webapp.peers.models import CommitmentRequest, Peer, Recipient
from webapp.studies.delivery import Outcome, cancel_delivery, retry_deliveries, retry_waiting
from webapp.studies.models import Delivery, Study

PAGE_SIZE = 50


@allow(Role.ADMINISTRATOR)
@require_safe
def waiting(request: HttpRequest) -> HttpResponse:
    unfinished = Delivery.objects.unfinished()
    rows = unfinished.select_related("peer", "destination", "result", "report")
    rows = rows.defer("result__findings_json", "report__findings_json").order_by("outcome", "id")
    context = {
        "backlogs": sorted(unfinished.backlog().items(), key=lambda item: str(item[0])),
        "page": Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "unanswered": CommitmentRequest.objects.exclude(error="").values("error").distinct(),
        "now": timezone.now(),
    }
    return render(request, "archives/deliveries.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def change(request: HttpRequest, pk: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery, pk=pk)
    study_id = delivery.result.study_id
    if "cancel" in request.POST:
        cancel_delivery(delivery, **asked_by(request))
        messages.success(request, f"This delivery of study {study_id} has been given up.")
    else:
        _retry(request, study_id, delivery.recipient)
        messages.success(request, f"Sending study {study_id} to {delivery.recipient} again.")
    return redirect("deliveries")


@allow(Role.ADMINISTRATOR)
@require_POST
def retry_all(request: HttpRequest, pk: int, model: type[Recipient] = Peer) -> HttpResponse:
    recipient = cast(Recipient, get_object_or_404(model, pk=pk))
    failed = recipient.deliveries.filter(outcome=Outcome.FAILED)
    for study_id in sorted(set(failed.values_list("result__study", flat=True))):
        _retry(request, study_id, recipient)
    retry_waiting(recipient)
    record_request(request, Action.RETRIED, detail=f"All deliveries to {recipient}.")
    messages.success(request, f"Trying {recipient} again now.")
    return redirect("deliveries")


@transaction.atomic
def _retry(request: HttpRequest, study_id: int, recipient: Recipient) -> None:
    study = Study.objects.select_for_update().get(pk=study_id)
    if retry_deliveries(study, recipient):
        record_request(request, Action.RETRIED, study, detail=f"The delivery to {recipient}.")
