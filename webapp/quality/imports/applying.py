"""Carry out a previewed import: all of it, or nothing.

On SQLite receipt waits while this writes, so it makes as few statements as it can.
"""

from collections import defaultdict

from django.db import connection, transaction
from django.http import HttpRequest

from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import record_edits, record_request
from webapp.quality.imports.plan import (
    FIELDS,
    Edit,
    Line,
    Status,
    current_values,
    signed_indications,
    studies_of,
)
from webapp.quality.merging import in_batches
from webapp.quality.models import ImportedSpelling
from webapp.recalls.changes import follow_report
from webapp.studies.models import Study
from webapp.studies.models.spelling import merged_names

_AUDITED = ("uid", "patient_id", "patient_id_issuer", "patient_name")


def apply(request: HttpRequest, lines: list[Line]) -> int:
    """Returns the number of studies that changed."""
    if any(line.status is Status.ERROR for line in lines):
        raise InputError("Nothing was imported, because some rows have errors.")
    edits = [edit for line in lines for edit in line.edits]
    ids = studies_of(lines)
    studies = {study.pk: study for batch in in_batches(ids) for study in batch.only(*_AUDITED)}
    with transaction.atomic():
        _check_unchanged(lines, current_values(ids, lock=True))
        _write(edits)
        _follow_indications([edit.study_id for edit in edits if "indication" in edit.new])
        _keep_spellings(lines)
        record_edits(request, "Import", ((studies[e.study_id], e.old, e.new) for e in edits))
        detail = f"{len(lines)} rows, {len(ids)} studies changed"
        record_request(request, Action.IMPORTED, detail=detail)
    return len(ids)


def _check_unchanged(lines: list[Line], current: dict[int, dict[str, str]]) -> None:
    merged = merged_names()
    for line in lines:
        names = {edit.new["endoscopist"] for edit in line.edits if "endoscopist" in edit.new}
        if line.spelling and names - {merged.get(line.spelling, line.spelling)}:
            raise InputError(
                f"Nothing was imported: a merge has changed the endoscopist of {line.where} since "
                "this preview. Choose the file again."
            )
        if not all(edit.old.items() <= current[edit.study_id].items() for edit in line.edits):
            raise InputError(
                f"Nothing was imported: the study of {line.where} has changed since this "
                "preview. Choose the file again."
            )


def _follow_indications(ids: list[int]) -> None:
    if signed_indications(ids):
        raise InputError(
            "Nothing was imported: a study has been signed since this preview. "
            "Choose the file again."
        )
    for batch in in_batches(ids):
        for study in batch.filter(recall__isnull=False).select_related("report"):
            follow_report(study)


def _keep_spellings(lines: list[Line]) -> None:
    """So that undoing a merge finds these studies."""
    texts = {pk: each.spelling for each in lines if each.spelling for pk in each.study_ids}
    ImportedSpelling.objects.bulk_create(
        (ImportedSpelling(study_id=pk, text=text) for pk, text in texts.items()),
        update_conflicts=True,
        unique_fields=["study"],
        update_fields=["text"],
    )


def _write(edits: list[Edit]) -> None:
    """Not `bulk_update`, which builds an expression for every value."""
    alike: dict[tuple[str, ...], list[list[str | int]]] = defaultdict(list)
    for edit in edits:
        fields = tuple(field for field in FIELDS if field in edit.new)
        alike[fields].append([*(edit.new[field] for field in fields), edit.study_id])
    with connection.cursor() as cursor:
        for fields, values in alike.items():
            changes = ", ".join(f"{field} = %s" for field in fields)
            cursor.executemany(f"UPDATE {Study._meta.db_table} SET {changes} WHERE id = %s", values)
