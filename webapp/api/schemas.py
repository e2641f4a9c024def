"""What the API takes and gives. Within a version, fields are only ever added."""

from datetime import date, datetime
from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Schema
from ninja.errors import HttpError
from pydantic import AfterValidator, BaseModel, ConfigDict

from ml.findings import Findings, IncompleteCause, Indication, Procedure, Verdict
from webapp.studies.models import Origin, Report, State, Study
from webapp.studies.search import LONGEST_PART
from webapp.uploads.models import Stage


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold NUL")
    return text


Text = Annotated[str, Field(max_length=LONGEST_PART), AfterValidator(_without_nul)]


class Problem(Schema):
    detail: str


PROBLEMS = dict.fromkeys([400, 401, 403, 404, 422], Problem)


def refuse_unknown(request: HttpRequest, filters: type[BaseModel]) -> None:
    """Were a filter ignored, other patients' studies would pass for the answer."""
    for name, values in request.GET.lists():
        if name not in filters.model_fields:
            raise HttpError(422, f"{name}: The address of this route takes no such filter.")
        if len(values) > 1:
            raise HttpError(422, f"{name}: Give it only once.")


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: date | None = Field(None, description="The first day on which it was performed.")
    until: date | None = Field(None, description="The last such day.")
    procedure: Procedure | None = None
    endoscopist: Text | None = None
    verdict: Verdict | None = None
    state: State | None = Field(None, description="Withdrawn studies are listed only on request.")
    needs_review: bool | None = None
    before: int | None = Field(None, ge=1, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=500)


class Search(Listing):
    text: Text | None = Field(None, description="Parts of a name, ID or accession, in any order.")
    patient_id: Text | None = None
    accession_number: Text | None = None
    uid: Text | None = None


class StudyOut(Schema):
    """The verdict and scores are the signed ones where there are any, and else the automatic."""

    id: int
    uid: str
    patient_name: str
    patient_id: str
    patient_id_issuer: str
    patient_birth_date: date | None
    patient_sex: str
    accession_number: str
    description: str
    performed_on: date
    endoscopist: str
    unit: str
    regimen: str
    indication: Indication
    device: str
    origin: Origin
    state: State
    reason: str
    progress: float | None = Field(description="From 0 to 1, while it is being analysed.")
    received_at: datetime
    delivered_at: datetime | None
    signed_at: datetime | None
    needs_review: bool = Field(
        description="It is unsigned, or its signed report no longer covers the study."
    )
    held_apart: bool = Field(description="It contradicts an earlier study that has its UID.")
    procedure: Procedure | None
    verdict: Verdict | None
    borderline: bool
    excluded: bool
    sigmoidoscopy: bool = Field(description="Then the verdict rests on `left` alone.")
    gaps: int = Field(description="How many parts are known to be missing. The results name them.")
    right: int | None
    transverse: int | None
    left: int | None
    total: int | None
    whole: int | None = Field(
        description="CC-Clear of a capsule's colon or whole recording, or BBPS of all that was "
        "seen where no segment can be named."
    )
    withdrawal_s: float | None
    inspection_s: float | None = Field(description="Withdrawal, less freezes and marked stretches.")

    @staticmethod
    def resolve_held_apart(study: Study) -> bool:
        return bool(study.quarantine_number)

    @staticmethod
    def resolve_needs_review(study: Study) -> bool:
        return bool(study.urgency)

    @staticmethod
    def resolve_progress(study: Study) -> float | None:
        return study.progress if study.state == State.ANALYSING else None

    @staticmethod
    def resolve_procedure(study: Study) -> str | None:
        return study.procedure or None

    @staticmethod
    def resolve_verdict(study: Study) -> str | None:
        return study.verdict or None


class StudyPage(Schema):
    studies: list[StudyOut]
    next: int | None = Field(description="Pass it as `before`. Null on the last page.")


class Automatic(Schema):
    """No clinician has verified it."""

    id: int
    created_at: datetime
    report_uid: str
    findings: Findings


class Signed(Schema):
    version: int
    signer: str
    signed_at: datetime
    result_id: int = Field(description="The automatic result that was reviewed.")
    report_uid: str
    exclusions: list[str]
    incomplete_cause: IncompleteCause | None
    gaps_acknowledged: bool
    advice: str = Field(description="On a repeat, as it was signed. Empty if none is advised.")
    findings: Findings

    @staticmethod
    def resolve_advice(report: Report) -> str:
        return report.advice.text

    @staticmethod
    def resolve_incomplete_cause(report: Report) -> IncompleteCause | None:
        return report.corrections.incomplete_cause

    @staticmethod
    def resolve_gaps_acknowledged(report: Report) -> bool:
        return report.corrections.gaps_acknowledged


class Results(Schema):
    automatic: Automatic | None
    signed: list[Signed] = Field(description="Oldest first. The last one counts.")


class Curve(Schema):
    """One value for each analysed frame, in time order."""

    result_id: int
    time_s: list[float]
    recording: list[int] = Field(description="A position in `recording_uids`.")
    recording_uids: list[str]
    frame_number: list[int] = Field(description="From 1, within its recording.")
    usable: list[bool]
    visibility: list[float]
    bbps: list[int] | None = Field(description="Null for a capsule study.")


class Video(Schema):
    """A plain video needs `family_name` and `patient_id`. A DICOM file needs none of these."""

    family_name: str | None = None
    given_name: str | None = None
    patient_id: str | None = None
    birth_date: date | None = None
    sex: str | None = Field(None, description="F, M or O.")
    performed_on: date | None = Field(None, description="By default, today.")
    procedure: Procedure | None = Field(None, description="By default, told from the picture.")
    endoscopist: str | None = None
    accession_number: str | None = None
    batch: str | None = Field(None, description="Videos alike in this and all above are one study.")
    number: int | None = Field(None, description="The video's place in its batch.")
    count: int | None = Field(
        None, description="How many videos the batch has. Any that does not come is a gap."
    )


class UploadOut(Schema):
    id: int
    stage: Stage
    reason: str
    study_id: int | None
