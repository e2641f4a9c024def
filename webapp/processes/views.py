from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from webapp.accounts.roles import public
from webapp.processes.presence import living
from webapp.processes.roles import Role


@public
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """200 when every role has a living process, else 503."""
    try:
        running = {process.role for process in living()}
    except Error:
        return JsonResponse({"database": False}, status=503)
    parts = {"database": True} | {role.value: role in running for role in Role}
    response = JsonResponse(parts, status=200 if all(parts.values()) else 503)
    # Django logs every 5xx as an error, but this one is an answer.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response
