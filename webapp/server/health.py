"""Health checks. They need no login, and tell only what is up."""

from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from webapp.accounts.roles import public
from webapp.jobs.models import Process
from webapp.jobs.presence import living
from webapp.jobs.roles import Role


@public
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """The whole installation: every role has a living process."""
    try:
        running = {process.role for process in living()}
    except Error:
        return _answer({"database": False})
    return _answer({"database": True} | {role.value: role in running for role in Role})


@public
@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    """This portal can serve pages, whether or not the other parts are up."""
    try:
        Process.objects.exists()
    except Error:
        return _answer({"database": False})
    return _answer({"database": True})


@public
@require_safe
def live(request: HttpRequest) -> JsonResponse:
    """This portal answers. Restarting it would not mend a database, so none is asked."""
    return _answer({"portal": True})


def _answer(parts: dict[str, bool]) -> JsonResponse:
    response = JsonResponse(parts, status=200 if all(parts.values()) else 503)
    # Django logs every 5xx as an error, but this one is an answer.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response
