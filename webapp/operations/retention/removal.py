"""Rows change first, in one transaction that lists the files to erase. So a kill loses nothing."""

import logging

from django.db import transaction
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from clearlumen.identity import pixel_digest
from clearlumen.recordings import JOINED
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.common.outages import outage
from webapp.labelling.models import Clip, ExportPart
from webapp.labelling.retention import remove_with_video
from webapp.operations.models import Policy
from webapp.operations.retention.rules import GRACE_PERIOD, due, video_of
from webapp.playback.preparation import remove_playback
from webapp.storage import local_copies
from webapp.storage.backend import backend
from webapp.storage.erasure import Erasure, erase_files
from webapp.studies.models import Instance, RemovedObject, Study

logger = logging.getLogger(__name__)

BATCH = 500


def remove_what_is_due() -> None:
    erase_files()
    for pk in list(due(_policy_in_force()).order_by("pk").values_list("pk", flat=True)):
        remove_video(pk)
        erase_files()


def remove_video(pk: int) -> None:
    if not (study := due(_policy_in_force()).filter(pk=pk).first()):
        return
    video = list(video_of([study]))
    if obstacle := backend.obstacle_to_purging(sorted(_files_of(study))):
        logger.warning("The video of %s stays for now, since %s", study, obstacle)
        return
    # Reading the video is slow, so it is done before the lock.
    removed = [
        RemovedObject(instance=each, study=study, pixel_digest=_digest(each))
        for each in video
        if not each.replaced and each.kind != JOINED
    ]
    with transaction.atomic(durable=True):
        study = Study.objects.select_for_update().get(pk=pk)
        policy = _policy_in_force()
        if not due(policy).filter(pk=pk).exists():
            return
        names = _files_of(study)
        study.video_removed_at = timezone.now()
        study.save(update_fields=["video_removed_at"])
        video_of([study]).update(file="", outputs_file="")
        remove_with_video(study)
        RemovedObject.objects.bulk_create(removed, BATCH)
        erasures = [Erasure(name=name) for name in names - _labelling_files(study)]
        Erasure.objects.bulk_create(erasures, BATCH)
        size = filesizeformat(sum(each.size for each in video))
        record(Action.VIDEO_REMOVED, SYSTEM, study, detail=f"{size}, after {policy.days} days.")
    remove_playback(study)  # after a kill, playback's periodic task does this
    logger.info("Removed the video of %s", study)


def _policy_in_force() -> Policy:
    policy = Policy.current()
    return policy if timezone.now() - policy.changed_at >= GRACE_PERIOD else Policy()


def _digest(instance: Instance) -> str:
    try:
        with local_copies([instance.file.name]) as [path]:
            return pixel_digest(path)
    except Exception as error:  # one lost or damaged file must not stop all retention
        if outage(error):
            raise
        logger.warning("Cannot read %s before removing it: %s", instance, type(error).__name__)
        return ""


def _files_of(study: Study) -> set[str]:
    pairs = video_of([study]).values_list("file", "outputs_file")
    return {name for pair in pairs for name in pair if name} | _labelling_files(study)


def _labelling_files(study: Study) -> set[str]:
    kinds = (
        study.stills.all(),
        Clip.objects.filter(result__study=study),
        ExportPart.objects.filter(study=study),
    )
    return {name for rows in kinds for name in rows.values_list("file", flat=True) if name}
