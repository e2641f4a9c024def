"""Join capsule frames that came as single images into recordings."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from clearlumen.recordings import JOINED, RECORDING_KINDS
from dicom_node.objects.header import Header, read_header
from dicom_node.objects.image_series import SingleImage, Stills, StillSorter
from dicom_node.objects.joining import join_images, joined_uid
from dicom_node.objects.similar_headers import SimilarHeaders
from webapp.jobs.presence import scratch_folder
from webapp.jobs.progress import current_progress
from webapp.storage import StagedFiles, local_copies
from webapp.studies.models import Instance, Study


def join_capsule_images(study: Study, recordings: Sequence[Header]) -> Stills | None:
    """Bring the study's joined recordings up to date. None if more has arrived meanwhile."""
    others = study.instances.filter(replaced=False).exclude(kind__in=RECORDING_KINDS)
    with local_copies(others.values_list("file", flat=True)) as paths:
        sorter, headers = StillSorter(), SimilarHeaders()
        for path in paths:
            sorter.add(path, read_header(path, headers.parse))
            current_progress().advance()
        stills = sorter.sort(recordings)
        return stills if _replace_joined(study, stills.runs) else None


def _replace_joined(study: Study, runs: list[list[SingleImage]]) -> bool:
    """A run that has not changed keeps its object, and so its outputs."""
    earlier = study.instances.filter(replaced=False, kind=JOINED)
    held = set(earlier.values_list("uid", flat=True))
    wanted = {joined_uid(run): run for run in runs}
    if held == wanted.keys():
        return True
    with TemporaryDirectory(dir=scratch_folder()) as folder, StagedFiles("received") as staged:
        joined = [
            _keep(study, uid, join_images(run, Path(folder)), staged)
            for uid, run in wanted.items()
            if uid not in held
        ]
        with transaction.atomic(durable=True):
            now = Study.objects.select_for_update().get(pk=study.pk)
            if (now.claimed_at, now.due_at) != (study.claimed_at, study.due_at):
                return False
            earlier.exclude(uid__in=held & wanted.keys()).update(replaced=True)
            Instance.objects.bulk_create(joined)
        staged.confirm()
    return True


def _keep(study: Study, uid: str, path: Path, staged: StagedFiles) -> Instance:
    size = path.stat().st_size
    return Instance(study=study, uid=uid, kind=JOINED, size=size, file=staged.add(path, ".dcm"))
