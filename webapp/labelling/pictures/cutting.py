"""Cut one clip of a blinded round, in the analysis worker."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from webapp.jobs.optional import give_way
from webapp.jobs.presence import scratch_folder
from webapp.labelling.models import Clip
from webapp.labelling.pictures.footage import footage_of
from webapp.labelling.retention import drop_former_file, lock_video
from webapp.storage import StagedFiles


def cut(clip: Clip) -> None:
    drop_former_file(clip)
    with TemporaryDirectory(dir=scratch_folder()) as folder, StagedFiles("labelling") as staged:
        path = Path(folder, "clip.mp4")
        with footage_of(clip.result, give_way) as footage:
            span_s = (clip.start_s, clip.end_s)
            footage.write_clip(path, span_s, clip.camera, smooth=bool(clip.segment))
        name = staged.add(path, ".mp4")
        with transaction.atomic(durable=True):
            lock_video(clip.result.study_id)
            if not clip.release(file=name):
                return
        staged.confirm()
