"""Deny whatever is not granted, and put each denial in the trail."""

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.views.csrf import csrf_failure

from webapp.accounts.navigation import first_page
from webapp.accounts.roles import View, is_public, may_open
from webapp.accounts.sessions import is_activity, session_of
from webapp.accounts.users import UNKNOWN
from webapp.accounts.views.signing_in import SignIn
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record_unless_repeated


class DenyUnlessAllowed(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: View, *_: object) -> HttpResponse | None:
        if is_public(view):
            return None
        if not request.user.is_authenticated:
            return _ask_to_sign_in(request)
        if is_activity(request):
            session_of(request).note_activity()
        if may_open(request.user, view):
            if request.user.must_change_password and request.path != reverse("account"):
                return redirect("account")
            return None
        if request.path == "/" and (address := first_page(request)):
            return redirect(address)
        _record_denial(request, "No role allows it")
        raise PermissionDenied

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        if isinstance(error, PermissionDenied):
            _record_denial(request, "The page refused it")


def refuse_forgery(request: HttpRequest, reason: str = "") -> HttpResponse:
    if response := _sign_in_or_out_from_an_old_tab(request):
        return response
    _record_denial(request, "The form had expired, or came from another site")
    return csrf_failure(request, reason)


def _sign_in_or_out_from_an_old_tab(request: HttpRequest) -> HttpResponse | None:
    """Each sign-in replaces the CSRF secret, and so outdates the forms of the other tabs."""
    match = request.resolver_match
    if not (match and match.url_name in ("login", "logout")):
        return None
    origin = request.headers.get("Origin")
    if origin == f"{request.scheme}://{request.get_host()}":  # which no other site can claim
        vars(request)["csrf_processing_done"] = True
        return match.func(request)
    if origin is None and match.url_name == "login" and "csrfmiddlewaretoken" in request.POST:
        destination = SignIn(request=request).get_success_url()
        if request.user.is_authenticated and request.user.username == request.POST.get("username"):
            return redirect(destination)
        return redirect_to_login(destination, f"{reverse('login')}?outdated=1")
    return None


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if request.path != "/":
        _record_denial(request, "Not signed in")
    # Coming back is a GET, which the target of a form may not take.
    is_form = request.method not in ("GET", "HEAD")
    back = request.headers.get("Referer", "/") if is_form else request.get_full_path()
    return redirect_to_login(back)


def _record_denial(request: HttpRequest, cause: str) -> None:
    """Of a stranger's request only the route is kept, so that trying numbers cannot flood it."""
    assert request.resolver_match
    actor = request.user.get_username()
    asked = f"{request.method} {request.path}" if actor else f"/{request.resolver_match.route}"
    record_unless_repeated(
        Action.DENIED, actor or UNKNOWN, address=address_of(request), detail=f"{cause}: {asked}"
    )
