"""Step 4: send results and signed reports to the archives and the hospital record.

Whatever changes a delivery's outcome first locks its study, whose state follows from them.
"""

from webapp.studies.delivery.dicom import receive_commitment
from webapp.studies.delivery.outcomes import RETRIES, Outcome, retry_waiting
from webapp.studies.delivery.routing import (
    PARTIAL,
    archives_for,
    cancel_delivery,
    holders,
    last_report_sent,
    queue_deliveries,
    recipients_for,
    retry_deliveries,
    send_results,
    signature_stands,
    supersede,
    supersede_result,
    withdraw_from_archives,
)
from webapp.studies.delivery.sending import Transport, deliver
from webapp.studies.lifecycle import update_state

__all__ = [
    "PARTIAL",
    "RETRIES",
    "Outcome",
    "Transport",
    "archives_for",
    "cancel_delivery",
    "deliver",
    "holders",
    "last_report_sent",
    "queue_deliveries",
    "receive_commitment",
    "recipients_for",
    "retry_deliveries",
    "retry_waiting",
    "send_results",
    "signature_stands",
    "supersede",
    "supersede_result",
    "update_state",
    "withdraw_from_archives",
]
