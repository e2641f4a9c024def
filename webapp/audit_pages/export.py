"""The trail as a spreadsheet."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from ml.sheets import Cell, Table
from webapp.audit.models import Event, Sighting, label_of, studies_in
from webapp.audit_pages.paging import batches
from webapp.audit_pages.patients import PatientIdentity
from webapp.audit_pages.viewers import ACCESS_TYPES, viewers

MOST_XLSX_ROWS = 50_000  # a workbook is built before it is sent; CSV streams, and has no limit
COLUMNS = [
    *("Entry", "Time", "Action", "Who", "Address", "Study", "Study UID"),
    *("Patient ID", "Issuer", "Patient name", "Detail", "Old", "New", "Studies shown", "Link"),
]
_FIELDS = (
    *("id", "number", "at", "action", "actor", "address", "study", "study_uid"),
    *("patient_id", "patient_id_issuer", "patient_name", "detail", "old", "new", "link"),
)


def table(events: QuerySet[Event]) -> Table:
    return Table("Audit trail", COLUMNS, (row for ids in batches(events) for row in _rows(ids)))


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


def _rows(ids: list[int]) -> Iterator[list[Cell]]:
    """From plain values: making a model of each entry would take most of the time."""
    shown: dict[int, list[int]] = defaultdict(list)
    sightings = Sighting.objects.filter(event__in=ids).order_by("event", "block")
    for pk, block, bits in sightings.values_list("event", "block", "bits"):
        shown[pk] += studies_in(block, bits)
    events = Event.objects.filter(pk__in=ids).order_by("-at", "-id")
    for pk, number, at, action, *plain, old, new, link in events.values_list(*_FIELDS):
        studies = " ".join(map(str, shown[pk]))
        yield [number, at, label_of(action), *plain, _json(old), _json(new), studies, link]


def _json(values: Any) -> str:
    return "" if values is None else json.dumps(values, ensure_ascii=False)
