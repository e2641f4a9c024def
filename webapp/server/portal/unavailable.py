"""The portal's answer to an outage: try again, rather than a fault of ours."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from webapp.common.outages import outage

RETRY_AFTER_S = 30
# The cause itself goes to the log: it may name hosts, and the visitor may not be signed in.
EXPLANATION = "The database or the storage is away or full. Try again in a minute."


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if not (error and outage(error)):
        return defaults.server_error(request)
    headers = {"Retry-After": str(RETRY_AFTER_S)}
    if "text/html" not in request.headers.get("Accept", ""):
        return JsonResponse({"detail": EXPLANATION}, status=503, headers=headers)
    page = render_to_string("server/unavailable.html", {"explanation": EXPLANATION})
    return HttpResponse(page, status=503, headers=headers)
