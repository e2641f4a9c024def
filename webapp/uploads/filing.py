"""Join a complete upload, and hand it to the intake. A second run finds a copy, and adds none."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from clearlumen.plain_video import wrap_video
from dicom_node.errors import DicomError
from dicom_node.net.spool import LowDiskError
from dicom_node.objects.header import Header, is_dicom, read_header
from dicom_node.syntaxes import ACCEPTED
from ml.bundles import file_hash
from ml.errors import InputError
from webapp.common.text import as_sentence
from webapp.jobs.presence import scratch_folder
from webapp.jobs.retries import RetryPolicy
from webapp.peers.variables import spool
from webapp.storage import open_object
from webapp.studies.intake import Sender, receive
from webapp.studies.models import Origin, Study
from webapp.uploads import gaps
from webapp.uploads.batches import DETAILS
from webapp.uploads.models import Stage, Upload
from webapp.uploads.transfer import COPIES_WHILE_FILING, discard_spent_parts

ATTEMPTS_FOR_ROOM = 150  # about a day
LEAVES_A_GAP = "The procedure's result shows a gap until a sound copy is uploaded."
NEEDS_PATIENT = "The file is not DICOM. If it is a plain video, it needs its patient."


def file_upload(upload: Upload) -> None:
    try:
        upload.release(stage=Stage.FILED, reason="", details=None, study=_take_in(upload))
        discard_spent_parts()
    except LowDiskError as error:
        RETRIES.retry(upload, str(error), ATTEMPTS_FOR_ROOM)
    except (DicomError, InputError) as error:
        _fail(upload, str(error))


def _fail(upload: Upload, cause: str) -> None:
    is_one_of_several = upload.details and DETAILS.validate_python(upload.details).study_key
    cause = as_sentence(cause)
    reason = f"{cause} {LEAVES_A_GAP}" if is_one_of_several else cause
    with transaction.atomic():
        if upload.release(stage=Stage.FAILED, reason=reason, details=None):
            gaps.note_failure(upload, cause)
    discard_spent_parts()


RETRIES = RetryPolicy[Upload](_fail, lambda row, pause, cause: row.release(pause, reason=cause))


def _take_in(upload: Upload) -> Study:
    spool().check_room((COPIES_WHILE_FILING - 1) * upload.size)
    with TemporaryDirectory(dir=scratch_folder()) as folder:
        joined = Path(folder, "joined")
        with joined.open("wb") as file:
            for part in upload.parts.all():
                with open_object(part.file.name) as source:
                    shutil.copyfileobj(source, file, 1 << 20)
        path, header = _as_dicom(joined, upload)
        digest = file_hash(joined) if upload.video else ""
        # The analysis waits until the study has been told what its batch lacks.
        analyse_at = gaps.patience_ends() if upload.video else None
        sender = Sender(upload.sender, upload.address, Origin.UPLOADED, analyse_at=analyse_at)
        study = receive(path, header, sender)
    if study is None:
        raise InputError("The file is a result of Clearlumen. Upload the video that it came from.")
    if upload.video:
        instance = study.instances.get(uid=header.instance_uid, replaced=False)
        gaps.note_filed(upload.video, instance, digest)
    return study


def _as_dicom(path: Path, upload: Upload) -> tuple[Path, Header]:
    if is_dicom(path):
        header = read_header(path)
        kind, syntax = header.sop_class_uid, header.transfer_syntax_uid
        if kind not in ACCEPTED:
            raise InputError(f"The object is not from an endoscopy: it is {kind.name}.")
        if syntax not in ACCEPTED[kind]:
            raise InputError(f"Its transfer syntax cannot be read: {syntax.name}.")
        return path, header
    if upload.details is None:
        raise InputError(NEEDS_PATIENT)
    wrapped = path.with_name("wrapped")
    return wrapped, wrap_video(path, wrapped, DETAILS.validate_python(upload.details))
