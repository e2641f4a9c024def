"""Pictures for the portal, from a few decoder processes that all its threads share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import BoundedSemaphore, Lock

from ml.pipeline import Box, MaskReader
from ml.video import Mask, core_count
from webapp.playback import decoding
from webapp.playback.isolation import BusyError, DecoderPool
from webapp.playback.models import Playback
from webapp.playback.preparation import playback_of, stored_survey, surveyed
from webapp.playback.survey import Survey
from webapp.playback.tracks import track_of
from webapp.storage import open_object
from webapp.studies.models import Instance, Result

MOST_WAITING = 13  # a page's worth; the web server's other threads stay free
FRAME_LIMIT_S = 20  # also for a batch
SURVEY_LIMIT_S = 40  # a worker does what takes longer

# Apart, so that playing never waits for a page's small pictures.
_for_playing, _for_small_pictures = DecoderPool(max(2, core_count() // 2)), DecoderPool(2)
_admitted = BoundedSemaphore(MOST_WAITING)
_survey_locks = [Lock() for _ in range(32)]


def survey_of(playback: Playback) -> Survey:
    """A page asks for many frames at once: the first takes the survey, and the others wait."""
    if survey := stored_survey(playback):
        return survey
    with _admission(), _survey_locks[playback.pk % len(_survey_locks)]:
        playback = playback_of(playback.instance)
        with _for_playing.decoder_for(str(playback.instance.file), is_survey=True) as decoder:
            return surveyed(playback, decoder, SURVEY_LIMIT_S)


def batch(instance: Instance, step: int, number: int) -> bytes:
    return _decode(_for_playing, decoding.batch, instance, step, number)


def small_picture(result: Result, instance: Instance, row: int, masked: bool) -> bytes:
    return _small_picture(result.report_uid, result, instance, row, masked)


@lru_cache(maxsize=512)  # by UID too, as tracks are
def _small_picture(uid: str, result: Result, instance: Instance, row: int, masked: bool) -> bytes:
    mask = _mask(result, row) if masked and result.masks_file else None
    number = int(track_of(result).frame_number[row])
    return _decode(_for_small_pictures, decoding.small_picture, instance, number, mask)


def _decode(
    pool: DecoderPool, job: Callable[..., bytes], instance: Instance, *arguments: object
) -> bytes:
    survey, name = survey_of(playback_of(instance)), str(instance.file)
    with _admission(), pool.decoder_for(name) as decoder:
        return decoder.run(job, name, survey, *arguments, limit_s=FRAME_LIMIT_S)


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
        raise BusyError
    try:
        yield
    finally:
        _admitted.release()
