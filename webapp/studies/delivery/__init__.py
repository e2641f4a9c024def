"""Step 4: send results and signed reports to the archives.

Whatever changes a delivery's outcome first locks its study, whose state follows from them.
"""

from webapp.studies.delivery.endings import (
    ATTEMPTS_WHILE_AWAY,
    Outcome,
    hand_back,
    hasten_deliveries,
    postpone,
    update_state,
)
from webapp.studies.delivery.owing import (
    cancel_delivery,
    destinations,
    last_report_sent,
    owe_deliveries,
    retry_deliveries,
    send_results,
    withdraw_result,
)
from webapp.studies.delivery.sending import deliver, hear_commitment

__all__ = [
    "ATTEMPTS_WHILE_AWAY",
    "Outcome",
    "cancel_delivery",
    "deliver",
    "destinations",
    "hand_back",
    "hasten_deliveries",
    "hear_commitment",
    "last_report_sent",
    "owe_deliveries",
    "postpone",
    "retry_deliveries",
    "send_results",
    "update_state",
    "withdraw_result",
]
