"""Single frames for the portal, from a few decoder processes that all its threads share."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from queue import Empty, LifoQueue
from threading import BoundedSemaphore, Lock

from ml.errors import RecordingError
from ml.pipeline import Box, MaskReader
from ml.video import Mask
from webapp.playback import decoding
from webapp.playback.copies import playback_of, stored_survey, surveyed
from webapp.playback.isolation import Decoder, DecoderError
from webapp.playback.models import Playback
from webapp.playback.survey import Survey
from webapp.playback.tracks import track_of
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
        with _decoder(str(playback.instance.file)) as decoder:
            return surveyed(playback, decoder, SURVEY_LIMIT_S)


def whole_frame(instance: Instance, number: int) -> bytes:
    return _picture(decoding.whole_frame, instance, number)


def small_picture(result: Result, instance: Instance, row: int, masked: bool) -> bytes:
    return _small_picture(result.report_uid, result, instance, row, masked)


@lru_cache(maxsize=512)  # by UID too, as tracks are
def _small_picture(uid: str, result: Result, instance: Instance, row: int, masked: bool) -> bytes:
    mask = _mask(result, row) if masked and result.masks_file else None
    return _picture(decoding.small_picture, instance, int(track_of(result).frame_number[row]), mask)


def _picture(job: Callable[..., bytes], instance: Instance, number: int, *more: object) -> bytes:
    """From the copy where there is one: it is small, and quick to seek in."""
    playback = playback_of(instance)
    wanted = decoding.Wanted(survey_of(playback), number, bool(playback.copy_file))
    name = str(playback.copy_file or instance.file)
    with _admission(), _decoder(name) as decoder:
        return decoder.run(job, name, wanted, *more, limit_s=FRAME_LIMIT_S)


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
def _decoder(name: str) -> Iterator[Decoder]:
    try:
        decoder = _idle.get(timeout=SURVEY_LIMIT_S)
    except Empty:
        raise RecordingError(BUSY) from None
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
