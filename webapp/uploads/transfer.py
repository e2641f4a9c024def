"""A file on its way in. Its parts lie in the object storage, which every process reaches."""

from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from dicom_node.net.spool import LARGEST_OBJECT, LowDiskError
from ml.errors import InputError
from webapp.jobs.celery import Queue, wake
from webapp.peers.variables import spool
from webapp.storage import StagedFiles
from webapp.uploads import gaps
from webapp.uploads.batches import DETAILS, details_of, place
from webapp.uploads.forms import VideoForm
from webapp.uploads.models import Batch, Stage, Upload, UploadPart

COPIES_WHILE_FILING = 3  # the parts, the joined file, and the DICOM object around it
ABANDONED_AFTER = timedelta(hours=6)
LISTED_FOR = timedelta(days=7)
TOO_LARGE = f"A file may hold at most {LARGEST_OBJECT >> 30} GiB."


def check_size(size: int) -> None:
    """Raises LowDiskError too."""
    if size <= 0:
        raise InputError("The file is empty.")
    if size > LARGEST_OBJECT:
        raise InputError(TOO_LARGE)
    spool().check_room(COPIES_WHILE_FILING * size)


def begin(
    name: str, size: int, plain: VideoForm | None, head: bytes = b"", *, sender: str, address: str
) -> Upload:
    """`plain` is the valid form of a video that is not DICOM."""
    name = "".join(filter(str.isprintable, name))
    video = place(plain.announced(name, min(max(size, 0), LARGEST_OBJECT), head)) if plain else None
    try:
        check_size(size)
    except (InputError, LowDiskError) as error:
        if video:
            gaps.note_lost(video, str(error))
        raise
    return Upload.objects.create(
        name=name,
        size=size,
        details=DETAILS.dump_python(details_of(video), mode="json") if video else None,
        video=video,
        sender=sender,
        address=address,
    )


def append(upload: Upload, offset: int, content: bytes | Path) -> Upload:
    """Keep the part if it is the next one. Either way, the answer says what has been received."""
    length = len(content) if isinstance(content, bytes) else content.stat().st_size
    if not 0 < length <= upload.size - offset:
        raise InputError("The part is empty, or ends beyond the file.")
    spool().check_room(length)
    with StagedFiles("uploads") as staged:
        if isinstance(content, bytes):
            name = staged.add_bytes(content, ".part")
        else:
            name = staged.add(content, ".part")
        with transaction.atomic():
            upload = Upload.objects.select_for_update().get(pk=upload.pk)
            if upload.stage != Stage.RECEIVING or upload.received != offset:
                return upload
            upload.parts.create(offset=offset, file=name)
            upload.received, upload.touched_at = offset + length, timezone.now()
            if upload.received == upload.size:
                upload.stage = Stage.FILING
                upload.reschedule()
                wake(Queue.DELIVERY)
            upload.save()
        staged.confirm()
    gaps.note_progress(upload)
    return upload


def cancel(upload: Upload) -> None:
    _give_up("It was cancelled.", pk=upload.pk)


def tidy() -> None:
    now = timezone.now()
    _give_up("The transfer was left unfinished.", touched_at__lt=now - ABANDONED_AFTER)
    ended = Upload.objects.filter(stage__in=[Stage.FILED, Stage.FAILED], parts=None)
    ended.filter(touched_at__lt=now - LISTED_FOR).delete()
    unused = Batch.objects.filter(study=None, completes=None, begun_at__lt=now - LISTED_FOR)
    unused.exclude(videos__uploads__isnull=False).delete()


def _give_up(reason: str, **which: object) -> None:
    unfinished = Upload.objects.filter(stage=Stage.RECEIVING, **which)
    for upload in unfinished:
        with transaction.atomic():
            if unfinished.filter(pk=upload.pk).update(
                stage=Stage.FAILED, reason=reason, details=None
            ):
                gaps.note_failure(upload, reason)
    discard_spent_parts()


def discard_spent_parts() -> None:
    for part in UploadPart.objects.filter(upload__stage__in=[Stage.FILED, Stage.FAILED]):
        part.file.delete(save=False)
        part.delete()
