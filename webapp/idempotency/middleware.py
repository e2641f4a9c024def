"""The first request acts. One that repeats it waits, and gets the same reply.

A view that has acted redirects, or returns its page through `acted`. Any other reply, such as a
form with its errors, is forgotten, and the form can be sent again.
"""

from datetime import timedelta
from time import sleep

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.messages.storage.session import SessionStorage
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_SECRET_LENGTH, rotate_token
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from webapp.accounts.roles import View, may_open
from webapp.accounts.sessions import SessionStore
from webapp.idempotency.keys import TOKEN_FIELD, IdempotencyKey, Reply
from webapp.idempotency.models import Submission

LONGEST_WAIT = timedelta(seconds=60)
DOUBLE_CLICK = timedelta(seconds=3)
POLL_S = 0.05
DONE = "That was done already, and has not been done again."
UNKNOWN = "That was sent already, and has not ended. Check whether it was done before you retry."
GONE = "That is no longer there, so nothing was done. It may have been settled in another tab."


def acted(response: HttpResponse) -> HttpResponse:
    """For a page that cannot follow a redirect, because it shows a secret that is not stored."""
    vars(response)["has_acted"] = True
    return response


class ActOnce(MiddlewareMixin):
    """It lies outside the sessions' middleware, so that a repeat finds the session saved."""

    def process_view(self, request: HttpRequest, view: View, *_: object) -> HttpResponse | None:
        if not _is_form(request, view):
            return None
        key = IdempotencyKey(request)
        if len(request.POST[TOKEN_FIELD]) == CSRF_SECRET_LENGTH:
            # A program that sends the cookie itself, unmasked, names no page and means its repeats.
            ended = Submission.objects.filter(digest=key.digest).exclude(reply="")
            ended.filter(sent_at__lt=timezone.now() - DOUBLE_CLICK).delete()
        while True:
            first, is_first = Submission.objects.get_or_create(
                digest=key.digest, defaults={"page": key.page}
            )
            if is_first:
                vars(request)["idempotency_key"] = key
                return None
            if first.reply or timezone.now() > first.sent_at + LONGEST_WAIT:
                return _repeat(request, view, key, first)
            sleep(POLL_S)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """The button of an outdated page, as in a second tab, is no reason for an error page."""
        if isinstance(error, Http404) and _key_of(request):
            return _back(request, GONE)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if key := _key_of(request):
            own = Submission.objects.filter(digest=key.digest)
            if _has_acted(request, response):
                own.update(reply=key.encrypt(_reply(request, response)))
                # A program may send every form with one token, and do again what it has undone.
                earlier = Submission.objects.filter(page=key.page).exclude(digest=key.digest)
                earlier.exclude(reply="").delete()
            else:
                own.delete()
        return response


def _is_form(request: HttpRequest, view: View) -> bool:
    """A page's script sends many requests with one token, and each of them counts."""
    return (
        request.method == "POST"
        and not getattr(view, "csrf_exempt", False)
        and settings.CSRF_COOKIE_NAME in request.COOKIES
        and "X-CSRFToken" not in request.headers
        and request.accepts("text/html")
        and TOKEN_FIELD in request.POST
    )


def _key_of(request: HttpRequest) -> IdempotencyKey | None:
    return getattr(request, "idempotency_key", None)


def _has_acted(request: HttpRequest, response: HttpResponse) -> bool:
    is_marked = isinstance(response, HttpResponseRedirect) or getattr(response, "has_acted", False)
    return is_marked and request.user.is_authenticated  # a stranger is only sent to sign in


def _reply(request: HttpRequest, response: HttpResponse) -> Reply:
    return Reply(
        location=response.get("Location"),
        page=response.text,
        messages=request.session.get(SessionStorage.session_key),
        session_before=request.COOKIES.get(settings.SESSION_COOKIE_NAME),
        session_after=request.session.session_key,
    )


def _repeat(
    request: HttpRequest, view: View, key: IdempotencyKey, first: Submission
) -> HttpResponse | None:
    """None for somebody who is refused further on, or who signs in anew."""
    reply = key.decrypt(first.reply)
    is_resumed = reply is not None and _resume_session(request, reply)
    if not (request.user.is_authenticated and may_open(request.user, view)):
        return None
    if not (reply and is_resumed):
        return _back(request, DONE if first.reply else UNKNOWN)
    if reply.messages:  # the page that the second click cancelled may have used them up
        request.session[SessionStorage.session_key] = reply.messages
    return HttpResponseRedirect(reply.location) if reply.location else HttpResponse(reply.page)


def _resume_session(request: HttpRequest, reply: Reply) -> bool:
    """A browser drops the reply to the first click, with the cookies that it set."""
    cookie = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    session = SessionStore(reply.session_after)
    if cookie not in (reply.session_before, reply.session_after) or auth.SESSION_KEY not in session:
        return False
    request.session = session
    if cookie != reply.session_after:
        session.modified = True
        rotate_token(request)
    return True


def _back(request: HttpRequest, message: str) -> HttpResponse:
    messages.warning(request, message)
    page = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(page, {request.get_host()})
    return HttpResponseRedirect(page if is_ours else "/")
