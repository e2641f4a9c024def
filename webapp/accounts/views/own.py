"""A user's own account."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from webapp.accounts.forms import OwnPasswordForm
from webapp.accounts.models import user_of
from webapp.accounts.passwords import set_password
from webapp.accounts.roles import Role, allow
from webapp.audit.trail import address_of


@allow(*Role)
@require_http_methods(["GET", "HEAD", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = OwnPasswordForm(user, request) if user.is_local else None
    if not (form and form.is_valid()):
        return render(request, "accounts/account.html", {"form": form})
    password = form.cleaned_data["new_password1"]
    set_password(user, password, actor=user.username, address=address_of(request))
    update_session_auth_hash(request, user)
    messages.success(request, "Your password is changed, and your other sessions have ended.")
    return redirect("study-list")
