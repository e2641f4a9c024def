"""The transport to an archive, and its word that it will keep what it was sent."""

import time
from datetime import timedelta
from functools import partial

from django.db import connection, transaction
from django.utils import timezone
from pydicom.uid import generate_uid

from dicom_node.services import commitment
from dicom_node.services.commitment import CommitmentReport, Reference
from webapp.peers import contact
from webapp.studies.delivery import outcomes
from webapp.studies.delivery.payload import payload_of
from webapp.studies.models import Delivery

ASK_AGAIN_AFTER = timedelta(minutes=30)
COMMITMENT_PATIENCE = timedelta(days=3)  # an archive may commit only once it has written a tape


def is_wanted(delivery: Delivery) -> bool:
    is_automatic = not (delivery.report_id or delivery.withdrawal_id)
    return delivery.archive.takes_unsigned if is_automatic else delivery.archive.takes_signed


def send(delivery: Delivery) -> None:
    """Sending twice is harmless: the objects keep their UIDs."""
    if delivery.sent_at is None:
        _store(delivery)
    if _needs_commitment(delivery):
        _ask_for_commitment(delivery)


def on_sent(delivery: Delivery) -> None:
    (_await_commitment if _needs_commitment(delivery) else outcomes.finish)(delivery)


def _needs_commitment(delivery: Delivery) -> bool:
    return delivery.archive.commitment and bool(delivery.references)


def _store(delivery: Delivery) -> None:
    with payload_of(delivery) as payload:
        contact.send(delivery.archive, list(payload))
    sent = {
        "sent_at": timezone.now(),
        "was_sent": True,
        "references": list(payload.values()),
        "transaction_root": generate_uid(prefix=None),
    }
    Delivery.objects.filter(pk=delivery.pk).update(**sent)  # before the answer can come
    vars(delivery).update(sent)


def _ask_for_commitment(delivery: Delivery) -> None:
    """Each request needs a UID of its own. They share a root, so a slow answer still counts."""
    commitment.ask(
        contact.dicom_address(delivery.archive),
        f"{delivery.transaction_root}.{time.time_ns() // 10**6}",
        [Reference(*each) for each in delivery.references],
        calling_ae_title=contact.our_title(),
        on_report=partial(receive_commitment, delivery.archive.ae_title),
    )


def _await_commitment(delivery: Delivery) -> None:
    if delivery.sent_at and timezone.now() - delivery.sent_at > COMMITMENT_PATIENCE:
        cause = f"it has not answered Storage Commitment in {COMMITMENT_PATIENCE.days} days"
        outcomes.RETRIES.retry(delivery, cause, limit=0)
    else:
        waiting = f"Sent to {delivery.archive}, which has yet to commit to keeping it."
        outcomes.release(delivery, ASK_AGAIN_AFTER, error=waiting, peer_was_away=False)


def receive_commitment(ae_title: str, transaction_uid: str, verdicts: CommitmentReport) -> None:
    """Each report comes in a thread of its own, whose connection nothing else would close."""
    try:
        _settle(ae_title, transaction_uid.rpartition(".")[0], verdicts)
    finally:
        connection.close()


@transaction.atomic
def _settle(ae_title: str, transaction_root: str, verdicts: CommitmentReport) -> None:
    """It may come while the worker that asked still has its claim, which this then ends."""
    asked = Delivery.objects.filter(peer__ae_title=ae_title, transaction_root=transaction_root)
    awaiting = asked.unfinished().exclude(sent_at=None)
    if not (found := awaiting.first()):
        return  # an answer that has come before, or to something that is no longer pending
    outcomes.lock_study(found)
    if not (delivery := awaiting.select_for_update(of=["self"]).first()):
        return
    if missing := {Reference(*each) for each in delivery.references}.difference(verdicts.held):
        codes = ", ".join(f"0x{code:04X}" for code in sorted(set(verdicts.failed.values())))
        cause = f"it does not commit to {len(missing)} of {len(delivery.references)} objects"
        outcomes.refused(delivery, f"{cause} ({codes or 'no reason given'})", sent_at=None)
    else:
        outcomes.finish(delivery, is_committed=True)
