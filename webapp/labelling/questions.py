"""Hand out questions, least certain first, and ask for more pictures as they run low."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from webapp.accounts.models import User
from webapp.jobs.celery import Queue, wake
from webapp.labelling.models import Answer, Question, Sampling, Still
from webapp.labelling.retention import discarded_stills, shown_stills
from webapp.labelling.scales import KINDS, SKIP
from webapp.labelling.signed import with_video

HANDFUL = 10
HELD_FOR = timedelta(minutes=5)
RUNNING_LOW = 100
STUDIES_AT_ONCE = 10  # of each procedure


def open_questions(kind: str, user: User) -> QuerySet[Question]:
    settled = Answer.objects.filter(Q(user=user) | ~Q(value=SKIP)).values("question")
    questions = Question.objects.filter(kind=kind).exclude(pk__in=settled)
    return questions.filter(still__in=shown_stills()).exclude(still__in=discarded_stills())


@transaction.atomic
def offer(kind: str, user: User, held: Collection[int]) -> list[Question]:
    """Two people labelling at once get different ones."""
    free = open_questions(kind, user).filter(_is_free_for(user)).exclude(pk__in=held)
    chosen = list(free.order_by("-doubt", "pk")[:HANDFUL])
    Question.objects.filter(pk__in=[each.pk for each in chosen]).update(
        offered_to=user, offered_at=timezone.now()
    )
    return chosen


def colleagues_hold_some(kind: str, user: User) -> bool:
    return open_questions(kind, user).exclude(_is_free_for(user)).exists()


def replenish(kind: str, user: User) -> bool:
    """The newest studies always join in, and older ones when few questions are left.

    Returns whether pictures are on their way.
    """
    if Still.objects.exclude(due_at=None).exclude(file="").exists():
        return True
    waiting = Sampling.objects.exclude(due_at=None)
    if not waiting.exists():
        is_low = open_questions(kind, user)[:RUNNING_LOW].count() < RUNNING_LOW
        for procedure in KINDS[kind].procedures:
            studies = with_video().filter(procedure=procedure)
            newest = (studies.filter(sampling=None) if is_low else studies)[:STUDIES_AT_ONCE]
            Sampling.objects.bulk_create(
                (
                    Sampling(study_id=study, due_at=timezone.now())
                    for study in newest.values_list("pk", flat=True)
                ),
                ignore_conflicts=True,
            )
        if not waiting.exists():
            return False
        wake(Queue.ANALYSIS)
    return True


def _is_free_for(user: User) -> Q:
    return Q(offered_to=None) | Q(offered_to=user) | Q(offered_at__lt=timezone.now() - HELD_FOR)
