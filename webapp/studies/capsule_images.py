"""Join capsule frames that came as single images into a recording."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from dicom_node.header import Kind, read_header
from dicom_node.image_series import fewest_images
from dicom_node.joining import join_images
from webapp.processes.presence import scratch_folder
from webapp.recordings import JOINED, SENT_RECORDING_KINDS
from webapp.storage import Keeping, local_copies
from webapp.studies.models import Instance, Study


def join_capsule_images(study: Study) -> bool:
    """Bring the study's joined recordings up to date. False if more has arrived meanwhile."""
    current = study.instances.filter(replaced=False)
    images, earlier = current.filter(kind=Kind.STILL), current.filter(kind=JOINED)
    fewest = fewest_images(current.filter(kind__in=SENT_RECORDING_KINDS).exists())
    last_joined = earlier.order_by("pk").last()
    if last_joined and not current.filter(pk__gt=last_joined.pk).exists():
        return True
    if not last_joined and images.count() < fewest:
        return True
    with (
        TemporaryDirectory(dir=scratch_folder()) as folder,
        local_copies(images.values_list("file", flat=True)) as paths,
        Keeping("received") as keeping,
    ):
        joined = [_keep(study, each, keeping) for each in join_images(paths, Path(folder), fewest)]
        with transaction.atomic(durable=True):
            now = Study.objects.select_for_update().get(pk=study.pk)
            if (now.claimed_at, now.due_at) != (study.claimed_at, study.due_at):
                return False
            earlier.update(replaced=True)
            Instance.objects.bulk_create(joined)
        keeping.confirm()
    return True


def _keep(study: Study, path: Path, keeping: Keeping) -> Instance:
    uid, size = read_header(path).instance_uid, path.stat().st_size
    return Instance(study=study, uid=uid, kind=JOINED, size=size, file=keeping.add(path, ".dcm"))
