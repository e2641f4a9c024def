"""Video that is sent again after it was removed. It is kept for a new period."""

from pathlib import Path

from clearlumen.identity import pixel_digest
from clearlumen.recordings import JOINED
from webapp.studies.models import Instance, RemovedObject, Study


def has_pixels_of(removed: Instance, path: Path) -> bool:
    return RemovedObject.objects.filter(instance=removed, pixel_digest=pixel_digest(path)).exists()


def put_back(removed: Instance, copy: Instance) -> None:
    """The caller holds the study's lock."""
    removed.file, removed.size, removed.received_at = copy.file, copy.size, copy.received_at
    removed.save()
    RemovedObject.objects.filter(instance=removed).delete()


def reopen_if_whole(study: Study) -> bool:
    """True if that makes an analysis necessary. The caller holds the lock, and saves the study."""
    if (
        not study.video_removed_at
        or study.removed_objects.filter(instance__replaced=False).exists()
    ):
        return False
    study.video_removed_at = None
    to_join = study.instances.filter(kind=JOINED, replaced=False).update(replaced=True)
    return bool(to_join) or study.result_id is None
