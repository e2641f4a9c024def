"""Carry out a previewed import: all of it, or nothing."""

from collections import defaultdict

from django.db import transaction
from django.http import HttpRequest

from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.quality.imports.plan import Line, Status, current_values
from webapp.quality.merging import in_batches


@transaction.atomic
def apply(request: HttpRequest, lines: list[Line]) -> int:
    """Returns the number of studies that changed."""
    if any(line.status is Status.ERROR for line in lines):
        raise InputError("Nothing was imported, because some rows have errors.")
    ids = sorted({edit.study_id for line in lines for edit in line.edits})
    current = current_values(ids, lock=True)
    alike = defaultdict(list)
    for line in lines:
        for edit in line.edits:
            if not edit.old.items() <= current[edit.study_id].items():
                raise InputError(
                    f"Nothing was imported: the study of {line.where} has changed since this "
                    "preview. Choose the file again."
                )
            for field_and_value in edit.new.items():
                alike[field_and_value].append(edit.study_id)
    for (field, value), same in alike.items():
        for batch in in_batches(same):
            batch.update(**{field: value})
    studies = {study.pk: study for batch in in_batches(ids) for study in batch}
    for edit in (edit for line in lines for edit in line.edits):
        study = studies[edit.study_id]
        record_request(request, Action.EDITED, study, detail="Import", old=edit.old, new=edit.new)
    record_request(
        request, Action.IMPORTED, detail=f"{len(lines)} rows, {len(ids)} studies changed"
    )
    return len(ids)
