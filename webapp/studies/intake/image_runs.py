"""Capsule images come by the thousand, and all but the first change nothing but the waiting time.

So the full intake books a moment more of waiting than it needs. Within that moment, an image that
says the same about its study only gets its row, in one statement.
"""

import threading
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import IntegrityError, connection
from django.utils import timezone

from dicom_node.objects.header import Header
from webapp.storage.staging_locks import SpareLease
from webapp.studies.intake.image_arrival import BOOKED_AHEAD, quiet_spell
from webapp.studies.models import State, Study

_thread = threading.local()  # each connection has a thread of its own
# SQLite lets a writer that finds it busy sleep for far longer than a commit takes.
_sqlite_writer = threading.Lock()


@dataclass(frozen=True)
class ImageRun:
    study: Study
    likeness: object
    ends_at: datetime
    lease: SpareLease = field(default_factory=SpareLease)

    def add(self, header: Header, name: str, size: int) -> bool:
        """False, and nothing changes, if the image needs the full intake after all."""
        now, adapt = timezone.now(), connection.ops.adapt_datetimefield_value
        study, uid = self.study, header.instance_uid
        row = [uid, header.kind.value, name, size, adapt(now)]
        conditions = [study.pk, study.uid, adapt(now + quiet_spell(study)), uid]
        if connection.vendor != "sqlite":
            return _insert("FOR UPDATE", [*row, *conditions])
        if not _sqlite_writer.acquire(timeout=BOOKED_AHEAD.total_seconds()):
            return False
        try:
            return _insert("", [*row, *conditions])
        finally:
            _sqlite_writer.release()


def begin_run(study: Study, likeness: object) -> None:
    """After the full intake of an image that is to be scored."""
    _thread.run = ImageRun(study, likeness, timezone.now() + BOOKED_AHEAD)


def current_run(likeness: object) -> ImageRun | None:
    run: ImageRun | None = getattr(_thread, "run", None)
    return run if run and run.likeness == likeness and timezone.now() < run.ends_at else None


def _insert(lock: str, values: list[Any]) -> bool:
    """Written out, since the ORM takes longer to build a statement than the disk to sync it."""
    statement = f"""
        INSERT INTO studies_instance
            (uid, kind, file, size, received_at, study_id, outputs_file, damaged, replaced)
        SELECT %s, %s, %s, %s, %s, id, '', FALSE, FALSE FROM studies_study
        WHERE id = %s AND uid = %s AND namesake = 0
            AND state = '{State.RECEIVED}' AND claimed_by IS NULL AND due_at >= %s
            AND result_id IS NULL AND report_id IS NULL AND video_removed_at IS NULL
            AND NOT EXISTS (SELECT 1 FROM studies_instance WHERE uid = %s)
        {lock}"""
    try:
        with connection.cursor() as cursor:
            cursor.execute(statement, values)
            return bool(cursor.rowcount == 1)
    except IntegrityError:  # another sender has just brought the same image
        return False
