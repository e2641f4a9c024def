"""Which studies a user reviews, and in what order."""

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.db.models import Q

from webapp.studies.models import Study, Urgency
from webapp.studies.models.spelling import endoscopist_named
from webapp.worklist.models import Reviewer

NEEDS_REVIEW = Q(urgency__gt=Urgency.NONE)


def endoscopist_of(user: AbstractBaseUser | AnonymousUser) -> str:
    """Empty until the user has said. The spelling that they chose may since have been merged."""
    reviewer = Reviewer.objects.filter(user=user.pk).first()
    return endoscopist_named(reviewer.endoscopist) if reviewer else ""


def to_review_by(endoscopist: str) -> Q:
    """A study that names nobody is everybody's."""
    return NEEDS_REVIEW & Q(endoscopist__in=[endoscopist, ""]) if endoscopist else NEEDS_REVIEW


def next_for_review(after: Study, user: AbstractBaseUser | AnonymousUser) -> Study | None:
    """The study that follows in the queue. After a signed one or the last, the queue's first."""
    own = Study.objects.filter(to_review_by(endoscopist_of(user)))
    queue = own.exclude(pk=after.pk).order_by("-urgency", "-id")
    return (
        queue.filter(urgency=after.urgency, pk__lt=after.pk).first()
        or queue.filter(urgency__lt=after.urgency).first()
        or queue.first()
    )
