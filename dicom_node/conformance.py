"""The tables of the conformance statement. `python -m dicom_node.conformance PAGE` renews them."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydicom import uid
from pynetdicom.pdu_primitives import A_ASSOCIATE
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from dicom_node import identity, syntaxes
from dicom_node.net import listener, settings, spool, status, tls
from dicom_node.net.spooling_dimse import LARGEST_MESSAGE
from dicom_node.services import query, scp
from dicom_node.services.commitment import PUSH_MODEL
from dicom_node.services.contents import OBJECT_KEYS, SERIES_KEYS
from dicom_node.services.search import STUDY_KEYS
from dicom_node.web import archive, client, stow

CREATED = {
    uid.ComprehensiveSRStorage: "the result, unverified or signed",
    uid.EncapsulatedPDFStorage: "a signed report",
    uid.SecondaryCaptureImageStorage: "summary and key images",
    uid.SegmentationStorage: "what hides the mucosa in the key frames",
}
_GROUPS = {
    "video": syntaxes.VIDEO_SYNTAXES,
    "frames": syntaxes.FRAME_SYNTAXES,
    "uncompressed": syntaxes.UNCOMPRESSED_SYNTAXES,
}
_SERVICES = [
    (Verification, "yes", "yes"),
    (PUSH_MODEL, "per peer", "yes"),
    *((each, "yes", "no") for each in (query.FIND, query.MOVE, query.GET)),
]
_STORE_STATUSES = {
    status.SUCCESS: "The object is synced to disk or held by the object storage, and recorded.",
    status.OUT_OF_RESOURCES: "The disk is low, or the storage or database is away. Send it later.",
    status.DATA_SET_MISMATCH: "Its SOP UIDs, or over STOW-RS its study, differ from the request's.",
    status.CANNOT_UNDERSTAND: "Its header is unreadable, a UID is not valid, or it is too large.",
    status.CLASS_NOT_SUPPORTED: "STOW-RS only: its SOP class is not accepted.",
    status.SYNTAX_NOT_SUPPORTED: "STOW-RS only: its transfer syntax is not accepted.",
    status.NOT_AUTHORISED: "The peer was removed after it had called.",
    status.PROCESSING_FAILURE: "An unexpected failure.",
}
_COMMITMENT_FAILURES = {
    status.NO_SUCH_INSTANCE: "It never came, is no longer here, or is not whole.",
    status.CLASS_CONFLICT: "It is here under another SOP class.",
    status.RESOURCE_LIMITATION: "It is here, but retention will remove it: keep your copy.",
}
_REJECTIONS = {
    scp.CALLER_NOT_RECOGNISED: "No peer has that AE title, address and, if it needs TLS, name.",
    scp.CALLED_NOT_RECOGNISED: "The called AE title is not ours.",
    scp.LIMIT_EXCEEDED: "Too many associations are open.",
    scp.TRY_LATER: "The database is away.",
}
_LIMITS = {
    "Associations, or STOW-RS requests, at once on one port": listener.MAX_TRANSFERS,
    "Connections at once on one port; more are closed at once": listener.MAX_CONNECTIONS,
    "Of those, from one address": listener.MAX_CONNECTIONS_PER_ADDRESS,
    "Silence from a caller that has not said who it is": f"{listener.HANDSHAKE_S} s",
    "Silence in an association or request": f"{settings.SILENCE_S} s",
    "Connecting to a peer's DICOM port": f"{settings.CONNECT_S} s",
    "Waiting for each answer or object of a retrieval": f"{query.RETRIEVAL_SILENCE_S // 60} min",
    "Maximum PDU offered": f"{settings.PDU_SIZE >> 20} MiB",
    "PDU at which the connection is dropped": f"over {settings.LARGEST_PDU >> 20} MiB",
    "One object": f"{spool.LARGEST_OBJECT >> 30} GiB",
    "Any other DIMSE message": f"{LARGEST_MESSAGE >> 20} MiB",
    "Objects in one STOW-RS request": f"{stow.MAX_PARTS:,}",
    "Matches asked for in one QIDO-RS page": f"{archive.PAGE_SIZE:,}",
    "One JSON answer": f"{client.LARGEST_ANSWER >> 20} MiB",
    "Disk kept free, by default": (
        f"the smaller of {spool.RESERVE_BYTES >> 30} GiB and {spool.RESERVE_SHARE:.0%}"
    ),
    "Oldest TLS version": tls.OLDEST_VERSION.name.replace("v", " ").replace("_", "."),
}


def tables() -> dict[str, str]:
    accepted = syntaxes.ACCEPTED
    every_syntax = dict.fromkeys(each for group in accepted.values() for each in group)
    keys = {"STUDY": STUDY_KEYS, "SERIES": SERIES_KEYS, "IMAGE": OBJECT_KEYS}
    return {
        "identity": _table(
            ["Implementation Class UID", "Implementation Version Name"],
            [(_code(identity.IMPLEMENTATION_CLASS_UID), "`CLEARLUMEN_` and the version")],
        ),
        "services": _table(
            ["SOP class", "UID", "User (SCU)", "Provider (SCP)"],
            ((each.name, _code(each), *roles) for each, *roles in _SERVICES),
        ),
        "accepted": _table(
            ["SOP class", "UID", "Transfer syntaxes"],
            ((each.name, _code(each), _groups(accepted[each])) for each in accepted),
        ),
        "syntaxes": _table(
            ["Transfer syntax", "UID", "Groups"],
            ((each.name, _code(each), _groups_with(each)) for each in every_syntax),
        ),
        "created": _table(
            ["SOP class", "UID", "Holds"],
            ((each.name, _code(each), purpose) for each, purpose in CREATED.items()),
        ),
        "statuses": _statuses(_STORE_STATUSES),
        "commitment-failures": _statuses(_COMMITMENT_FAILURES),
        "rejections": _table(
            ["Result", "Reason", "When"],
            ((*_rejection(*codes), when) for codes, when in _REJECTIONS.items()),
        ),
        "keys": _table(
            ["Level", "Keys beside the UIDs"],
            ((level, ", ".join(names)) for level, names in keys.items()),
        ),
        "limits": _table(["Limit", "Value"], _LIMITS.items()),
    }


def renewed(page: str) -> str:
    """Each table follows a comment that names it."""
    for name, table in tables().items():
        marker = f"<!-- generated: {name} -->\n"
        before, after = page.split(marker)
        page = before + marker + table + re.sub(r"\A(\|.*\n)*", "", after)
    return page


def _table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _code(text: str) -> str:
    return f"`{text}`"


def _groups(accepted: Sequence[uid.UID]) -> str:
    """Fails if they are not whole groups, since the table would then be untrue."""
    names, rest = [], set(accepted)
    for name, group in _GROUPS.items():
        if rest.issuperset(group):
            names.append(name)
            rest.difference_update(group)
    if rest:
        raise ValueError(f"No group holds {rest}.")
    return ", ".join(names)


def _groups_with(syntax: uid.UID) -> str:
    return ", ".join(name for name, group in _GROUPS.items() if syntax in group)


def _statuses(meanings: dict[int, str]) -> str:
    rows = ((_code(f"{code:04X}"), meaning) for code, meaning in meanings.items())
    return _table(["Status", "Meaning"], rows)


def _rejection(result: int, source: int, reason: int) -> tuple[str, str]:
    answer = A_ASSOCIATE()
    answer.result, answer.result_source, answer.diagnostic = result, source, reason
    return answer.result_str, answer.reason_str


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(renewed(path.read_text()))
