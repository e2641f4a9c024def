"""Whether two objects are of one patient, and whether they show the same thing."""

import hashlib
import re
import unicodedata
from datetime import date
from io import BufferedReader
from pathlib import Path
from typing import Protocol, cast

from pydicom import dcmread

from dicom_node.errors import DicomError
from dicom_node.objects.video import EncapsulatedVideo

PATIENT_FIELDS = (
    "patient_name",
    "patient_id",
    "patient_id_issuer",
    "patient_birth_date",
    "patient_sex",
)


class Identified(Protocol):
    """A header, or a stored study."""

    @property
    def patient_id(self) -> str: ...
    @property
    def patient_id_issuer(self) -> str: ...
    @property
    def patient_name(self) -> str: ...
    @property
    def patient_birth_date(self) -> date | None: ...
    @property
    def accession_number(self) -> str: ...
    @property
    def study_date(self) -> date | None: ...


def same_patient(study: Identified, other: Identified) -> bool:
    """The IDs are equal, and nothing else that both state differs.

    Without an ID, only the accession number and the day tell two examinations apart.
    """
    details = [
        (study.patient_id_issuer, other.patient_id_issuer),
        (study.patient_birth_date, other.patient_birth_date),
    ]
    if not study.patient_id.strip():
        details += [
            (study.accession_number, other.accession_number),
            (study.study_date, other.study_date),
        ]
    return (
        study.patient_id == other.patient_id
        and all(ours == theirs for ours, theirs in details if ours and theirs)
        and _names_agree(study.patient_name, other.patient_name)
    )


def same_pixels(first: Path, second: Path) -> bool:
    """Archives edit headers as they pass objects on, so only the pixel data tells."""
    return pixel_digest(first) == pixel_digest(second)


def _names_agree(first: str, second: str) -> bool:
    """A name may be written in up to three scripts, and an archive may pass on only some."""
    fewer, more = sorted(map(_spellings, (first, second)), key=len)
    return fewer <= more


def _spellings(name: str) -> set[tuple[str, ...]]:
    groups = unicodedata.normalize("NFKC", name).casefold().split("=")
    return {tuple(re.findall(r"[^\s^,]+", group)) for group in groups} - {()}


def pixel_digest(path: Path) -> str:
    """Of the fragments' content, which an archive may cut up anew."""
    try:
        file = EncapsulatedVideo(path).open()
    except DicomError:  # a document, or damaged
        file = path.open("rb")
        dcmread(file, stop_before_pixels=True, force=True, specific_tags=["SOPInstanceUID"])
    with file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
