"""What the player fetches. Every address starts from a result, since a track numbers the frames."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import cast

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.templatetags.static import static
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST, require_safe

from dicom_node.errors import DicomError
from dicom_node.objects.video import EncapsulatedVideo
from ml.errors import RecordingError
from ml.pipeline import CHUNK, SIDE, MaskReader
from webapp.accounts.roles import Role, allow
from webapp.common.outages import StorageError
from webapp.playback import preparation, stills
from webapp.playback.decoding import BATCH_FRAMES, LONGEST_STEP
from webapp.playback.isolation import BusyError
from webapp.playback.models import Playback
from webapp.playback.ranges import ranged_response
from webapp.playback.recordings import StoredObject, source_instances
from webapp.playback.timeline import curve_of, steps
from webapp.playback.tracks import track_of
from webapp.playback.viewings import record_picture, record_playing
from webapp.storage import open_object
from webapp.studies.models import Instance, Result, Study
from webapp.studies.pictures import FILL_RGBA, OUTLINE_RGBA

View = Callable[..., HttpResponseBase]


def of_result(view: View) -> View:
    @allow(Role.CLINICIAN)
    @require_safe
    @wraps(view)
    def find(request: HttpRequest, pk: int, **more: int) -> HttpResponseBase:
        results = Result.objects.select_related("study").defer("findings_json")
        try:
            return view(request, get_object_or_404(results, pk=pk), **more)
        except StorageError as error:
            return HttpResponse(f"Try again later: {error}.", "text/plain", status=503)
        except BusyError as error:
            return HttpResponse(str(error), "text/plain", status=503)
        except (RecordingError, DicomError, FileNotFoundError) as error:
            raise Http404 from error

    return find


@of_result
@gzip_page
def curve(request: HttpRequest, result: Result) -> HttpResponse:
    layout = None
    if result.masks_file:
        with open_object(result.masks_file.name) as file:
            boxes = list(map(MaskReader(file).box, range(len(result.source_uids))))
        colours = {"fill": FILL_RGBA, "outline": OUTLINE_RGBA}
        layout = {"side": SIDE, "chunk": CHUNK, "boxes": boxes, **colours}
    return _json(curve_of(track_of(result)) | {"masks": layout})


@of_result
@gzip_page
def masks(request: HttpRequest, result: Result, recording: int, chunk: int) -> HttpResponse:
    if result.masks_file:
        with open_object(result.masks_file.name) as file, suppress(KeyError):
            bits = MaskReader(file).chunk(recording, chunk)
            return HttpResponse(bits, content_type="application/octet-stream")
    raise Http404


@of_result
@gzip_page
def open_recording(request: HttpRequest, result: Result, recording: int) -> HttpResponse:
    """Its state and layout. It is surveyed now, if no worker has done so."""
    try:
        playback = preparation.playback_of(_instance(result, recording))
    except RecordingError as error:
        return _gone(str(error))
    try:
        stills.survey_of(playback)
    except RecordingError:  # a worker tries in its turn, and records the cause
        preparation.ask_for(playback)
    except FileNotFoundError:
        return _gone(preparation.MISSING)
    return _state(preparation.playback_of(playback.instance))


@of_result
@gzip_page
def state(request: HttpRequest, result: Result, recording: int) -> HttpResponse:
    try:
        playback = preparation.playback_of(_instance(result, recording))
    except RecordingError as error:
        return _gone(str(error))
    return _state(playback)


@of_result
def video(request: HttpRequest, result: Result, recording: int) -> HttpResponseBase:
    playback = get_object_or_404(Playback, instance=_instance(result, recording), is_direct=True)
    # The player fetches video to show a still frame too, and says itself when it plays.
    (record_picture if "player" in request.GET else record_playing)(request, result.study)
    return ranged_response(request, _encapsulated(str(playback.instance.file)).open())


@allow(Role.CLINICIAN)
@require_POST
def playing(request: HttpRequest, pk: int) -> HttpResponse:
    record_playing(request, get_object_or_404(Study, results=pk))
    return HttpResponse(status=204)


@of_result
def batch(
    request: HttpRequest, result: Result, recording: int, step: int, position: int
) -> HttpResponse:
    if not 1 <= step <= LONGEST_STEP:
        raise Http404
    jpegs = stills.batch(_instance(result, recording), step, position)
    record_picture(request, result.study)
    return HttpResponse(jpegs, content_type="application/octet-stream")


@of_result
def frame(request: HttpRequest, result: Result, row: int) -> HttpResponse:
    """Where there is no picture to be had, a drawing says so."""
    track = track_of(result)
    if row >= len(track):
        raise Http404
    try:
        instance = _instance(result, int(track.recording[row]))
        jpeg = stills.small_picture(result, instance, row, request.GET.get("mask") == "1")
    except (RecordingError, OSError):
        return redirect(static("playback/no-picture.svg"))
    record_picture(request, result.study)
    return HttpResponse(jpeg, content_type="image/jpeg")


def _instance(result: Result, recording: int) -> Instance:
    if recording >= len(result.source_uids):
        raise Http404
    return source_instances(result)[recording]


def _state(playback: Playback) -> HttpResponse:
    if not (survey := preparation.stored_survey(playback)):
        unready = "failed" if playback.failure else "waiting"
        return _json({"state": unready, "cause": playback.failure})
    layout = {
        "isDirect": survey.is_direct,
        "aspect": survey.aspect,
        "timeStepsUs": steps(survey.times_s, 1e-6),
        "batchFrames": BATCH_FRAMES,
        "longestStep": LONGEST_STEP,
    }
    return _json({"state": "ready", "layout": layout})


def _gone(cause: str) -> HttpResponse:
    return _json({"state": "gone", "cause": cause})


@lru_cache(maxsize=16)
def _encapsulated(name: str) -> EncapsulatedVideo:
    return EncapsulatedVideo(cast(Path, StoredObject(name)))


def _json(data: dict) -> HttpResponse:
    return JsonResponse(data, json_dumps_params={"separators": (",", ":")})
