"""One step of a claimed pull. All that it has done is in the database, so it resumes anywhere."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError, UnreachableError
from dicom_node.net.spool import LowDiskError
from dicom_node.services.archive import Archive, UnknownDestinationError
from dicom_node.services.search import find_studies
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.jobs.presence import scratch_folder
from webapp.jobs.retries import ATTEMPTS_WHILE_AWAY, RetryPolicy, backoff
from webapp.peers.contact import archive_of
from webapp.peers.variables import spool
from webapp.pulls import awaiting
from webapp.pulls.fetching import fetch
from webapp.pulls.models import Pull, PulledStudy
from webapp.pulls.progress import progress_of
from webapp.studies.models import Origin, State, Study

DAYS_PER_SEARCH = 7
ATTEMPTS_PER_STUDY = 6
STUDIES_AHEAD = 20  # of the analysis: more would only fill the disk before anyone could pause
RESERVES = 2  # a pull stops while there is still room for today's studies
_UID_LENGTH = 64


def take_step(pull: Pull) -> None:
    try:
        if not pull.peer.active:
            raise PeerRefusalError(f"{pull.peer} has been removed.")
        archive = archive_of(pull.peer, spool(scratch_folder()))
        (_search if pull.is_searching else _fetch_next)(pull, archive)
    except UnknownDestinationError as error:
        # If it has sent before, it knows us, and the node is only away.
        RETRIES.retry(pull, str(error), limit=None if _has_sent_before(pull) else 0)
    except RetriableDicomError as error:
        RETRIES.retry(pull, str(error))
    except DicomError as error:
        _end(pull, Pull.State.FAILED, str(error))


def _has_sent_before(pull: Pull) -> bool:
    asked = PulledStudy.objects.filter(pull__peer=pull.peer, asked_at__isnull=False)
    came = Study.objects.filter(origin=Origin.PULLED, uid__in=asked.values("uid"))
    return asked.filter(state=PulledStudy.State.FETCHED).exists() or came.exists()


def _go_on(pull: Pull, after: timedelta = timedelta(), reason: str = "", **changes: object) -> None:
    pull.release(again_in=after, attempts=0, reason=reason, **changes)


def _search(pull: Pull, archive: Archive) -> None:
    days = min(DAYS_PER_SEARCH, pull.days - pull.days_searched)
    first = pull.first_day + timedelta(days=pull.days_searched)
    doubtful = set(pull.doubtful_days)
    for modality in pull.modalities:
        found = find_studies(archive, first, first + timedelta(days=days - 1), modality)
        doubtful.update(map(str, found.doubtful_days))
        wanted = [
            PulledStudy(pull=pull, uid=each.uid[:_UID_LENGTH], day=each.day)
            for each in found.studies
            if pull.description.casefold() in each.description.casefold()
        ]
        PulledStudy.objects.bulk_create(wanted, ignore_conflicts=True)
    _go_on(pull, days_searched=pull.days_searched + days, doubtful_days=sorted(doubtful))


def _fetch_next(pull: Pull, archive: Archive) -> None:
    wanted = pull.studies.filter(state=PulledStudy.State.WAITING).order_by("due_at").first()
    unanalysed = Study.objects.filter(origin=Origin.PULLED, state=State.RECEIVED)
    if wanted is None:
        _end(pull, Pull.State.DONE)
    elif (pause := wanted.due_at - timezone.now()) > timedelta():
        _go_on(pull, pause, f"Some studies will be asked for again. {wanted.error}")
    elif unanalysed.count() >= STUDIES_AHEAD:
        _go_on(pull, timedelta(seconds=5), "It waits for the analysis to catch up.")
    else:
        spool().check_room(reserves=RESERVES)
        _attempt(wanted, archive)
        _go_on(pull)


def _attempt(wanted: PulledStudy, archive: Archive) -> None:
    row, attempts = PulledStudy.objects.filter(pk=wanted.pk), wanted.attempts + 1
    if attempts > ATTEMPTS_PER_STUDY:
        _give_up(wanted, wanted.error or "The worker stopped each time that it was fetched.")
        return
    # Counted first, so that a study which ends the worker cannot do so for ever.
    row.update(attempts=attempts, due_at=timezone.now() + backoff(attempts))
    try:
        row.update(state=fetch(wanted, archive), error="")
    except (UnreachableError, PeerRefusalError, LowDiskError):
        row.update(attempts=wanted.attempts, due_at=wanted.due_at)  # no fault of this study's
        raise
    except DicomError as error:
        if isinstance(error, RetriableDicomError) and attempts < ATTEMPTS_PER_STUDY:
            row.update(error=str(error), due_at=timezone.now() + backoff(attempts))
        else:
            _give_up(wanted, str(error))


@transaction.atomic
def _give_up(wanted: PulledStudy, cause: str) -> None:
    PulledStudy.objects.filter(pk=wanted.pk).update(state=PulledStudy.State.FAILED, error=cause)
    awaiting.give_up(wanted.uid, cause)


@transaction.atomic
def _end(pull: Pull, state: Pull.State, reason: str = "") -> None:
    running = Pull.objects.filter(pk=pull.pk, state=Pull.State.RUNNING)  # not paused meanwhile
    if pull.release(reason=reason) and running.update(state=state):
        detail = f"Pull {pull.pk} from {pull.peer}: {reason or progress_of(pull)}"
        record(Action.PULL_ENDED, SYSTEM, detail=detail)
        awaiting.stop_waiting(pull)


RETRIES = RetryPolicy[Pull](
    give_up=lambda pull, cause: _end(pull, Pull.State.FAILED, cause),
    postpone=lambda pull, pause, cause: pull.release(pause, reason=cause),
    attempts=ATTEMPTS_WHILE_AWAY,
)
