"""A stored study as the files that an examination takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clearlumen.examination import NothingToScoreError
from clearlumen.recordings import JOINED, SENT_RECORDING_KINDS
from clearlumen.sources import StudyFiles
from dicom_node.objects.header import read_header
from webapp.storage import local_copies
from webapp.studies.analysis.capsule_images import join_capsule_images
from webapp.studies.gaps import known_gaps, missing_numbers
from webapp.studies.models import Instance, Study


@contextmanager
def study_files(study: Study) -> Iterator[tuple[StudyFiles, dict[Path, Instance]]]:
    """With the row of each recording."""
    current = study.instances.filter(replaced=False).order_by("pk")
    with _copies(list(current.filter(kind__in=SENT_RECORDING_KINDS))) as sent:
        stills = join_capsule_images(study, list(map(read_header, sent)))
        if stills is None:
            raise NothingToScoreError("More images are arriving.")
        with _copies(list(current.filter(kind=JOINED))) as joined:
            instances = sent | joined
            files = StudyFiles(list(instances), stills, known_gaps(study), missing_numbers(study))
            yield files, instances


@contextmanager
def _copies(instances: list[Instance]) -> Iterator[dict[Path, Instance]]:
    with local_copies(instance.file.name for instance in instances) as paths:
        yield dict(zip(paths, instances, strict=True))
