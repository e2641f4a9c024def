"""Surveys: asking for them, making them and removing them."""

import logging
from contextlib import closing, suppress
from functools import lru_cache

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ml.errors import RecordingError
from webapp.jobs.celery import Queue, wake
from webapp.playback import decoding
from webapp.playback.isolation import Decoder
from webapp.playback.models import Playback
from webapp.playback.survey import Survey
from webapp.storage import StagedFiles, open_object
from webapp.studies.models import Instance, Study

logger = logging.getLogger(__name__)

FOLDER = "playback"
NICENESS = 10  # analysis comes first
TIME_LIMIT_S = 3600
MISSING = "The video is missing from the storage."


def playback_of(instance: Instance) -> Playback:
    return Playback.objects.select_related("instance").get_or_create(instance=instance)[0]


def ask_for(playback: Playback) -> None:
    """For one that has no survey. What failed before is tried again."""
    row, now = Playback.objects.filter(pk=playback.pk), timezone.now()
    row.update(used_at=now)
    if row.filter(due_at=None).update(due_at=now, attempts=0, failure=""):
        wake(Queue.DELIVERY)


def stored_survey(playback: Playback) -> Survey | None:
    with suppress(FileNotFoundError):
        return _read_survey(playback.survey_file.name) if playback.survey_file else None
    return None


def surveyed(playback: Playback, decoder: Decoder, limit_s: float) -> Survey:
    if survey := stored_survey(playback):
        return survey
    survey = decoder.run(decoding.survey, str(playback.instance.file), limit_s=limit_s)
    with StagedFiles(FOLDER) as staged:
        name = staged.add_bytes(survey.to_bytes(), ".npz")
        unsurveyed = Playback.objects.filter(pk=playback.pk, survey_file=str(playback.survey_file))
        if unsurveyed.update(survey_file=name, is_direct=survey.is_direct):
            staged.confirm()
    return survey


def prepare(playback: Playback) -> None:
    """Take a claimed row, and release it unless an outage or a fault of ours is raised."""
    try:
        with closing(Decoder(NICENESS)) as decoder:
            surveyed(playback, decoder, TIME_LIMIT_S)
        playback.release()
    except RecordingError as error:
        logger.warning("Cannot prepare %s: %s", playback, error)
        playback.release(failure=str(error))
    except FileNotFoundError:
        playback.release(failure=MISSING)


def remove_playback(study: Study) -> None:
    """All that playback keeps of a study's video. A survey in the making is dropped too."""
    remove(Playback.objects.filter(instance__study=study))


def remove(playbacks: QuerySet[Playback]) -> None:
    for key in list(playbacks.values_list("pk", flat=True)):
        with transaction.atomic():
            for playback in Playback.objects.select_for_update().filter(pk=key):
                for file in filter(None, [playback.copy_file, playback.survey_file]):
                    default_storage.delete(str(file))
                playback.delete()


@lru_cache(maxsize=16)
def _read_survey(name: str) -> Survey:
    with open_object(name) as file:
        return Survey.from_bytes(file.read())
