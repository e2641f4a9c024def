"""Copies are made in threads of their own, so they never hold up an analysis or a delivery."""

from datetime import timedelta
from typing import Annotated

from django.db.models import Max
from django.utils import timezone
from pydantic import BaseModel, Field

from webapp.environment import read_variables
from webapp.playback import copies
from webapp.playback.models import Playback
from webapp.processes.duties import Routine
from webapp.studies.models import Instance, Origin, Result, State, Study

FRESH_FOR = timedelta(days=1)
NEWEST_RESULTS = 500


class Variables(BaseModel):
    playback_days: Annotated[int, Field(ge=2, le=36500)] = 30
    playback_ahead: bool = True


VARIABLES = read_variables(Variables)


def prepare_wanted() -> None:
    while playback := Playback.objects.filter(is_wanted=True).claim_next():
        copies.prepare(playback)


def prepare_ahead() -> None:
    """While today's studies are all analysed, get those ready that a clinician will soon open."""
    for playback in Playback.objects.abandoned():
        copies.try_again(playback, "The worker died while preparing the video.")
    busy = Study.objects.filter(state=State.ANALYSING, backlog=False)
    if VARIABLES.playback_ahead and not busy.exists():
        for instance in _fresh_recordings():
            Playback.objects.get_or_create(instance=instance, defaults={"due_at": timezone.now()})
        while not busy.exists() and (playback := Playback.objects.claim_next()):
            copies.prepare(playback)


def remove_unused() -> None:
    copies.remove_unused(timedelta(days=VARIABLES.playback_days))
    stale = Playback.objects.filter(instance__replaced=True) | Playback.objects.filter(
        instance__study__video_removed_at__isnull=False
    )
    copies.remove(stale.values_list("pk", flat=True))


def _fresh_recordings() -> list[Instance]:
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
    return list(
        Instance.objects.filter(study__in=sources, uid__in=uids, replaced=False, playback=None)
    )


ROUTINES = [
    Routine(timedelta(seconds=1), prepare_wanted),
    Routine(timedelta(seconds=1), prepare_wanted),  # a quick remux need not wait for a long copy
    Routine(timedelta(seconds=5), prepare_ahead),
    Routine(timedelta(hours=1), remove_unused),
]
