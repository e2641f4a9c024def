"""Step 4: send results and signed reports to the archives.

Whatever changes a delivery's outcome first locks its study, whose state follows from them.
"""

from webapp.studies.delivery.outcomes import RETRIES, Outcome, hasten_deliveries
from webapp.studies.delivery.routing import (
    cancel_delivery,
    destinations,
    holders,
    last_report_sent,
    owe_deliveries,
    retry_deliveries,
    send_results,
    supersede_result,
    tell_archives,
)
from webapp.studies.delivery.sending import deliver, hear_commitment
from webapp.studies.lifecycle import update_state

__all__ = [
    "RETRIES",
    "Outcome",
    "cancel_delivery",
    "deliver",
    "destinations",
    "hasten_deliveries",
    "hear_commitment",
    "holders",
    "last_report_sent",
    "owe_deliveries",
    "retry_deliveries",
    "send_results",
    "supersede_result",
    "tell_archives",
    "update_state",
]
