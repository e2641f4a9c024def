"""The order in which studies are reviewed."""

from django.db.models import Q

from webapp.studies.models import Study, Urgency

NEEDS_REVIEW = Q(urgency__gt=Urgency.NONE)
REVIEW_ORDER = ("-urgency", "-id")


def next_for_review(after: Study) -> Study | None:
    """The study that follows in the queue. After a signed one or the last, the queue's first."""
    queue = Study.objects.filter(NEEDS_REVIEW).exclude(pk=after.pk).order_by(*REVIEW_ORDER)
    return (
        queue.filter(urgency=after.urgency, pk__lt=after.pk).first()
        or queue.filter(urgency__lt=after.urgency).first()
        or queue.first()
    )
