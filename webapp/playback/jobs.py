"""Surveys are taken ahead by the delivery worker, in threads that deliveries do not use."""

from datetime import timedelta

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler, PeriodicTask
from webapp.jobs.retries import RetryPolicy
from webapp.playback import preparation
from webapp.playback.models import Playback
from webapp.studies.models import Instance, Result

FRESH_FOR = timedelta(days=1)
NEWEST_RESULTS = 500


def ask_ahead() -> None:
    """One at a time, since a survey reads the whole recording."""
    if not settings.ENVIRONMENT.playback_ahead:
        return
    is_busy = Playback.objects.filter(due_at__isnull=False).exists()
    if not is_busy and (instance := _fresh_recordings().order_by("study__backlog", "pk").first()):
        preparation.ask_for(preparation.playback_of(instance))


def remove_unused() -> None:
    of_no_video = Q(instance__replaced=True) | Q(instance__study__video_removed_at__isnull=False)
    preparation.remove(Playback.objects.filter(of_no_video))
    for playback in Playback.objects.exclude(copy_file=""):
        default_storage.delete(str(playback.copy_file))
        Playback.objects.filter(pk=playback.pk).update(copy_file="")


def _fresh_recordings() -> QuerySet[Instance]:
    """Those that were analysed lately, and that have no survey yet."""
    newest = Result.objects.aggregate(newest=Max("pk"))["newest"] or 0
    fresh = Result.objects.filter(
        pk__gt=newest - NEWEST_RESULTS,
        created_at__gte=timezone.now() - FRESH_FOR,
        reanalysis=False,
        study__video_removed_at=None,
    )
    sources = dict(fresh.order_by("pk").values_list("study", "source_uids"))
    uids = [uid for each in sources.values() for uid in each]
    return Instance.objects.filter(study__in=sources, uid__in=uids, replaced=False, playback=None)


JOB_HANDLERS = [
    JobHandler(
        Queue.DELIVERY,
        Playback,
        preparation.prepare,
        RetryPolicy(give_up=lambda playback, cause: playback.release(failure=cause)),
        rank=20,
        stall_limit=timedelta(seconds=3 * preparation.TIME_LIMIT_S),
    )
]
PERIODIC_TASKS = [
    PeriodicTask(timedelta(seconds=5), ask_ahead),
    PeriodicTask(timedelta(hours=1), remove_unused),
]
