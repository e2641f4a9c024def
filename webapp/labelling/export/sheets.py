"""The sheets of an export. Every cell is made by us: none holds text from a header or a person."""

import csv
from collections.abc import Iterable, Iterator
from io import StringIO

from django.db.models import Q, QuerySet

from webapp.labelling.models import Score, Still
from webapp.labelling.retention import labelled_stills
from webapp.labelling.signed import set_aside, signed_studies
from webapp.studies.models import Study

Rows = dict[str, list[dict[str, object]]]  # by sheet

_ORIGIN = ["file", "procedure", "patient", "study_key", "split", "source"]
_SEGMENTS = [*_ORIGIN, "landmarks", "rater", "right", "transverse", "left"]
_CLIPS = [*_ORIGIN, "rater", "score"]
COLUMNS = {
    "frames": [*_ORIGIN, "label_kind", "bbps", "usable", "region", "site", "therapy"],
    "patches": ["file", "left", "top", "right", "bottom", "class"],
    "signed-colonoscopy": _SEGMENTS,
    "signed-capsule": _CLIPS,
    "blinded-colonoscopy": _SEGMENTS,
    "blinded-capsule": _CLIPS,
}


def closed_scores() -> QuerySet[Score]:
    """An open round's scores stay secret."""
    scores = Score.objects.filter(clip__round__closed_at__isnull=False).exclude(value=None)
    return scores.exclude(clip__result__study__in=set_aside())


def exported_stills() -> QuerySet[Still]:
    return labelled_stills().exclude(study__in=set_aside())


def studies_to_export(videos: bool, most_signed: int | None) -> list[int]:
    signed = signed_studies()
    if not videos:
        signed = signed.filter(procedure="colonoscopy")  # only those give frames
    wanted = Q(pk__in=exported_stills().values("study"))
    if videos:
        wanted |= Q(pk__in=closed_scores().values("clip__result__study"))
    labelled = Study.objects.filter(wanted).values_list("pk", flat=True)
    return sorted({*labelled, *signed.values_list("pk", flat=True)[:most_signed]})


def as_files(parts: Iterable[Rows]) -> Iterator[tuple[str, bytes]]:
    """In the order of the pseudonyms, which says nothing of dates. An empty sheet is left out."""
    parts = list(parts)
    for sheet, columns in COLUMNS.items():
        if rows := [row for part in parts for row in part.get(sheet, [])]:
            writer = csv.DictWriter(text := StringIO(), columns)
            writer.writeheader()
            writer.writerows(sorted(rows, key=lambda row: str(row["file"])))
            yield f"{sheet}.csv", text.getvalue().encode()
