"""The page of destinations, and sending a report on request."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.trail import asked_by
from webapp.ehr import destinations
from webapp.ehr.forms import FIELDS, DestinationForm
from webapp.ehr.routing import send_report
from webapp.peers.models import Destination
from webapp.studies.models import Study


@allow(Role.ADMINISTRATOR)
@require_safe
def destination_list(request: HttpRequest) -> HttpResponse:
    context = {"destinations": Destination.objects.filter(active=True)}
    return render(request, "ehr/list.html", context)


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    destination = None if pk is None else get_object_or_404(Destination, pk=pk, active=True)
    form = DestinationForm(
        request.POST if request.method == "POST" else None, destination=destination
    )
    if not form.is_valid():
        sections = {protocol: [form[name] for name in names] for protocol, names in FIELDS.items()}
        context = {"form": form, "destination": destination, "sections": sections}
        return render(request, "ehr/edit.html", context)
    destination = form.save(**asked_by(request))
    messages.success(request, f"Saved {destination}.")
    if "test" in request.POST:
        _probe(request, destination)
    return redirect("destinations")


@allow(Role.ADMINISTRATOR)
@require_POST
def probe(request: HttpRequest, pk: int) -> HttpResponse:
    _probe(request, get_object_or_404(Destination, pk=pk, active=True))
    return redirect("destinations")


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    destination = get_object_or_404(Destination, pk=pk)
    if not destination.active:
        messages.warning(request, f"{destination} has been removed already.")
    elif request.method == "POST":
        destinations.remove_destination(destination, **asked_by(request))
        messages.success(request, f"Removed {destination}.")
    else:
        waiting = destination.deliveries.all().unfinished().count()
        return render(request, "ehr/remove.html", {"destination": destination, "waiting": waiting})
    return redirect("destinations")


@allow(Role.CLINICIAN)
@require_POST
def send(request: HttpRequest, pk: int, destination_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    destination = get_object_or_404(Destination, pk=destination_id)
    try:
        send_report(study.pk, destination, **asked_by(request))
    except InputError as error:
        messages.warning(request, str(error))
    else:
        messages.success(request, f"Queued for {destination}.")
    return redirect(study)


def _probe(request: HttpRequest, destination: Destination) -> None:
    if fault := destinations.probe_and_record(destination, **asked_by(request)):
        messages.error(request, fault)
    else:
        messages.success(request, f"{destination} answers.")
