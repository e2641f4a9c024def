"""The ways in, and how long a visit may still last."""

import logging
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from ml.errors import InputError
from webapp.accounts import identities, provider
from webapp.accounts.forms import SignInForm
from webapp.accounts.roles import public
from webapp.accounts.sessions import is_activity, session_of
from webapp.accounts.users import UNKNOWN
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record, record_unless_repeated

logger = logging.getLogger(__name__)


class SignIn(LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm

    def get_context_data(self, **more: Any) -> dict[str, Any]:
        name = settings.ENVIRONMENT.oidc_issuer and settings.ENVIRONMENT.oidc_name
        return super().get_context_data(provider_name=name, **more)


@public
@require_GET
def to_provider(request: HttpRequest) -> HttpResponse:
    """A link leads here: the content security policy lets no form end at another site."""
    _check_provider()
    try:
        response = provider.send_to_provider(request)
    except provider.ProviderError as error:
        return _failed(request, error, "The sign-in service cannot be reached.", 502)
    request.session["next"] = SignIn(request=request).get_success_url()
    return response


@public
@require_GET
def from_provider(request: HttpRequest) -> HttpResponse:
    _check_provider()
    try:
        claims = provider.read_claims(request)
    except provider.ProviderError as error:
        return _failed(request, error, "The sign-in was cancelled, took too long or failed.", 400)
    try:
        user = identities.admit(claims, address_of(request))
    except InputError as error:
        detail = f"{identities.describe(claims)}: {error}"
        record(Action.SIGN_IN_FAILED, UNKNOWN, address=address_of(request), detail=detail)
        return _refusal(request, str(error), 403)
    destination = request.session.pop("next", "/")
    auth.login(request, user, settings.AUTHENTICATION_BACKENDS[-1])
    return redirect(destination)


@public
@require_http_methods(["GET", "POST"])
def standing(request: HttpRequest) -> HttpResponse:
    """A page asks with GET, and tells with POST that its user is at work."""
    if not request.user.is_authenticated:
        return JsonResponse({"user": None})
    if is_activity(request):
        session_of(request).note_activity()
    return JsonResponse(session_of(request).standing)


def _check_provider() -> None:
    if not settings.ENVIRONMENT.oidc_issuer:
        raise Http404


def _failed(request: HttpRequest, error: Exception, problem: str, status: int) -> HttpResponse:
    logger.warning("A sign-in through OpenID Connect failed: %r", str(error))
    address = address_of(request)
    record_unless_repeated(Action.SIGN_IN_FAILED, UNKNOWN, address=address, detail=problem)
    return _refusal(request, f"{problem} The cause is in the server's log.", status)


def _refusal(request: HttpRequest, problem: str, status: int) -> HttpResponse:
    return render(request, "accounts/refused.html", {"problem": problem}, status=status)
