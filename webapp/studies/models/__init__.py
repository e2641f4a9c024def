from webapp.studies.models.delivery import Delivery, Withdrawal
from webapp.studies.models.gap import KnownGap
from webapp.studies.models.removed import RemovedObject
from webapp.studies.models.report import Report
from webapp.studies.models.result import KeyPicture, Result
from webapp.studies.models.spelling import Spelling
from webapp.studies.models.study import Instance, Origin, State, Study, Urgency

__all__ = [
    "Delivery",
    "Instance",
    "KeyPicture",
    "KnownGap",
    "Origin",
    "RemovedObject",
    "Report",
    "Result",
    "Spelling",
    "State",
    "Study",
    "Urgency",
    "Withdrawal",
]
