"""Make one study's part of the portal's export, in the analysis worker."""

from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from django.db import transaction

from webapp.jobs.optional import give_way
from webapp.jobs.presence import scratch_folder
from webapp.labelling.export.study import write_study
from webapp.labelling.models import ExportPart
from webapp.labelling.retention import drop_former_file, lock_video
from webapp.storage import StagedFiles


def make_part(part: ExportPart) -> None:
    drop_former_file(part)
    with TemporaryDirectory(dir=scratch_folder()) as scratch, StagedFiles("labelling") as staged:
        folder, packed = Path(scratch), Path(scratch, "part.zip")
        rows, problem = write_study(part.study, folder, part.export.videos, give_way)
        with ZipFile(packed, "w") as archive:
            for path in sorted(folder.glob("*/*")):
                archive.write(path, path.relative_to(folder))
        size, name = packed.stat().st_size, staged.add(packed, ".zip")
        with transaction.atomic(durable=True):
            if not part.study.video_removed_at:
                lock_video(part.study_id)
            if not part.release(file=name, size=size, rows=rows, problem=problem):
                return
        staged.confirm()
