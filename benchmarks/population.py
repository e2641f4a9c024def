"""Fill the configured database with five years of synthetic studies.

    CLEARLUMEN_HOME=DIR python -m benchmarks.population [STUDIES]

Findings come from invented tracks, through the real scoring rules. There is no video.
"""

import argparse
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import islice
from random import Random
from types import SimpleNamespace
from typing import Any

from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.utils import timezone

from webapp.server.startup import start_django

STUDY_UID = "2.25.1000000"  # and its number
YEARS = 5
SIGNED_SHARE = 0.7
FAMILIES = (
    "Adler Baker Costa Dubois Evans Fischer García Haddad Ito Jensen Kowalski Larsen Müller Nguyen "
    "O'Brien Patel Quinn Rossi Silva Tanaka Usman Varga Weber Xu Yilmaz Zhang"
)
GIVEN = "Ada Ben Chloé David Elif Farid Grace Hugo Ines Jon Karin Luis Mei Noor Omar Petra"
UNITS = ["North endoscopy", "South endoscopy", "Day surgery", "Screening centre"]
REGIMENS = {"2 L PEG, split": 0.7, "1 L PEG, split": 0.9, "4 L PEG": 1.2, "Picosulfate": 1.5, "": 1}
DEVICES = ["Synthetic Scope 100", "Synthetic Scope 200", "Synthetic Recorder"]
NO_RESULT = {"skipped": "The study holds no video.", "failed": "The video cannot be decoded."}

Row = dict[str, Any]


def insert(model: type[models.Model], rows: Iterable[Row]) -> None:
    """Several times quicker than `bulk_create`. Keys are attribute names; the rest are defaults."""
    database, quote = connections[DEFAULT_DB_ALIAS], connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = {field.attname: field for field in model._meta.concrete_fields}
    defaults = {name: f.get_db_prep_save(f.get_default(), database) for name, f in fields.items()}
    head = f"INSERT INTO {quote(model._meta.db_table)} "
    head += f"({', '.join(quote(str(field.column)) for field in fields.values())}) VALUES "
    places = f"({', '.join(['%s'] * len(fields))})"

    def prepared(row: Row) -> Iterable[Any]:
        ready = {
            name: fields[name].get_db_prep_save(value, database)
            for name, value in row.items()
            if not isinstance(value, str | int | float | None)
        }
        return (defaults | row | ready).values()

    waiting = iter(rows)
    with database.cursor() as cursor:
        while batch := list(islice(waiting, 30_000 // len(fields))):
            values = [value for row in batch for value in prepared(row)]
            cursor.execute(head + ", ".join([places] * len(batch)), values)
        for statement in database.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)


def fill(count: int, seed: int = 0) -> None:
    """Django must be up, and hold no studies."""
    from benchmarks.cases import Cases
    from webapp.studies.models import Report, Result, Study

    random, now = Random(seed), timezone.now()
    cases, searchable = Cases(random), Study._meta.get_field("search_text")
    # Each has a name, a unit, and a risk of poor preparation. The first ones are the busiest.
    staff = [(_name(random), random.choice(UNITS), random.uniform(0.6, 1.5)) for _ in range(40)]
    studies, results, reports = [], [], []
    for number in range(1, count + 1):
        received = now - timedelta(days=365 * YEARS * (1 - number / count), hours=1)
        physician, unit, risk = staff[int(len(staff) * random.random() ** 2)]
        study = _header(number, received, physician, random) | {"unit": unit}
        study["search_text"] = searchable.pre_save(SimpleNamespace(**study), add=True)  # type: ignore[arg-type]
        studies.append(study)
        if random.random() < 0.03:
            study["state"], study["reason"] = random.choice(list(NO_RESULT.items()))
            continue
        case = cases.draw(risk * REGIMENS[study["regimen"]], newer_bundle=number > 0.6 * count)
        delivered = min(now, received + timedelta(seconds=random.lognormvariate(5.3, 0.6)))
        study |= case.unsigned | {"result_id": number, "delivered_at": delivered}
        if study["procedure"] == "capsule":
            study |= {"device": "Synthetic Capsule", "description": "Colon capsule"}
        own = {"id": number, "study_id": number, "dicom_files": "[]"}
        results.append(
            own | case.result | {"report_uid": f"2.25.2{number}", "created_at": delivered}
        )
        signed = delivered + timedelta(hours=random.lognormvariate(1.8, 1.3))
        if random.random() < SIGNED_SHARE and signed < now:
            excluded = random.random() < 0.03
            study |= case.signed | {"report_id": number, "signed_at": signed, "excluded": excluded}
            report = {"result_id": number, "report_uid": f"2.25.3{number}", "signed_at": signed}
            report |= {"signer": "synthetic", "exclusions": '["resection"]' if excluded else "[]"}
            reports.append(own | case.report | report)
    with transaction.atomic():
        for model, rows in ((Study, studies), (Result, results), (Report, reports)):
            insert(model, rows)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        if cursor.db.vendor == "postgresql":  # as its autovacuum would within a minute
            cursor.execute("ANALYZE")


def _name(random: Random) -> str:
    return f"{random.choice(FAMILIES.split())}^{random.choice(GIVEN.split())}"


def _header(number: int, received: datetime, physician: str, random: Random) -> Row:
    if random.random() < 0.01:  # another spelling
        physician = random.choice([physician.upper(), physician[: physician.index("^") + 2]])
    day = received.date()
    return {
        "id": number,
        "uid": f"{STUDY_UID}{number}",
        "patient_id": f"SYN{random.randrange(10**6):06}",
        "patient_name": _name(random),
        "patient_birth_date": day - timedelta(days=random.randrange(40 * 365, 85 * 365)),
        "patient_sex": random.choice("FM"),
        "accession_number": f"{number:08}",
        "description": "Colonoscopy",
        "study_date": day,
        "performed_on": day,
        "received_at": received,
        "physician": physician,
        "endoscopist": physician.replace("^", ", "),
        "device": random.choice(DEVICES),
        "regimen": random.choice(list(REGIMENS)),
        "state": "delivered",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=int, nargs="?", default=100_000)
    count = parser.parse_args().studies
    start_django()
    from webapp.studies.models import Study

    if Study.objects.exists():
        parser.error("this database holds studies: set CLEARLUMEN_HOME to a new folder")
    fill(count)


if __name__ == "__main__":
    main()
