"""Surveys and playback copies: asking for them, making them and removing them."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.storage import default_storage
from django.db import OperationalError, transaction
from django.utils import timezone

from ml.errors import RecordingError
from webapp.playback import jobs
from webapp.playback.isolation import Decoder
from webapp.playback.models import Playback
from webapp.playback.survey import Survey, Way
from webapp.processes.presence import scratch_folder
from webapp.storage import Keeping, open_object
from webapp.studies.models import Instance, Study
from webapp.studies.work import pause_after

logger = logging.getLogger(__name__)

FOLDER = "playback"
NICENESS = 10  # analysis comes first
TIME_LIMIT_S = 4 * 3600
ATTEMPTS = 3
PROGRESS_EVERY_S = 1


def playback_of(instance: Instance) -> Playback:
    return Playback.objects.select_related("instance").get_or_create(instance=instance)[0]


def ask_for(playback: Playback) -> None:
    """Someone has opened it. What failed before is tried again."""
    row, now = Playback.objects.filter(pk=playback.pk), timezone.now()
    row.update(is_wanted=True, used_at=now)
    idle = row.filter(is_direct=False, copy_file="", due_at=None)
    idle.update(due_at=now, attempts=0, failure="", progress=0)


def stored_survey(playback: Playback) -> Survey | None:
    return _read_survey(playback.survey_file.name) if playback.survey_file else None


def surveyed(playback: Playback, decoder: Decoder, limit_s: float) -> Survey:
    if survey := stored_survey(playback):
        return survey
    survey = decoder.run(jobs.survey, str(playback.instance.file), limit_s=limit_s)
    with Keeping(FOLDER) as keeping:
        name = keeping.add_bytes(survey.to_bytes(), ".npz")
        unsurveyed = Playback.objects.filter(pk=playback.pk, survey_file="")
        if unsurveyed.update(survey_file=name, is_direct=survey.way is Way.DIRECT):
            keeping.confirm()
    return survey


def prepare(playback: Playback) -> None:
    """Take a claimed row, and release it."""
    try:
        with closing(Decoder(NICENESS)) as decoder:
            survey = surveyed(playback, decoder, TIME_LIMIT_S)
            if survey.way is Way.DIRECT:
                playback.release()
            else:
                _make_copy(playback, survey, decoder)
    except RecordingError as error:
        logger.warning("Cannot prepare %s: %s", playback, error)
        playback.release(failure=str(error))
    except Exception:
        logger.exception("Cannot prepare %s", playback)
        try_again(playback, "A file could not be read or written; see the log.")


def try_again(playback: Playback, cause: str) -> None:
    if playback.attempts < ATTEMPTS:
        playback.release(again_in=pause_after(playback.attempts), progress=0)
    else:
        playback.release(failure=cause)


def remove_copies(study: Study) -> None:
    """All that playback keeps of a study's video. A copy in the making is dropped too."""
    remove(Playback.objects.filter(instance__study=study).values_list("pk", flat=True))


def remove_unused(unused_for: timedelta) -> None:
    old = Playback.objects.filter(used_at__lt=timezone.now() - unused_for)
    remove(old.values_list("pk", flat=True))


def remove(keys: Iterable[int]) -> None:
    for key in list(keys):
        with transaction.atomic():
            for playback in Playback.objects.select_for_update().filter(pk=key):
                for file in filter(None, [playback.copy_file, playback.survey_file]):
                    default_storage.delete(str(file))
                playback.delete()


@lru_cache(maxsize=16)
def _read_survey(name: str) -> Survey:
    with open_object(name) as file:
        return Survey.from_bytes(file.read())


def _make_copy(playback: Playback, survey: Survey, decoder: Decoder) -> None:
    with TemporaryDirectory(dir=scratch_folder()) as folder, Keeping(FOLDER) as keeping:
        target = Path(folder, "copy.mp4")
        decoder.run(
            jobs.write_copy,
            str(playback.instance.file),
            survey,
            target,
            limit_s=TIME_LIMIT_S,
            on_progress=_progress_keeper(playback),
        )
        if playback.release(copy_file=keeping.add(target, ".mp4")):
            keeping.confirm()


def _progress_keeper(playback: Playback) -> Callable[[float], None]:
    kept_at = 0.0

    def keep(share: float) -> None:
        nonlocal kept_at
        if time.monotonic() - kept_at >= PROGRESS_EVERY_S:
            kept_at = time.monotonic()
            claim = Playback.objects.filter(pk=playback.pk, claimed_at=playback.claimed_at)
            with suppress(OperationalError):  # the database may be back when the copy is ready
                if not claim.update(progress=share):
                    raise RecordingError("The copy is no longer needed.")

    return keep
