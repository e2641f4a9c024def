"""Find the studies of an accession number that has been through a spreadsheet.

Messages never quote the number: their reader may not be allowed to see it.
"""

import re
from collections import defaultdict
from datetime import date
from typing import NamedTuple

from ml.sheets import tidy
from webapp.studies.models import Study
from webapp.studies.models.study import COUNTS_IN_RATES

EXCEL_DIGITS = 15
AS_TEXT = "Format the column as text, and enter the numbers again."


class NoStudy(ValueError):
    pass


class Candidate(NamedTuple):
    id: int
    accession_number: str
    patient_id: str
    patient_id_issuer: str
    performed_on: date


def _as_excel_keeps(number: str) -> str:
    digits = number.lstrip("0")
    return digits[:EXCEL_DIGITS].ljust(len(digits), "0") if number.isdecimal() else number


class Accessions:
    def __init__(self) -> None:
        self._studies: dict[str, list[Candidate]] = defaultdict(list)
        studies = Study.objects.exclude(accession_number="").filter(COUNTS_IN_RATES).order_by()
        for study in map(Candidate._make, studies.values_list(*Candidate._fields).iterator()):
            number = tidy(study.accession_number)
            for key in {number, _as_excel_keeps(number)}:
                self._studies[key].append(study)

    def find(self, cell: str) -> tuple[list[int], str]:
        """The studies, and a remark on the match. Raises ValueError unless it is certain."""
        number = re.sub(r"""^'|^="(.*)"$""", r"\1", tidy(cell))  # Excel's ways to mark text
        if number not in self._studies:
            if re.fullmatch(r"\d([.,]\d+)?e\+\d+", number):
                raise ValueError(f"The spreadsheet has rounded this accession number. {AS_TEXT}")
            number = re.sub(r"^(\d+)[.,]00?$", r"\1", number)
        if not (found := self._studies.get(number)):
            raise NoStudy("No study has this accession number.")
        stored = {tidy(study.accession_number) for study in found}
        if any(each.lstrip("0") != number.lstrip("0") for each in stored):
            raise ValueError(f"The spreadsheet may have rounded this accession number. {AS_TEXT}")
        if len(stored) > 1:
            raise ValueError(
                f"This fits accession numbers that differ only in their leading zeros. {AS_TEXT}"
            )
        visits = {(s.patient_id or s.id, s.patient_id_issuer, s.performed_on) for s in found}
        if len(visits) > 1:
            raise ValueError(
                f"{len(found)} studies of different patients or days have this accession number."
            )
        remarks = [
            "Matched with its leading zeros restored." if number not in stored else "",
            f"{len(found)} studies of one visit have this number." if len(found) > 1 else "",
        ]
        return [study.id for study in found], " ".join(filter(None, remarks))
