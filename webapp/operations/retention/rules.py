"""Which video a policy removes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from clearlumen.recordings import JOINED, RECORDING_KINDS
from dicom_node.objects.header import ObjectKind
from webapp.accounts.models import User
from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.bundles.models import Reanalysis
from webapp.operations.models import Policy, Promise
from webapp.peers.models import Peer
from webapp.review.models import Draft
from webapp.studies.models import Instance, Origin, State, Study

GRACE_PERIOD = timedelta(hours=1)  # after a change of the policy, in which nothing is removed
MAY_BE_VIDEO = (*RECORDING_KINDS, ObjectKind.STILL)


def video_of(studies: QuerySet[Study] | list[Study]) -> QuerySet[Instance]:
    """What is still stored of it. Single images count where they were joined into a recording."""
    joined = Instance.objects.filter(kind=JOINED, study__in=studies).values("study")
    is_video = Q(kind__in=RECORDING_KINDS) | Q(kind=ObjectKind.STILL, study__in=joined)
    return Instance.objects.filter(is_video, study__in=studies).exclude(file="")


def expired(policy: Policy) -> QuerySet[Study]:
    """Those that hold video, and got their last object longer ago than the policy allows."""
    if not policy.days:
        return Study.objects.none()
    cutoff = timezone.now() - timedelta(days=policy.days)
    instances = Instance.objects.filter(study=OuterRef("pk"))
    return Study.objects.filter(
        Exists(instances.filter(kind__in=RECORDING_KINDS).exclude(file=""))
        # Some frames of a joined recording may have been sent again since it was removed.
        | Exists(instances.filter(kind=ObjectKind.STILL).exclude(file=""))
        & Exists(instances.filter(kind=JOINED)),
        ~Exists(instances.filter(received_at__gte=cutoff)),
        received_at__lt=cutoff,
    ).order_by()


def reasons_to_keep(policy: Policy) -> dict[str, Q]:
    reanalyses = Reanalysis.objects.exclude(due_at=None).values("study")
    reasons = {
        "Waiting for analysis, or being analysed": (
            Q(state__in=[State.RECEIVED, State.ANALYSING]) | Q(pk__in=reanalyses)
        ),
        "Failed or held apart, with no result": Q(state=State.FAILED, result=None),
        "A clinician has unsigned corrections": Q(pk__in=Draft.objects.values("study")),
        "Storage Commitment was given for it": Q(pk__in=Promise.objects.values("study")),
    }
    if not policy.uploads:
        reasons["Uploaded, so this may be the only copy"] = _holds_an_upload()
    return reasons


def _holds_an_upload() -> Q:
    """An archive may have sent other objects of the study, so its origin does not tell."""
    users = User.objects.exclude(username__in=Peer.objects.values("ae_title")).values("username")
    uploads = Event.objects.filter(action=Action.RECEIVED, actor__in=users, study__isnull=False)
    return Q(origin=Origin.UPLOADED) | Q(pk__in=uploads.values("study"))


def due(policy: Policy) -> QuerySet[Study]:
    return expired(policy).filter(*(~reason for reason in reasons_to_keep(policy).values()))


@dataclass(frozen=True)
class Preview:
    studies: int
    unsigned: int
    size: int
    kept: dict[str, int]  # a study counts under each reason that holds


def preview(policy: Policy) -> Preview:
    going, reasons = due(policy), reasons_to_keep(policy)
    unsigned = Count("pk", filter=Q(report=None, result__isnull=False))
    kept = expired(policy).aggregate(
        **{f"reason_{n}": Count("pk", filter=each) for n, each in enumerate(reasons.values())}
    )
    return Preview(
        **going.aggregate(studies=Count("pk"), unsigned=unsigned),
        size=video_of(going).aggregate(size=Sum("size"))["size"] or 0,
        kept={reason: count for reason, count in zip(reasons, kept.values(), strict=True) if count},
    )


@transaction.atomic(durable=True)
def promise_to_keep(instances: Iterable[Instance]) -> set[str]:
    """For Storage Commitment. Returns the UIDs of those that we cannot promise to keep."""
    video = [each for each in instances if each.kind in MAY_BE_VIDEO]
    studies = Study.objects.filter(pk__in={each.study_id for each in video}).order_by("pk")
    whole = {each.pk for each in studies.select_for_update() if not each.video_removed_at}
    if Policy.current().days:
        whole &= set(Promise.objects.filter(study__in=whole).values_list("study", flat=True))
    Promise.objects.bulk_create([Promise(study_id=pk) for pk in whole], ignore_conflicts=True)
    return {each.uid for each in video if each.study_id not in whole}
