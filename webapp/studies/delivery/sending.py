"""One attempt to deliver, and the peer's word that it will keep what it was sent."""

import logging
import time
from datetime import timedelta
from functools import partial

from django.db import connection, transaction
from django.utils import timezone
from pydicom.uid import generate_uid

from dicom_node.errors import DicomError, RetriableDicomError, UnreachableError
from dicom_node.services import commitment
from dicom_node.services.commitment import Reference, Verdicts
from webapp.audit.trail import SYSTEM
from webapp.common.outages import outage
from webapp.peers.contact import dicom_address, our_title, send
from webapp.studies.delivery import outcomes
from webapp.studies.delivery.payload import parcel_of
from webapp.studies.delivery.routing import cancel_delivery
from webapp.studies.models import Delivery

logger = logging.getLogger(__name__)

ASK_AGAIN_AFTER = timedelta(minutes=30)
COMMITMENT_PATIENCE = timedelta(days=3)  # an archive may commit only once it has written a tape


def deliver(delivery: Delivery) -> None:
    """Send a claimed delivery. Sending twice is harmless: the objects keep their UIDs."""
    peer, is_automatic = delivery.peer, not (delivery.report_id or delivery.withdrawal_id)
    if not peer.active:
        outcomes.RETRIES.retry(delivery, "the peer has been removed", limit=0)
    elif not (peer.takes_unsigned if is_automatic else peer.takes_signed):
        cancel_delivery(delivery, actor=SYSTEM)  # its settings have changed since
        outcomes.release(delivery)
    else:
        _attempt(delivery)


def _attempt(delivery: Delivery) -> None:
    try:
        if delivery.sent_at is None:
            _send(delivery)
        needs_commitment = delivery.peer.commitment and delivery.references
        if needs_commitment:
            _ask_for_commitment(delivery)
    except UnreachableError as error:
        outcomes.peer_is_away(delivery, str(error))
    except RetriableDicomError as error:
        outcomes.RETRIES.retry(delivery, str(error))
    except DicomError as error:
        outcomes.refused(delivery, str(error))
    except Exception as error:
        if cause := outage(error):
            outcomes.RETRIES.retry(delivery, cause)
        else:
            logger.exception("Unexpected error in %s", delivery)
            outcomes.refused(delivery, f"unexpected {type(error).__name__}")
    else:
        (_await_commitment if needs_commitment else outcomes.finish)(delivery)
        outcomes.peer_is_back(delivery.peer)


def _send(delivery: Delivery) -> None:
    with parcel_of(delivery) as parcel:
        send(delivery.peer, list(parcel))
    sent = {
        "sent_at": timezone.now(),
        "was_sent": True,
        "references": list(parcel.values()),
        "transaction_root": generate_uid(prefix=None),
    }
    Delivery.objects.filter(pk=delivery.pk).update(**sent)  # before the answer can come
    vars(delivery).update(sent)


def _ask_for_commitment(delivery: Delivery) -> None:
    """Each request needs a UID of its own. They share a root, so a slow answer still counts."""
    commitment.ask(
        dicom_address(delivery.peer),
        f"{delivery.transaction_root}.{time.time_ns() // 10**6}",
        [Reference(*each) for each in delivery.references],
        calling_ae_title=our_title(),
        on_report=partial(hear_commitment, delivery.peer.ae_title),
    )


def _await_commitment(delivery: Delivery) -> None:
    if delivery.sent_at and timezone.now() - delivery.sent_at > COMMITMENT_PATIENCE:
        cause = f"it has not answered Storage Commitment in {COMMITMENT_PATIENCE.days} days"
        outcomes.RETRIES.retry(delivery, cause, limit=0)
    else:
        waiting = f"Sent to {delivery.peer}, which has yet to commit to keeping it."
        outcomes.release(delivery, ASK_AGAIN_AFTER, error=waiting, peer_was_away=False)


def hear_commitment(ae_title: str, transaction_uid: str, verdicts: Verdicts) -> None:
    """Each report comes in a thread of its own, whose connection nothing else would close."""
    try:
        _settle(ae_title, transaction_uid.rpartition(".")[0], verdicts)
    finally:
        connection.close()


@transaction.atomic
def _settle(ae_title: str, transaction_root: str, verdicts: Verdicts) -> None:
    """It may come while the worker that asked still has its claim, which this then ends."""
    asked = Delivery.objects.filter(peer__ae_title=ae_title, transaction_root=transaction_root)
    awaiting = asked.unfinished().exclude(sent_at=None)
    if not (found := awaiting.first()):
        return  # an answer that has come before, or to something that is no longer owed
    outcomes.lock_study(found)
    if not (delivery := awaiting.select_for_update(of=["self"]).first()):
        return
    if missing := {Reference(*each) for each in delivery.references}.difference(verdicts.held):
        codes = ", ".join(f"0x{code:04X}" for code in sorted(set(verdicts.failed.values())))
        cause = f"it does not commit to {len(missing)} of {len(delivery.references)} objects"
        outcomes.refused(delivery, f"{cause} ({codes or 'no reason given'})", sent_at=None)
    else:
        outcomes.finish(delivery, is_committed=True)
