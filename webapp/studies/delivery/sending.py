"""One attempt to deliver, by whichever transport the recipient needs."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.utils.module_loading import import_string

from dicom_node.errors import DicomError, RetriableDicomError, UnreachableError
from webapp.audit.trail import SYSTEM
from webapp.common.outages import outage
from webapp.peers.errors import RejectedError
from webapp.studies.delivery import dicom, outcomes
from webapp.studies.delivery.routing import cancel_delivery
from webapp.studies.models import Delivery

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Transport:
    is_wanted: Callable[[Delivery], bool]  # the recipient's settings may have changed since
    send: Callable[[Delivery], None]  # doing it twice is harmless; it fails with a DicomError
    on_sent: Callable[[Delivery], None] = outcomes.finish


DICOM = Transport(dicom.is_wanted, dicom.send, dicom.on_sent)


def deliver(delivery: Delivery) -> None:
    """Send a claimed delivery."""
    transport = DICOM if delivery.peer_id else import_string(settings.DESTINATION_TRANSPORT)
    if not delivery.recipient.active:
        kind = "peer" if delivery.peer_id else "destination"
        outcomes.RETRIES.retry(delivery, f"the {kind} has been removed", limit=0)
    elif not transport.is_wanted(delivery):
        cancel_delivery(delivery, actor=SYSTEM)
        outcomes.release(delivery)
    else:
        _attempt(delivery, transport)


def _attempt(delivery: Delivery, transport: Transport) -> None:
    try:
        transport.send(delivery)
    except UnreachableError as error:
        outcomes.unreachable(delivery, str(error))
    except RetriableDicomError as error:
        outcomes.RETRIES.retry(delivery, str(error))
    except RejectedError as error:
        outcomes.refused(delivery, str(error), explanation=error.explanation)
    except DicomError as error:
        outcomes.refused(delivery, str(error))
    except Exception as error:
        if cause := outage(error):
            outcomes.RETRIES.retry(delivery, cause)
        else:
            logger.exception("Unexpected error in %s", delivery)
            outcomes.refused(delivery, f"unexpected {type(error).__name__}")
    else:
        transport.on_sent(delivery)
        outcomes.reachable_again(delivery.recipient)
