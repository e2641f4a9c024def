"""Storage Commitment for what peers have sent us. We commit only to what is durably here."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from itertools import chain

from django.db import transaction
from django.utils import timezone

from dicom_node.errors import DicomError
from dicom_node.net import status
from dicom_node.objects.header import parse_header
from dicom_node.services import commitment
from dicom_node.services.commitment import CommitmentReport, Reference
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.jobs.celery import Queue, wake
from webapp.jobs.retries import ATTEMPTS_WHILE_AWAY, RetryPolicy
from webapp.operations.retention.rules import promise_to_keep
from webapp.peers.contact import dicom_address, our_title
from webapp.peers.models import CommitmentRequest, Peer
from webapp.storage import open_object
from webapp.studies.models import Instance, Report, Result

logger = logging.getLogger(__name__)

EXPIRY = timedelta(days=7)
UNANSWERED = "Cannot answer {}'s request for Storage Commitment: {}"
_UIDS_PER_QUERY = 500


@transaction.atomic(durable=True)
def note_request(peer: Peer, transaction_uid: str, references: Sequence[Reference]) -> None:
    CommitmentRequest.objects.create(
        peer=peer, transaction_uid=transaction_uid, references=references, due_at=timezone.now()
    )
    wake(Queue.DELIVERY)


def answer(request: CommitmentRequest) -> None:
    """Looks anew at each attempt, so that the answer is true when it is given."""
    peer = request.peer
    if not peer.active:
        request.delete()
        return
    try:
        verdicts = what_is_here([Reference(*each) for each in request.references])
        commitment.report(
            dicom_address(peer), request.transaction_uid, verdicts, calling_ae_title=our_title()
        )
    except DicomError as error:
        has_expired = timezone.now() - request.received_at >= EXPIRY
        RETRIES.retry(request, str(error), limit=0 if has_expired else None)
    else:
        detail = f"{len(verdicts.held)} of {len(request.references)} objects, for {peer}."
        with transaction.atomic():
            record(Action.COMMITTED, SYSTEM, detail=detail)
            request.delete()


def _postpone(request: CommitmentRequest, pause: timedelta, cause: str) -> None:
    request.release(pause, error=UNANSWERED.format(request.peer, cause))


@transaction.atomic
def _give_up(request: CommitmentRequest, cause: str) -> None:
    record(Action.FAILED, SYSTEM, detail=UNANSWERED.format(request.peer, cause))
    request.delete()


RETRIES = RetryPolicy[CommitmentRequest](_give_up, _postpone, attempts=ATTEMPTS_WHILE_AWAY)


def what_is_here(references: Sequence[Reference]) -> CommitmentReport:
    uids = [each.instance_uid for each in references]
    kept = Instance.objects.filter(replaced=False)
    instances = [
        instance
        for start in range(0, len(uids), _UIDS_PER_QUERY)
        for instance in kept.filter(uid__in=uids[start : start + _UIDS_PER_QUERY])
    ]
    stored = [each for each in instances if each.file]
    passing = promise_to_keep(stored)
    here = {_stored(each.file.name, each.size) for each in stored}
    if not here.issuperset(references):
        # Our own results are not stored again when they come back with their study.
        studies = {each.study_id for each in instances}
        for model in (Result, Report):
            made = model.objects.filter(study__in=studies).values_list("dicom_files", flat=True)
            here.update(map(_stored, chain.from_iterable(made)))
    known = {each.instance_uid for each in here if each}
    failed = {
        each: status.CLASS_CONFLICT if each.instance_uid in known else status.NO_SUCH_INSTANCE
        for each in references
        if each not in here
    }
    for each in here.intersection(references):
        if each and each.instance_uid in passing:
            failed[each] = status.RESOURCE_LIMITATION
    return CommitmentReport([each for each in references if each not in failed], failed)


def _stored(name: str | None, size: int | None = None) -> Reference | None:
    """What the storage really has under that name, if it is whole."""
    try:
        with open_object(name) as file:
            header = parse_header(file)
            if size in (None, file.seek(0, 2)):
                return Reference(header.sop_class_uid, header.instance_uid)
    except (FileNotFoundError, DicomError):
        logger.warning("An object that is asked for is missing or damaged in the storage")
    return None
