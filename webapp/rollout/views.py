"""The administrator's pages. They show counts and figures, and never a patient or a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.trail import record_request
from webapp.bundles import switching
from webapp.bundles.active import active_bundle, chosen_bundle
from webapp.bundles.archive import unzipped
from webapp.bundles.models import Activation, Comparison, KnownBundle
from webapp.bundles.registry import bundle_of
from webapp.jobs.optional import problem_counts, tally
from webapp.review import reanalysis
from webapp.rollout.comparison import start_comparison
from webapp.rollout.figures import figures_of
from webapp.rollout.forms import ComparisonForm, ReanalysisForm, UploadForm
from webapp.rollout.listing import listed


@allow(Role.ADMINISTRATOR)
@require_safe
def bundle_list(request: HttpRequest) -> HttpResponse:
    entries = listed()
    context = {
        "entries": entries,
        "is_waiting": any(entry.state == "on trial" for entry in entries),
        "active": active_bundle(),
        "pin_warning": switching.pin_warning(),
        "former": chosen_bundle(steps_back=1) if Activation.objects.exists() else None,
        "comparisons": Comparison.objects.select_related("candidate", "baseline")[:10],
        "upload_form": UploadForm(label_suffix=""),
        "reanalysis_form": ReanalysisForm(),
        "reanalysis": reanalysis.reanalysis_progress(),
    }
    return render(request, "rollout/list.html", context)


@allow(Role.ADMINISTRATOR)
@require_safe
def bundle_page(request: HttpRequest, pk: int) -> HttpResponse:
    known = get_object_or_404(KnownBundle, pk=pk)
    context = {
        "entry": next(entry for entry in listed() if entry.known == known),
        "manifest": bundle_of(known.identity).manifest,
        "learnt_from": len(known.seen.split()),
        "active": active_bundle(),
        "form": ComparisonForm(label_suffix=""),
    }
    return render(request, "rollout/bundle.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def add(request: HttpRequest) -> HttpResponse:
    with _outcome(request) as note:
        file = _cleaned(UploadForm(request.POST, request.FILES))["file"]
        with unzipped(file) as bundle:
            known = switching.add(bundle, note)
        messages.success(request, f"Added {known}. An analysis worker now tries it out.")
    return redirect("bundles")


@allow(Role.ADMINISTRATOR)
@require_POST
def activate(request: HttpRequest, pk: int) -> HttpResponse:
    with _outcome(request) as note:
        switching.activate(known := get_object_or_404(KnownBundle, pk=pk), note)
        messages.success(request, f"Activated {known}. Workers switch before their next study.")
    return redirect("bundles")


@allow(Role.ADMINISTRATOR)
@require_POST
def roll_back(request: HttpRequest, pk: int) -> HttpResponse:
    with _outcome(request) as note:
        if chosen_bundle(steps_back=1).pk != pk:  # as in a second tab
            raise InputError("The active bundle has changed meanwhile. Nothing was rolled back.")
        messages.success(request, f"Rolled back to {switching.roll_back(note)}.")
    return redirect("bundles")


@allow(Role.ADMINISTRATOR)
@require_POST
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    known = get_object_or_404(KnownBundle, pk=pk)
    with _outcome(request) as note:
        most = _cleaned(ComparisonForm(request.POST))["studies"]
        return redirect(start_comparison(known, most, note))
    return redirect(known)


@allow(Role.ADMINISTRATOR)
@require_safe
def comparison_page(request: HttpRequest, pk: int) -> HttpResponse:
    comparison = get_object_or_404(Comparison, pk=pk)
    predictions = comparison.predictions()
    progress = tally(predictions)
    context = {
        "comparison": comparison,
        "progress": progress,
        "figures": None if progress["waiting"] else figures_of(comparison),
        "problems": problem_counts(predictions, "report"),
        "is_chosen": comparison.candidate == chosen_bundle(),
    }
    return render(request, "rollout/comparison.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def reanalyse(request: HttpRequest) -> HttpResponse:
    with _outcome(request) as note:
        count = reanalysis.ask_reanalysis(**_cleaned(ReanalysisForm(request.POST)), note=note)
        if not count:
            raise InputError("No such study has its video and an outdated result.")
        messages.success(request, f"{count:,} to analyse again. Nothing will be sent.")
    return redirect("bundles")


@allow(Role.ADMINISTRATOR)
@require_POST
def stop_reanalysis(request: HttpRequest) -> HttpResponse:
    with _outcome(request) as note:
        messages.success(request, f"Stopped with {reanalysis.stop_reanalysis(note):,} to go.")
    return redirect("bundles")


@contextmanager
def _outcome(request: HttpRequest) -> Iterator[switching.Note]:
    """What cannot be done becomes a message."""
    try:
        yield partial(record_request, request)
    except InputError as error:
        messages.error(request, str(error))
    except OSError as error:
        messages.error(request, f"The storage cannot be used: {error.strerror or error}.")


def _cleaned(form: forms.Form) -> dict:
    for field in form:
        if field.errors:
            raise InputError(f"{field.label}: {field.errors[0]}")
    return form.cleaned_data
