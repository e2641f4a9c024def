"""Tell a study which of its uploaded videos it has, and which are lost."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from clearlumen.recordings import SENT_RECORDING_KINDS
from dicom_node.errors import DicomError
from dicom_node.objects.header import parse_header
from webapp.audit.trail import SYSTEM
from webapp.storage import open_object
from webapp.studies import misfiled
from webapp.studies.gaps import state_gaps
from webapp.studies.intake.senders import delay_analysis
from webapp.studies.models import Instance, KnownGap, Origin, State, Study
from webapp.studies.outcomes import reassess
from webapp.uploads.batches import videos_of
from webapp.uploads.models import Batch, BatchVideo, Upload

PATIENCE = timedelta(seconds=30)  # for the next part of a batch, before it is scored with gaps
CHANGED = "What its upload lacks has changed."


def patience_ends() -> datetime:
    return timezone.now() + PATIENCE


def note_progress(upload: Upload) -> None:
    if upload.video and (study_id := upload.video.batch.study_id):
        delay_analysis([study_id], patience_ends())


@transaction.atomic
def note_filed(video: BatchVideo, instance: Instance, digest: str) -> None:
    batch = Batch.objects.select_for_update().get(pk=video.batch_id)
    batch.study = study = Study.objects.select_for_update().get(pk=instance.study_id)
    batch.save()
    video.refresh_from_db()
    is_mended = False
    if (earlier := video.instance) and earlier.damaged and earlier != instance:
        is_mended = bool(Instance.objects.filter(pk=earlier.pk).update(replaced=True))
    video.instance, video.digest, video.failure = instance, digest, ""
    video.save()
    _update_study(batch, has_changed=is_mended)
    _withdraw_replaced(batch, study)


def note_failure(upload: Upload, cause: str) -> None:
    if upload.video:
        note_lost(upload.video, cause)
    else:
        _note_lost_dicom(upload)


@transaction.atomic
def note_lost(video: BatchVideo, cause: str) -> None:
    batch = Batch.objects.select_for_update().get(pk=video.batch_id)
    batch.videos.filter(pk=video.pk).update(failure=cause)
    _update_study(batch)


def _note_lost_dicom(upload: Upload) -> None:
    """Its first part may tell which study now lacks a recording."""
    if not (part := upload.parts.first()):
        return
    with suppress(DicomError, FileNotFoundError), open_object(part.file.name) as file:
        header = parse_header(file)
        if header.kind in SENT_RECORDING_KINDS:
            _state_lost_recording(header.study_uid, header.instance_uid, header.instance_number)


@transaction.atomic
def _state_lost_recording(study_uid: str, instance_uid: str, number: int | None) -> None:
    study = Study.objects.select_for_update().filter(uid=study_uid, quarantine_number=0).first()
    if study and study.instances.filter(uid=instance_uid).exists():
        return
    which = {"study_uid": study_uid, "origin": Origin.UPLOADED, "instance_uid": instance_uid}
    cause = "The upload of a recording began, but it was not taken."
    gap = KnownGap(**which, number=number if 0 < (number or 0) < 2**31 else None, cause=cause)
    if state_gaps(KnownGap.objects.filter(**which), [gap]) and study:
        reassess(study, CHANGED)


def _update_study(batch: Batch, has_changed: bool = False) -> None:
    if batch.study_id is None:
        return
    study, videos = Study.objects.select_for_update().get(pk=batch.study_id), videos_of(batch)
    which = {"study_uid": study.uid, "origin": Origin.UPLOADED, "instance_uid": ""}
    gaps = [
        KnownGap(**which, number=each.number, cause=_cause(each))
        for each in videos
        if each.instance is None
    ]
    has_changed |= state_gaps(KnownGap.objects.filter(**which), gaps)
    if has_changed or study.state == State.RECEIVED:
        is_awaited = any(each.is_awaited for each in videos)
        reassess(study, CHANGED, patience_ends() if is_awaited else None)


def _cause(video: BatchVideo) -> str:
    """Not by its file's name, which may be the patient's."""
    what = f"was not taken. {video.failure}" if video.failure else "has not come."
    return f"Video {video.number} of the upload {what}"


def _withdraw_replaced(batch: Batch, study: Study) -> None:
    """A study that the mended videos could not join must not stand beside theirs."""
    videos = videos_of(batch)
    if study.is_withdrawn or any(each.is_lacking for each in videos):
        return
    others = Batch.objects.filter(study__patient_id=study.patient_id).exclude(study=study)
    for earlier in others.filter(pk__lt=batch.pk).order_by("pk"):
        other = Study.objects.select_for_update().get(batches=earlier)
        is_same_day = other.study_date == study.study_date
        if not other.is_withdrawn and _replaces(videos, videos_of(earlier), is_same_day):
            reason = f"Replaced by study {study.pk}, a fuller upload of the same videos."
            misfiled.withdraw(other.pk, reason, actor=SYSTEM)


def _replaces(new: list[BatchVideo], old: list[BatchVideo], is_same_day: bool) -> bool:
    digests, names = {each.digest for each in new}, {each.name for each in new}
    shared = [each for each in old if each.digest in digests]
    rest = [each for each in old if each not in shared]
    if len(new) < len(old):
        return False
    if not rest:
        return is_same_day and len(new) > len(old)
    if shared:  # the damage of a video that is not yet analysed is not known
        return all(each.is_lacking or each.name in names for each in rest)
    return is_same_day and all(each.is_lacking and each.name in names for each in rest)
