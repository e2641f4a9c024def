from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from clearlumen.identity import PATIENT_FIELDS
from dicom_node.net.spool import LowDiskError
from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record_request
from webapp.common.outages import outage
from webapp.studies.models import State, Study
from webapp.studies.search import LONGEST_PART, matching
from webapp.uploads import transfer
from webapp.uploads.forms import FileForm, VideoForm
from webapp.uploads.models import Stage, Upload

PART_SIZE = 8 << 20
UPLOADS_SHOWN = 30
PATIENTS_SHOWN = 8
STUDIES_SEARCHED = 200
NO_ROOM = "The server's disk is too full for this file. Tell an administrator."


def _refusing(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def respond(request: HttpRequest, **where: int) -> HttpResponse:
        try:
            return view(request, **where)
        except InputError as error:
            return JsonResponse({"detail": str(error)}, status=422)
        except LowDiskError:
            return JsonResponse({"detail": NO_ROOM}, status=507)
        except OSError as error:
            if not (cause := outage(error)):
                raise
            return JsonResponse({"detail": f"Try again later: {cause}."}, status=503)

    return respond


def _own(request: HttpRequest, pk: int) -> Upload:
    return get_object_or_404(Upload, pk=pk, sender=request.user.get_username())


def _recent(request: HttpRequest) -> dict[str, Any]:
    own = Upload.objects.filter(sender=request.user.get_username()).select_related("study")
    uploads = list(own.order_by("-id")[:UPLOADS_SHOWN])
    changing = any(each.is_open or (each.study and each.study.in_progress) for each in uploads)
    return {"uploads": uploads, "changing": changing}


@allow(Role.CLINICIAN)
@require_safe
def upload_page(request: HttpRequest) -> HttpResponse:
    context = {"form": VideoForm(), "part_size": PART_SIZE, **_recent(request)}
    return render(request, "uploads/upload.html", context)


@allow(Role.CLINICIAN)
@require_safe
def recent(request: HttpRequest) -> HttpResponse:
    return render(request, "uploads/recent.html", _recent(request))


@allow(Role.CLINICIAN)
@require_POST
def patients(request: HttpRequest) -> HttpResponse:
    found: dict[tuple[object, ...], Study] = {}
    if text := request.POST.get("text", "").replace("\0", "").strip()[:LONGEST_PART]:
        known = Study.objects.filter(matching(text)).exclude(state=State.WITHDRAWN)
        ids = list(known.values_list("id", flat=True)[:STUDIES_SEARCHED])
        for study in Study.objects.filter(pk__in=ids):
            found.setdefault(tuple(getattr(study, name) for name in PATIENT_FIELDS), study)
        shown = [study.pk for study in found.values()][:PATIENTS_SHOWN]
        detail = f"Patient for an upload: {text}"
        record_request(request, Action.SEARCHED, detail=detail, shown=shown)
    studies = list(found.values())
    context = {"text": text, "studies": studies[:PATIENTS_SHOWN], "more": studies[PATIENTS_SHOWN:]}
    return render(request, "uploads/patients.html", context)


@allow(Role.CLINICIAN)
@require_POST
@_refusing
def begin(request: HttpRequest) -> HttpResponse:
    file, video = FileForm(request.POST), VideoForm(request.POST)
    is_video = "plain" in request.POST
    if is_video and not video.is_valid():
        return JsonResponse({"fields": video.errors}, status=422)
    if not file.is_valid():
        raise InputError("The file's name or size is missing, or its name is too long.")
    name, size = file.cleaned_data["name"], file.cleaned_data["size"]
    plain, sender = video if is_video else None, request.user.get_username()
    upload = transfer.begin(name, size, plain, sender=sender, address=address_of(request))
    places = {
        "parts": reverse("upload-part", args=[upload.pk, 0]).removesuffix("0"),
        "cancel": reverse("upload-cancel", args=[upload.pk]),
    }
    return JsonResponse(places, status=201)


@allow(Role.CLINICIAN)
@require_http_methods(["PUT"])
@_refusing
def part(request: HttpRequest, pk: int, offset: int) -> HttpResponse:
    upload = transfer.append(_own(request, pk), offset, request.read(PART_SIZE))
    if upload.stage == Stage.FAILED:
        raise InputError(upload.reason)
    return JsonResponse({"received": upload.received})


@allow(Role.CLINICIAN)
@require_POST
@_refusing
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    transfer.cancel(_own(request, pk))
    return HttpResponse(status=204, headers={"HX-Trigger": "uploaded"})
