"""What a message says, whichever standard carries it. It is fixed when the message is queued."""

from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

from ml.findings import Value


class Status(StrEnum):
    PRELIMINARY = "preliminary"
    FINAL = "final"
    AMENDED = "amended"
    WITHDRAWN = "withdrawn"


class Code(Value):
    """One of our own, unless it is said to be of a standard."""

    value: str
    label: str


class Observation(Value):
    code: Code
    value: int | Code | str | None  # None: it could not be assessed
    unit: str = ""  # in UCUM
    is_abnormal: bool = False
    is_detail: bool = False  # of the examination, and neither the verdict nor a score
    is_retracted: bool = False  # an earlier message gave it; its value is not sent again
    snomed: Code | None = None


class Name(NamedTuple):
    family: str = ""
    given: str = ""
    middle: str = ""
    prefix: str = ""
    suffix: str = ""


class Patient(Value):
    id: str
    issuer: str
    name: Name
    birth_date: date | None
    sex: str


class Signer(Value):
    username: str
    name: Name
    label: str


class Content(Value):
    control_id: str  # the same at every attempt, so that a receiver knows a repeat
    document_id: str  # the same in every version, up to and including a withdrawal
    status: Status
    issued_at: datetime
    patient: Patient
    study_uid: str
    accession_number: str
    performed_on: date
    loinc: Code  # the kind of examination
    signer: Signer | None
    text: str
    observations: list[Observation]


REPORT = Code(value="BOWEL-PREP", label="Bowel preparation report")
DETAILS = Code(value="EXAMINATION", label="Extent and times of the examination")
PDF = Code(value="PDF", label="Signed report")
TEXT = Code(value="TEXT", label="Report text")
