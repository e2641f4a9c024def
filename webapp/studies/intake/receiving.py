"""Step 1: keep a received object, and queue the work that follows from it."""

import filecmp
import logging
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from django.db import transaction
from django.db.models import Q
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from clearlumen.identity import PATIENT_FIELDS, same_pixels
from clearlumen.recordings import RECORDING_KINDS
from dicom_node.objects.header import Header, ObjectKind, parse_header
from dicom_node.objects.image_series import may_be_capsule_frame
from ml.findings import Indication
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record, record_unless_repeated
from webapp.peers.models import Peer
from webapp.storage import StagedFiles, local_copies, open_object
from webapp.studies import lifecycle
from webapp.studies.delivery import queue_deliveries, supersede_result
from webapp.studies.intake.image_arrival import BOOKED_AHEAD, images_may_count, quiet_spell
from webapp.studies.intake.image_runs import begin_run, current_run
from webapp.studies.intake.returning import has_pixels_of, put_back, reopen_if_whole
from webapp.studies.intake.senders import quiet_period
from webapp.studies.models import Instance, Origin, State, Study
from webapp.studies.models.spelling import endoscopist_named
from webapp.studies.outcomes import reassess
from webapp.studies.quarantine import conflict, is_filed_under, succeed_withdrawn

logger = logging.getLogger(__name__)

HEADER_FIELDS = [
    *PATIENT_FIELDS,
    "accession_number",
    "study_date",
    "description",
    "physician",
    "device",
]
LATE = "A late recording arrived."
MANY_IMAGES = "Single images. They are listed here at most once a minute."


@dataclass(frozen=True)
class Sender:
    name: str  # an AE title or a user name
    address: str
    origin: Origin
    peer: Peer | None = None
    analyse_at: datetime | None = None  # if it knows that more is to come


def receive(path: Path, header: Header, sender: Sender, *, is_synced: bool = False) -> Study | None:
    """Take a temporary file. When this returns, the file and its row are durable."""
    if header.is_ours and header.kind not in RECORDING_KINDS:
        return None  # we hold the original, and analysing it would start a loop
    run = current_run(_likeness(header, sender)) if may_be_capsule_frame(header) else None
    with StagedFiles("received", run.lease if run else None) as staged:
        size = path.stat().st_size
        name = staged.add(path, ".dcm", is_synced=is_synced)
        if run and run.add(header, name, size):
            staged.confirm()
            return run.study
        instance = Instance(uid=header.instance_uid, kind=header.kind, file=name, size=size)
        # Comparing videos is slow, so it is done before the lock; under it only for a new rival.
        verdicts = {each.pk: _is_copy(each, name) for each in _same_uid(header)}
        with transaction.atomic(durable=True):
            new = _new_study(header, sender)
            Study.objects.get_or_create(uid=header.study_uid, quarantine_number=0, defaults=new)
            Study.objects.select_for_update().get(uid=header.study_uid, quarantine_number=0)
            for earlier in _same_uid(header):
                known = earlier.pk in verdicts
                if verdicts[earlier.pk] if known else _is_copy(earlier, name):
                    if earlier.file:
                        _note_copy(earlier.study, header, sender)
                        return earlier.study
                    _take_back(earlier, instance, header, sender)
                    break
            else:
                _file(instance, header, sender)
        staged.confirm()
    return instance.study


def _likeness(header: Header, sender: Sender) -> object:
    """All that an image and its sender can change in a study."""
    return sender, header.study_uid, header.indication, _details(header)


def _same_uid(header: Header) -> list[Instance]:
    instances = Instance.objects.select_related("study").filter(
        study__uid=header.study_uid, uid=header.instance_uid, replaced=False
    )
    found = [instance for instance in instances if is_filed_under(instance.study, header)]
    # A mended copy that came before the damage was known is held apart. Sent again, it counts.
    return [each for each in found if _is_unreadable(each)] or found


def _is_copy(earlier: Instance, name: str) -> bool:
    if not earlier.file:
        with local_copies([name]) as [path]:
            return has_pixels_of(earlier, path)
    with local_copies([earlier.file.name, name]) as (first, second):
        if _is_unreadable(earlier):
            return filecmp.cmp(first, second, shallow=False)  # here a mended header counts
        return same_pixels(first, second)


def _is_unreadable(instance: Instance) -> bool:
    study = instance.study
    has_failed = study.state == State.FAILED and study.result_id is None
    return not study.quarantine_number and (instance.damaged or has_failed)


def _note_copy(study: Study, header: Header, sender: Sender) -> None:
    detail = "A copy of an object that is already here."
    _record(Action.RECEIVED_AGAIN, study, header, sender, detail)
    if _is_scored(study, header):
        _return_results_to_sender(study, sender)


def _take_back(removed: Instance, copy: Instance, header: Header, sender: Sender) -> None:
    study = copy.study = Study.objects.select_for_update().get(pk=removed.study_id)
    put_back(removed, copy)
    _record(Action.RECEIVED, study, header, sender, "Video that retention had removed.")
    if reopen_if_whole(study):
        _start_again(study, header, sender)
    study.save()
    _return_results_to_sender(study, sender)


