"""An entry as DICOM audit messages (PS3.15 A.5.1), each in a syslog frame (RFC 5424 and 5425)."""

import json
import re
import socket
from base64 import b64encode
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from django.conf import settings

from webapp.atna import codes
from webapp.atna.codes import Code, EventType
from webapp.audit.models import Event
from webapp.studies.models import Study

PRIORITY = 85  # security and authorisation, at the severity "notice"
# With these, a message stays below the 32,768 bytes that DICOM asks a collector to take.
PATIENTS_PER_MESSAGE = 5
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 500
LONGEST_VALUE = 2000
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def frames(event: Event) -> Iterator[bytes]:
    """A list that showed many patients takes several messages."""
    host = re.sub("[^!-~]", "", socket.gethostname()) or "-"
    header = f"<{PRIORITY}>1 {event.at.isoformat()} {host} clearlumen - IHE+RFC-3881 - "
    shown = event.shown()
    for start in range(0, len(shown) or 1, PATIENTS_PER_MESSAGE):
        message = _message(event)
        for study in Study.objects.filter(pk__in=shown[start : start + PATIENTS_PER_MESSAGE]):
            _patient(message, study)
        # Written in ASCII, with references for the rest, so that no collector changes a byte.
        line = header.encode() + tostring(message, "us-ascii")
        yield b"%d %b" % (len(line), line)


def _message(event: Event) -> Element:
    kind = codes.KINDS.get(event.action, EventType(codes.OTHER, "E"))
    if kind.event == codes.ACCESSED and not event.study_id:
        kind = EventType(codes.OTHER, kind.deed)
    message = Element("AuditMessage")
    _identify(message, event, kind)
    _participants(message, event, kind)
    source = _add(message, "AuditSourceIdentification", AuditSourceID=settings.ENVIRONMENT.ae_title)
    _add(source, "AuditSourceTypeCode", **{"csd-code": "4"})  # an application server
    _entry(message, event)
    if kind.event == codes.QUERY:
        query = _object(message, codes.SEARCH_CRITERIA, event.action, kind=2, role=24)
        _add(query, "ParticipantObjectQuery").text = _base64(event.detail)
    if event.study_id:
        study = _object(message, codes.STUDY_UID, event.study_uid, kind=2, role=3)
        _add(study, "ParticipantObjectName").text = f"Study {event.study_id}"
        _patient(message, event)
    return message


def _identify(message: Element, event: Event, kind: EventType) -> None:
    identification = _add(
        message,
        "EventIdentification",
        EventActionCode=kind.deed,
        EventDateTime=event.at.isoformat(),
        EventOutcomeIndicator=codes.OUTCOMES.get(event.action, 0),
    )
    _code(identification, "EventID", kind.event)
    ours = Code(event.action, event.get_action_display(), codes.OUR_SCHEME)
    for code in filter(None, [kind.type, ours]):
        _code(identification, "EventTypeCode", code)
    if event.detail:
        description = _text(event.detail[:LONGEST_DESCRIPTION])
        _add(identification, "EventOutcomeDescription").text = description


def _participants(message: Element, event: Event, kind: EventType) -> None:
    actor = _add(message, "ActiveParticipant", UserID=event.actor, UserIsRequestor="true")
    if event.address:
        actor.attrib |= {
            "NetworkAccessPointID": _text(event.address),
            "NetworkAccessPointTypeCode": "2",
        }
    title = settings.ENVIRONMENT.ae_title
    named = {"UserID": title, "AlternativeUserID": f"AETITLES={title}"}
    ourselves = _add(message, "ActiveParticipant", **named, UserIsRequestor="false")
    for participant, role in zip((actor, ourselves), kind.roles or (), strict=False):
        _code(participant, "RoleIDCode", role)


def _entry(message: Element, event: Event) -> None:
    """Its number and link make the collector a witness of the chain, and tell a repeat."""
    entry = _object(message, codes.ENTRY, f"{event.number}:{event.link}", kind=2, role=13)
    _add(entry, "ParticipantObjectName").text = "Security Audit Log"
    for name, values in (("old", event.old), ("new", event.new)):
        if values:
            _add(entry, "ParticipantObjectDetail", type=name, value=_base64(json.dumps(values)))


def _patient(message: Element, who: Event | Study) -> None:
    """The ID is in HL7's CX form where its issuer is known."""
    parts = (who.patient_id[:LONGEST_NAME] or "unknown", who.patient_id_issuer[:LONGEST_NAME])
    identifier = "^^^".join(filter(None, parts))
    patient = _object(message, codes.PATIENT_NUMBER, identifier, kind=1, role=1)
    _add(patient, "ParticipantObjectName").text = _text(who.patient_name[:LONGEST_NAME])


def _object(message: Element, id_type: Code, identifier: str, kind: int, role: int) -> Element:
    element = _add(
        message,
        "ParticipantObjectIdentification",
        ParticipantObjectID=identifier,
        ParticipantObjectTypeCode=kind,
        ParticipantObjectTypeCodeRole=role,
    )
    _code(element, "ParticipantObjectIDTypeCode", id_type)
    return element


def _code(parent: Element, tag: str, code: Code) -> None:
    value = {"csd-code": code.value}
    _add(parent, tag, **value, codeSystemName=code.scheme, originalText=code.meaning)


def _add(parent: Element, tag: str, **attributes: str | int) -> Element:
    return SubElement(parent, tag, {name: _text(str(each)) for name, each in attributes.items()})


def _text(text: str) -> str:
    """Control characters are spelt out: XML cannot hold most, and a newline would start a line."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _base64(text: str) -> str:
    return b64encode(text.encode()[:LONGEST_VALUE]).decode()
