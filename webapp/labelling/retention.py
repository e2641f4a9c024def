"""Keep labelling's pictures and videos within bounds, and remove them with a study's video."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from ml.errors import RecordingError
from webapp.jobs.celery import Queue, wake
from webapp.labelling.models import Answer, Clip, Export, ExportPart, Still
from webapp.labelling.scales import IDENTIFYING, SKIP
from webapp.labelling.signed import set_aside
from webapp.storage.backend import backend
from webapp.studies.models import Study

MOST_UNLABELLED = 1000
UNDO_WITHIN = timedelta(hours=1)
EXPORT_KEPT = timedelta(days=7)
VIDEO_REMOVED = "The video has been removed."


@transaction.atomic
def remove_with_video(study: Study) -> None:
    """For retention, once it has set `video_removed_at`. Labelled pictures and scores stay."""
    _delete(study.stills.exclude(pk__in=labelled_stills()))
    clips = Clip.objects.filter(result__study=study)
    clips.filter(round__closed_at=None).update(problem=VIDEO_REMOVED)
    drop_files(clips)
    withdraw_from_export(study, VIDEO_REMOVED)


def withdraw_from_export(study: Study, why: str) -> None:
    parts = ExportPart.objects.filter(study=study)
    parts.update(problem=why, rows={}, size=0)
    drop_files(parts)


def remake_in_export(study: Study) -> None:
    """Once what withdrew it has been taken back."""
    parts = ExportPart.objects.filter(study=study)
    drop_files(parts)
    if parts.update(problem="", rows={}, size=0, attempts=0, due_at=timezone.now()):
        wake(Queue.ANALYSIS)


def lock_video(study_id: int) -> None:
    """Call it before saving anything cut from the video, so that retention cannot miss it."""
    if Study.objects.select_for_update().get(pk=study_id).video_removed_at:
        raise RecordingError(VIDEO_REMOVED)


def discarded_stills() -> QuerySet[Any]:
    return Answer.objects.filter(value=IDENTIFYING).values("question__still")


def identifiable_studies() -> QuerySet[Any]:
    """What got past the blanking in one picture is in the study's video too."""
    return Still.objects.filter(pk__in=discarded_stills()).values("study")


def shown_stills() -> QuerySet[Still]:
    """Those that have been searched for text."""
    searched = Still.objects.filter(due_at=None, problem="").exclude(file="")
    return searched.exclude(study__in=set_aside())


def labelled_stills() -> QuerySet[Still]:
    answered = Answer.objects.exclude(value=SKIP).values("question__still")
    return Still.objects.filter(pk__in=answered).exclude(pk__in=discarded_stills()).exclude(file="")


@transaction.atomic
def trim_stills() -> None:
    """Of those without a label, the least certain stay, and any that somebody may have open."""
    recent = timezone.now() - UNDO_WITHIN
    unlabelled = Still.objects.exclude(pk__in=labelled_stills()).annotate(
        doubt=Max("questions__doubt"), offered=Max("questions__offered_at")
    )
    ranked = unlabelled.exclude(pk__in=discarded_stills()).order_by("-doubt")
    surplus = list(ranked.values_list("pk", flat=True)[MOST_UNLABELLED:])
    idle = unlabelled.filter(Q(offered=None) | Q(offered__lt=recent)).values_list("pk", flat=True)
    _delete(Still.objects.filter(pk__in=list(idle.filter(pk__in=surplus))))
    # The row of a discarded picture stays, to keep the study's video out of exports.
    discarded = Still.objects.filter(pk__in=list(idle.filter(pk__in=discarded_stills())))
    _delete_files(discarded)
    discarded.update(file="")


@transaction.atomic
def delete_exports(exports: QuerySet[Export]) -> None:
    drop_files(ExportPart.objects.filter(export__in=exports))
    exports.delete()


def tidy() -> None:
    trim_stills()
    delete_exports(Export.objects.filter(asked_at__lt=timezone.now() - EXPORT_KEPT))


def drop_files(jobs: QuerySet[Any]) -> None:
    """And stop any that is still being made."""
    jobs.update(due_at=None, claimed_by=None, claimed_at=None)
    _delete_files(jobs)
    jobs.update(file="")


@transaction.atomic
def drop_former_file(job: Clip | ExportPart) -> None:
    """One that is made again may have a file from before the text detector."""
    if job.file:
        type(job).objects.filter(pk=job.pk, file=job.file.name).update(file="")
        erase_on_commit(job.file.name)


def _delete(stills: QuerySet[Still]) -> None:
    _delete_files(stills)
    stills.delete()


def _delete_files(rows: QuerySet[Any]) -> None:
    for name in rows.exclude(file="").values_list("file", flat=True):
        erase_on_commit(name)


def erase_on_commit(name: str) -> None:
    # Not a partial: Django logs a failed hook by its __qualname__, which a partial lacks.
    transaction.on_commit(lambda: backend.erase(name), robust=True)
