"""The retention page. It is for administrators, so it names no patient."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.operations.models import Policy
from webapp.operations.retention.rules import GRACE_PERIOD, preview
from webapp.studies.models import Study


class PolicyForm(forms.Form):
    days = forms.IntegerField(
        label="Days to keep video",
        help_text="Counted from a study's last object. Leave it empty to keep video for ever.",
        required=False,
        min_value=1,
        max_value=36500,
    )
    uploads = forms.BooleanField(label="Remove uploaded video too", required=False)


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
def retention_page(request: HttpRequest) -> HttpResponse:
    """The form only asks for a preview, and the preview holds the button that saves."""
    policy = Policy.current()
    given = request.POST if request.method == "POST" else request.GET
    form = PolicyForm(given if "days" in given else None, initial=_values(policy), label_suffix="")
    proposed = Policy(pk=1, **form.cleaned_data) if form.is_valid() else None
    if proposed and request.method == "POST":
        _save(request, proposed)
        return redirect("retention")
    shown, starts_at = proposed or policy, policy.changed_at + GRACE_PERIOD
    context = {
        "form": form,
        "policy": policy,
        "starts_at": starts_at if starts_at > timezone.now() else None,
        "removed": Study.objects.exclude(video_removed_at=None).count(),
        "shown": shown,
        "is_change": _values(shown) != _values(policy),
        "preview": preview(shown) if shown.days and not form.errors else None,
    }
    return render(request, "operations/retention.html", context)


@transaction.atomic
def _save(request: HttpRequest, proposed: Policy) -> None:
    former, _ = Policy.objects.select_for_update().get_or_create(pk=1)
    old, new = _values(former), _values(proposed)
    if old != new:
        proposed.save()
        record_request(request, Action.SETTING_CHANGED, detail="Retention.", old=old, new=new)
    messages.success(request, f"Saved: {proposed}.")


def _values(policy: Policy) -> dict[str, object]:
    return {"days": policy.days, "uploads": policy.uploads}
