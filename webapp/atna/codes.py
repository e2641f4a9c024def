"""What each kind of entry is called in DICOM (PS3.15 A.5.3, and CID 400 to 403 of PS3.16)."""

from typing import NamedTuple

from webapp.audit.actions import Action

OUR_SCHEME = "99CLEARLUMEN"


class Code(NamedTuple):
    value: str
    meaning: str
    scheme: str = "DCM"


LOG_USED = Code("110101", "Audit Log Used")
ACCESSED = Code("110103", "DICOM Instances Accessed")
TRANSFERRED = Code("110104", "DICOM Instances Transferred")
EXPORT = Code("110106", "Export")
IMPORT = Code("110107", "Import")
QUERY = Code("110112", "Query")
ALERT = Code("110113", "Security Alert")
AUTHENTICATION = Code("110114", "User Authentication")
OTHER = Code("activity", "Clearlumen Activity", OUR_SCHEME)

LOGIN = Code("110122", "Login")
LOGOUT = Code("110123", "Logout")
NODE_AUTHENTICATION = Code("110126", "Node Authentication")
NETWORK = Code("110128", "Network Configuration")
SECURITY = Code("110129", "Security Configuration")
SOFTWARE = Code("110131", "Software Configuration")
RESTRICTED = Code("110132", "Use of Restricted Function")
USER_ATTRIBUTES = Code("110137", "User Security Attributes Changed")

DESTINATION = Code("110152", "Destination Role ID")
SOURCE = Code("110153", "Source Role ID")
STUDY_UID = Code("110180", "Study Instance UID")
PATIENT_NUMBER = Code("2", "Patient Number", "RFC-3881")
SEARCH_CRITERIA = Code("10", "Search Criteria", "RFC-3881")
ENTRY = Code("entry", "Audit Trail Entry", OUR_SCHEME)


class EventType(NamedTuple):
    event: Code
    deed: str  # Create, Read, Update, Delete or Execute
    type: Code | None = None
    roles: tuple[Code, Code] | None = None  # of the actor, and of Clearlumen


INWARDS, OUTWARDS = (SOURCE, DESTINATION), (DESTINATION, SOURCE)
_ACTIONS = {
    EventType(TRANSFERRED, "C", roles=INWARDS): [Action.RECEIVED],
    EventType(TRANSFERRED, "R", roles=INWARDS): [Action.RECEIVED_AGAIN],
    EventType(TRANSFERRED, "R", roles=OUTWARDS): [Action.DELIVERED],
    EventType(ACCESSED, "C"): [Action.ANALYSED, Action.SIGNED],
    EventType(ACCESSED, "R"): [Action.VIEWED, Action.PLAYED],
    EventType(ACCESSED, "U"): [
        Action.EDITED,
        Action.SUPERSEDED,
        Action.PATIENT_CORRECTED,
        Action.RECALL_CHANGED,
        Action.WITHDRAWN,
    ],
    EventType(ACCESSED, "D"): [Action.VIDEO_REMOVED],
    EventType(QUERY, "E", roles=INWARDS): [Action.SEARCHED, Action.LISTED, Action.PULL_STARTED],
    EventType(EXPORT, "R", roles=OUTWARDS): [Action.DOWNLOADED, Action.EXPORTED, Action.BACKED_UP],
    EventType(IMPORT, "C", roles=INWARDS): [Action.IMPORTED, Action.RESTORED],
    EventType(LOG_USED, "R"): [Action.AUDIT_VIEWED, Action.AUDIT_EXPORTED, Action.TRAIL_VERIFIED],
    EventType(AUTHENTICATION, "E", LOGIN): [
        Action.SIGNED_IN,
        Action.SIGN_IN_FAILED,
        Action.LOCKED_OUT,
    ],
    EventType(AUTHENTICATION, "E", LOGOUT): [Action.SIGNED_OUT],
    EventType(ALERT, "E", NODE_AUTHENTICATION): [Action.REFUSED],
    EventType(ALERT, "E", RESTRICTED): [Action.DENIED],
    EventType(ALERT, "E", NETWORK): [Action.PEER_SAVED, Action.PEER_REMOVED],
    EventType(ALERT, "E", SECURITY): [Action.TOKEN_CHANGED],
    EventType(ALERT, "E", SOFTWARE): [Action.SETTING_CHANGED, Action.BUNDLE_CHANGED],
    EventType(ALERT, "E", USER_ATTRIBUTES): [
        Action.USER_ADDED,
        Action.USER_CHANGED,
        Action.PASSWORD_SET,
    ],
    EventType(ALERT, "E"): [Action.TRAIL_CUT, Action.FAULTS_ACKNOWLEDGED],
}
KINDS: dict[str, EventType] = {each: kind for kind, actions in _ACTIONS.items() for each in actions}

MINOR = [Action.SIGN_IN_FAILED, Action.REFUSED, Action.DENIED, Action.DELAYED, Action.INTERRUPTED]
OUTCOMES: dict[str, int] = {
    **dict.fromkeys(MINOR, 4),
    **dict.fromkeys([Action.FAILED, Action.TRAIL_CUT], 8),
    Action.LOCKED_OUT: 12,
}
