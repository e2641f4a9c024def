"""The trail as a spreadsheet."""

import json
from typing import Any

from django.db.models import QuerySet

from ml.sheets import Cell, Table
from webapp.audit.models import Event
from webapp.audit_pages.paging import batches
from webapp.audit_pages.patients import PatientIdentity
from webapp.audit_pages.viewers import ACCESS_TYPES, viewers

MOST_XLSX_ROWS = 50_000  # a workbook is built before it is sent; CSV streams, and has no limit
COLUMNS = [
    *("Entry", "Time", "Action", "Who", "Address", "Study", "Study UID"),
    *("Patient ID", "Issuer", "Patient name", "Detail", "Old", "New", "Studies shown", "Link"),
]


def table(events: QuerySet[Event]) -> Table:
    rows = (_row(event) for batch in batches(events) for event in batch)
    return Table("Audit trail", COLUMNS, rows)


def summary(patient: PatientIdentity, events: QuerySet[Event]) -> Table:
    columns = ["Patient ID", "Issuer", "Who", "Addresses", *ACCESS_TYPES, "First", "Last"]
    rows: list[list[Cell]] = [
        [
            *(patient.id, patient.issuer, each.name, " ".join(each.sorted_addresses())),
            *each.counts(),
            *(each.first, each.last),
        ]
        for each in viewers(events)
    ]
    return Table("Who saw the patient", columns, rows)


def _row(event: Event) -> list[Cell]:
    return [
        *(event.number, event.at, event.get_action_display(), event.actor, event.address),
        *(event.study_id, event.study_uid),
        *(event.patient_id, event.patient_id_issuer, event.patient_name),
        *(event.detail, _json(event.old), _json(event.new)),
        *(" ".join(map(str, event.shown())), event.link),
    ]


def _json(values: Any) -> str:
    return "" if values is None else json.dumps(values, ensure_ascii=False)
