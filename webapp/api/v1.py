"""Version 1 of the API. Every refusal is one sentence under `detail`."""

from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from dicom_node.net.spool import LowDiskError
from ml.errors import InputError
from ml.findings import NOTICE
from webapp.api import changes, quality, studies, uploads
from webapp.api.access import Bearer
from webapp.api.schemas import PROBLEMS
from webapp.common.outages import outage

api = NinjaAPI(
    title="Clearlumen",
    version="1",
    description=f"Each tag is the scope that a token needs. On every unsigned result: {NOTICE}",
    urls_namespace="api-v1",
    auth=Bearer(None),
    openapi_url=None,  # ninja's own would be open to all, and its page loads from a CDN
)
for module in (studies, changes, quality, uploads):
    api.add_router("", module.router)


@api.get("/openapi.json", response={200: dict[str, Any], **PROBLEMS})
def read_schema(request: HttpRequest) -> HttpResponse:
    """This description. A token of any scope may read it."""
    return api.create_response(request, api.get_openapi_schema(), status=200)


def _problem(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    response = api.create_response(request, {"detail": detail}, status=status)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def _invalid(request: HttpRequest, error: Any) -> HttpResponse:
    causes = [f"{each['loc'][-1]}: {each['msg']}." for each in error.errors]
    return _problem(request, 422, " ".join(causes))


def _answer_with(status: int, *errors: type[Exception]) -> None:
    def answer(request: HttpRequest, error: Any) -> HttpResponse:
        return _problem(request, getattr(error, "status_code", status), str(error))

    for each in errors:
        api.add_exception_handler(each, answer)


def _unavailable(request: HttpRequest, error: Any) -> HttpResponse:
    if not (cause := outage(error)):
        raise error
    return _problem(request, 503, f"Try again later: {cause}.")


api.add_exception_handler(ValidationError, _invalid)
api.add_exception_handler(OSError, _unavailable)
_answer_with(400, HttpError, MultiPartParserError, SuspiciousOperation)
_answer_with(422, InputError)
_answer_with(507, LowDiskError)
