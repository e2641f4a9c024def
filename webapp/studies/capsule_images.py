"""Capsule frames that come as single images: wait for the last, then join them into a recording."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction
from django.utils import timezone

from dicom_node.header import Kind, read_header
from dicom_node.image_series import FEWEST_BESIDE_A_RECORDING, fewest_images
from dicom_node.joining import join_images
from webapp.processes.presence import scratch_folder
from webapp.recordings import JOINED, SENT_RECORDING_KINDS
from webapp.storage import Keeping, local_copies
from webapp.studies.models import Instance, Study

SHORTEST_QUIET = timedelta(seconds=10)
LONGEST_QUIET = timedelta(minutes=5)


def quiet_spell(study: Study) -> timedelta:
    """It grows with the transfer, so that a sender that keeps pausing causes few analyses."""
    return min(max(SHORTEST_QUIET, (timezone.now() - study.received_at) / 10), LONGEST_QUIET)


def images_may_count(study: Study) -> bool:
    """Asked for every image, so it never reads more than a fixed number of rows."""
    kinds = study.instances.values_list("kind", flat=True)[:FEWEST_BESIDE_A_RECORDING]
    return len(kinds) == FEWEST_BESIDE_A_RECORDING or set(kinds).isdisjoint(SENT_RECORDING_KINDS)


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
