"""Single frames for the portal, from a few decoder processes that all its threads share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from queue import Empty, LifoQueue
from threading import BoundedSemaphore, Lock

from ml.errors import RecordingError
from ml.masks import Box, MaskReader
from ml.track import Track
from ml.video.field import Mask
from webapp.playback import jobs
from webapp.playback.copies import playback_of, stored_survey, surveyed
from webapp.playback.isolation import Decoder, DecoderError
from webapp.playback.models import Playback
from webapp.playback.survey import Survey
from webapp.storage import open_object
from webapp.studies.models import Instance, Result

DECODERS = 2
MOST_WAITING = 13  # a page's worth; the web server's other threads stay free
FRAME_LIMIT_S = 20
SURVEY_LIMIT_S = 40  # a worker does what takes longer
REST_S = 60  # for a recording on which a decoder crashed or hung
BUSY = "The server is busy decoding other video."

_idle: LifoQueue[Decoder] = LifoQueue()
for _ in range(DECODERS):
    _idle.put(Decoder())
_admitted = BoundedSemaphore(MOST_WAITING)
_survey_locks = [Lock() for _ in range(32)]
_resting: dict[str, tuple[float, str]] = {}


def survey_of(playback: Playback) -> Survey:
    """A page asks for many frames at once: the first takes the survey, and the others wait."""
    if survey := stored_survey(playback):
        return survey
    with _admission(), _survey_locks[playback.pk % len(_survey_locks)]:
        playback = playback_of(playback.instance)
        with _decoder(playback.instance) as decoder:
            return surveyed(playback, decoder, SURVEY_LIMIT_S)


def whole_frame(instance: Instance, number: int) -> bytes:
    survey = survey_of(playback_of(instance))
    with _admission(), _decoder(instance) as decoder:
        name = str(instance.file)
        return decoder.run(jobs.whole_frame, name, survey, number, limit_s=FRAME_LIMIT_S)


def small_picture(result: Result, instance: Instance, row: int, masked: bool) -> bytes:
    return _small_picture(result.report_uid, result, instance, row, masked)


def track_of(result: Result) -> Track:
    return _track(result.report_uid, result)


# The UID is in these keys because a restored database may use a primary key again.
@lru_cache(maxsize=8)
def _track(uid: str, result: Result) -> Track:
    return result.load_track()


@lru_cache(maxsize=512)
def _small_picture(uid: str, result: Result, instance: Instance, row: int, masked: bool) -> bytes:
    survey, number = survey_of(playback_of(instance)), int(track_of(result).frame_number[row])
    mask = _mask(result, row) if masked and result.masks_file else None
    with _admission(), _decoder(instance) as decoder:
        name = str(instance.file)
        return decoder.run(jobs.small_picture, name, survey, number, mask, limit_s=FRAME_LIMIT_S)


def _mask(result: Result, row: int) -> tuple[Box, Mask]:
    recordings = track_of(result).recording
    recording = int(recordings[row])
    with open_object(result.masks_file.name) as file:
        masks = MaskReader(file)
        own_row = int((recordings[:row] == recording).sum())
        return masks.box(recording), masks.mask(recording, own_row)


@contextmanager
def _admission() -> Iterator[None]:
    if not _admitted.acquire(blocking=False):
        raise RecordingError(BUSY)
    try:
        yield
    finally:
        _admitted.release()


@contextmanager
def _decoder(instance: Instance) -> Iterator[Decoder]:
    try:
        decoder = _idle.get(timeout=SURVEY_LIMIT_S)
    except Empty:
        raise RecordingError(BUSY) from None
    name = str(instance.file)
    try:
        until, cause = _resting.get(name, (0, ""))
        if time.monotonic() < until:
            raise RecordingError(cause)
        yield decoder
    except DecoderError as error:
        _resting[name] = time.monotonic() + REST_S, str(error)
        raise
    finally:
        _idle.put(decoder)