def _is_scored(study: Study, header: Header) -> bool:
    """Whether the object is a recording, or may be part of one."""
    return header.kind in RECORDING_KINDS or (
        may_be_capsule_frame(header) and images_may_count(study)
    )


def _file(instance: Instance, header: Header, sender: Sender) -> None:
    study = _choose_study(header, sender)
    instance.study = study
    is_mended = Q(uid=instance.uid) | Q(pk__in=_damaged_exports(study, header))
    if study.instances.filter(is_mended, replaced=False).update(replaced=True):
        note = "It replaces the copy that failed, which is kept."
    else:
        note = ""
    instance.save()
    kind, size = instance.kind.capitalize(), filesizeformat(instance.size)
    _record(Action.RECEIVED, study, header, sender, f"{kind} object, {size}. {note}".strip())
    level = logging.DEBUG if may_be_capsule_frame(header) else logging.INFO
    logger.log(level, "Received %s of %s from %s", instance, study, sender.name)

    for field, value in _details(header).items():
        if not (study.former_patients and field in PATIENT_FIELDS):  # what was cleared stays so
            setattr(study, field, getattr(study, field) or value)
    study.performed_on = study.study_date or study.performed_on
    study.endoscopist = study.endoscopist or endoscopist_named(study.physician)
    if study.indication == Indication.UNKNOWN and not study.signed_at:
        study.indication = header.indication.value
    is_first = not study.instances.exclude(pk=instance.pk).exists()
    is_scored = _is_scored(study, header)
    may_explain_a_gap = header.kind is ObjectKind.STILL and study.gaps
    if study.quarantine_number and is_first:
        record(Action.HELD, SYSTEM, study, detail=study.reason)
    elif reopen_if_whole(study) or is_scored or is_first or may_explain_a_gap:
        _start_again(study, header, sender)
    study.save()
    if is_scored:
        _return_results_to_sender(study, sender)
        if may_be_capsule_frame(header):
            transaction.on_commit(partial(begin_run, study, _likeness(header, sender)))


def _damaged_exports(study: Study, header: Header) -> list[int]:
    """A recording that is exported once more may get a new UID, but keeps its place and time."""

    def place(each: Header) -> tuple[object, ...]:
        return each.series_uid, each.instance_number, each.acquired_at, each.frame_count

    if header.kind not in RECORDING_KINDS or None in place(header):
        return []
    found = []
    for instance in study.instances.filter(damaged=True, replaced=False).exclude(file=""):
        with open_object(instance.file.name) as file:
            if place(parse_header(file)) == place(header):
                found.append(instance.pk)
    return found


def _start_again(study: Study, header: Header, sender: Sender) -> None:
    if study.is_withdrawn:
        return
    if study.quarantine_number:
        supersede_result(study, LATE)
        lifecycle.hold_apart(study, conflict(header))
        return
    now = timezone.now()
    if may_be_capsule_frame(header):
        reassess(study, LATE, now + quiet_spell(study) + BOOKED_AHEAD)
    elif sender.origin == Origin.PUSHED:
        # Most studies have one recording, so the first is analysed while we wait.
        recordings = study.instances.filter(kind__in=RECORDING_KINDS).count()
        settles_at = now + quiet_period(recordings)
        reassess(study, LATE, settles_at if recordings > 1 else None)
        study.settles_at = settles_at
    else:
        reassess(study, LATE, sender.analyse_at)


def _choose_study(header: Header, sender: Sender) -> Study:
    """The first of that UID which the object does not contradict, or else a new one."""
    same_uid = (
        Study.objects.select_for_update().filter(uid=header.study_uid).order_by("quarantine_number")
    )
    for study in same_uid:
        rival = study.instances.filter(uid=header.instance_uid, replaced=False).first()
        if is_filed_under(study, header) and (rival is None or _is_unreadable(rival)):
            return study
    new = _new_study(header, sender)
    study = Study.objects.create(uid=header.study_uid, quarantine_number=len(same_uid), **new)
    lifecycle.hold_apart(study, conflict(header))
    if not is_filed_under(same_uid[0], header):
        succeed_withdrawn(study)
    return study


def _return_results_to_sender(study: Study, sender: Sender) -> None:
    # An archive would file a held study's result under the patient or video that it contradicts.
    if sender.peer and not study.quarantine_number:
        if sender.origin == Origin.PUSHED != study.origin:  # now someone waits for its result
            study.origin, study.backlog = Origin.PUSHED, False
            study.save(update_fields=["origin", "backlog"])
        study.recipients.add(sender.peer)
        queue_deliveries(study)


def _new_study(header: Header, sender: Sender) -> dict[str, object]:
    return _details(header) | {"origin": sender.origin, "backlog": sender.origin == Origin.PULLED}


def _details(header: Header) -> dict[str, object]:
    return {field: getattr(header, field) for field in HEADER_FIELDS}


def _record(action: Action, study: Study, header: Header, sender: Sender, detail: str) -> None:
    if may_be_capsule_frame(header):  # they come by the thousand
        record_unless_repeated(
            action, sender.name, study, address=sender.address, detail=MANY_IMAGES
        )
    else:
        record(action, sender.name, study, address=sender.address, detail=detail)
