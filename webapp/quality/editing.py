"""The pages that change what the figures rest on: targets and names."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.quality import merging
from webapp.quality.models import Merge, TargetSettings
from webapp.quality.suggestions import suggestions
from webapp.quality.targets import TargetsForm, current_targets
from webapp.quality.wording import studies


class MergeForm(forms.Form):
    spelling = forms.ChoiceField(label="Merge this spelling")
    name = forms.ChoiceField(label="into this name")

    def __init__(self, request: HttpRequest, counts: dict[str, int]) -> None:
        super().__init__(request.POST or None, label_suffix="")
        names = [(name, f"{name} ({count:,})") for name, count in counts.items()]
        for field in self.fields.values():
            field.error_messages["invalid_choice"] = "No study has this name any more."
            field.choices = [("", "Choose"), *names]  # type: ignore[attr-defined]


@allow(Role.ADMINISTRATOR)
def targets(request: HttpRequest) -> HttpResponse:
    form = TargetsForm(request.POST or None, instance=TargetSettings.current(), label_suffix="")
    if not form.is_valid():
        return render(request, "quality/targets.html", {"form": form})
    if form.has_changed():
        with transaction.atomic():
            old = current_targets().model_dump()
            form.save()
            new = current_targets().model_dump()
            detail = "Quality targets"
            record_request(request, Action.SETTING_CHANGED, detail=detail, old=old, new=new)
    messages.success(request, "The targets are saved.")
    return redirect("quality-targets")


@allow(Role.ADMINISTRATOR)
def endoscopists(request: HttpRequest) -> HttpResponse:
    counts = merging.study_counts()
    form = MergeForm(request, counts)
    try:
        if form.is_valid():
            with transaction.atomic():
                done = merging.merge(**form.cleaned_data)
                _record_renaming(request, "Merged", done.spelling, done.name, len(done.study_ids))
            return redirect("quality-endoscopists")
        if form.has_error("spelling", "invalid_choice"):  # as in a tab that was open before
            merging.refuse_if_merged(form.data["spelling"].replace("\0", ""))
    except merging.AlreadyMerged as news:
        messages.info(request, str(news))
        return redirect("quality-endoscopists")
    except InputError as error:
        form.add_error("name", str(error))
    context = {
        "form": form,
        "suggestions": [
            (*each, counts[each.spelling], counts[each.name]) for each in suggestions(counts)
        ],
        "merges": Merge.objects.defer("study_ids"),
    }
    return render(request, "quality/endoscopists.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def undo_merge(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        with transaction.atomic():
            done = get_object_or_404(Merge.objects.select_for_update(), pk=pk)
            _record_renaming(request, "Merge undone", done.name, done.spelling, merging.undo(done))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("quality-endoscopists")


def _record_renaming(request: HttpRequest, what: str, old: str, new: str, count: int) -> None:
    detail = f"{what}: {studies(count)} went from {old} to {new}."
    values = {"old": {"endoscopist": old}, "new": {"endoscopist": new}}
    record_request(request, Action.SETTING_CHANGED, None, detail=detail, **values)
    messages.success(request, detail)
