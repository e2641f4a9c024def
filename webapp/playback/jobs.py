"""Copies are made by the delivery worker, in threads that deliveries do not use."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler, PeriodicTask
from webapp.jobs.retries import RetryPolicy
from webapp.playback import copies
from webapp.playback.models import Playback
from webapp.studies.models import Instance, Origin, Result, State, Study

FRESH_FOR = timedelta(days=1)
NEWEST_RESULTS = 500


def ask_ahead() -> None:
    """One at a time, and only while today's studies are all analysed."""
    if not settings.ENVIRONMENT.playback_ahead:
        return
    is_busy = (
        Playback.objects.filter(due_at__isnull=False).exists()
        or Study.objects.filter(state=State.ANALYSING, backlog=False).exists()
    )
    if not is_busy and (instance := _fresh_recordings().first()):
        copies.ask_for(copies.playback_of(instance))


def remove_unused() -> None:
    unused = Playback.objects.filter(
        Q(used_at__lt=timezone.now() - timedelta(days=settings.ENVIRONMENT.playback_days))
        | Q(instance__replaced=True)
        | Q(instance__study__video_removed_at__isnull=False)
    )
    copies.remove(unused)


def _fresh_recordings() -> QuerySet[Instance]:
    """Those that a clinician will soon open, and that have no copy yet."""
    newest = Result.objects.aggregate(newest=Max("pk"))["newest"] or 0
    fresh = Result.objects.filter(
        pk__gt=newest - NEWEST_RESULTS,
        created_at__gte=timezone.now() - FRESH_FOR,
        reanalysis=False,
        study__backlog=False,
        study__report=None,
        study__video_removed_at=None,
    ).exclude(study__origin=Origin.PULLED)
    sources = dict(fresh.order_by("pk").values_list("study", "source_uids"))
    uids = [uid for each in sources.values() for uid in each]
    return Instance.objects.filter(study__in=sources, uid__in=uids, replaced=False, playback=None)


JOB_HANDLERS = [
    JobHandler(
        Queue.DELIVERY,
        Playback,
        copies.prepare,
        RetryPolicy(give_up=lambda playback, cause: playback.release(failure=cause)),
        on_claim={"progress": 0},
        rank=20,
        threads=3,  # a quick remux need not wait for two long copies
        stall_limit=timedelta(seconds=3 * copies.TIME_LIMIT_S),
    )
]
PERIODIC_TASKS = [
    PeriodicTask(timedelta(seconds=5), ask_ahead),
    PeriodicTask(timedelta(hours=1), remove_unused),
]
