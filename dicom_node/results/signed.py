"""A signed report as a verified SR, a summary image and an encapsulated PDF.

Patient, study and evidence come from the automatic SR, so signing needs no video.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from highdicom import sr
from pydicom import Dataset, dcmread
from pydicom.sr.codedict import codes as standard
from pydicom.uid import EncapsulatedPDFStorage

from dicom_node.objects.attributes import code_item, item
from dicom_node.objects.header import Header
from dicom_node.results import codes
from dicom_node.results.context import Patient, ResultContext, ResultFiles, Series, save_objects
from dicom_node.results.images import Illustration, build_later_summary
from dicom_node.results.measurements import Group, finding_groups, procedure_code, stretch_group
from dicom_node.results.report import measurement_group, measurement_report
from ml.findings import DISCLAIMER, Corrections, Findings, Indication, automatic_scores

_REPORT = Series("SR", 9004, "Bowel preparation report, signed")
_PDF = Series("DOC", 9005, "Bowel preparation report, signed (PDF)")
_SUMMARY_SERIES_NUMBER = 9007
SIGNED_NOTICE = f"Scored by software, then reviewed and signed by a clinician. {DISCLAIMER}"
_LONGEST_NAME_BYTES = 64


@dataclass(frozen=True)
class Signature:
    family_name: str  # or the user name, for an account without a full name
    given_name: str
    user_name: str
    organisation: str
    at: datetime
    version: int
    amendment_reason: str

    @property
    def person_name(self) -> str:
        parts = (re.sub(r"[\^=\\]", " ", part) for part in (self.family_name, self.given_name))
        return "^".join(parts).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")


@dataclass(frozen=True)
class Review:
    automatic: Findings
    corrections: Corrections
    findings: Findings
    signature: Signature
    indication: Indication = Indication.UNKNOWN
    advice: str = ""  # on a repeat


def write_signed(
    review: Review,
    pdf: bytes,
    automatic_report: Header,
    predecessors: Sequence[Header],
    folder: Path,
    *,
    summary: Illustration,
    seed: str,
    patient: Patient | None = None,
) -> ResultFiles:
    """The PDF is the first of the files."""
    at = review.signature.at
    context = ResultContext([automatic_report], seed, at, patient, findings=review.findings)
    report = _verified_report(context, review, summary.text, predecessors)
    document = _encapsulated(context, pdf, report)
    report.InstanceNumber = document.InstanceNumber = version = review.signature.version
    status = "Signed" if version == 1 else f"Amended (version {version})"
    image = build_later_summary(context, summary, _SUMMARY_SERIES_NUMBER, status)
    objects = {"signed-pdf": document, "signed-summary": image, "signed-report": report}
    return save_objects(objects, folder)


def read_pdf(path: Path) -> bytes:
    dataset = dcmread(path)
    return dataset.EncapsulatedDocument[: dataset.EncapsulatedDocumentLength]


def _verified_report(
    context: ResultContext, review: Review, summary: str, predecessors: Sequence[Header]
) -> Dataset:
    signature, recordings = review.signature, _recordings(context.sources[0].dataset)
    images = [
        sr.SourceImageForMeasurementGroup(each.SOPClassUID, each.SOPInstanceUID)
        for each in recordings
    ]
    overall, *others = _reviewed_groups(review)
    groups = [measurement_group(context, overall, images)]
    groups += [measurement_group(context, group, []) for group in others]
    person = sr.PersonObserverIdentifyingAttributes(signature.person_name, signature.user_name)
    observer = sr.ObserverContext(standard.DCM.Person, person)
    procedure = procedure_code(review.findings)
    dataset = measurement_report(
        context, _REPORT, procedure, summary, groups, recordings, predecessors, observer
    )
    dataset.VerificationFlag = "VERIFIED"
    dataset.PreliminaryFlag = "FINAL"
    dataset.VerifyingObserverSequence = [
        item(
            VerifyingObserverName=signature.person_name,
            VerifyingObserverIdentificationCodeSequence=[],
            VerifyingOrganization=signature.organisation,
            VerificationDateTime=signature.at.strftime("%Y%m%d%H%M%S%z"),
        )
    ]
    return dataset


def _recordings(automatic_report: Dataset) -> list[Dataset]:
    """Not its key images, which an archive may never have been sent."""
    # highdicom would parse every group, which takes longer than all the rest of signing.
    *_, imaging_measurements = automatic_report.ContentSequence
    overall = next(
        each for each in imaging_measurements.ContentSequence if each.ValueType == "CONTAINER"
    )
    images = (each for each in overall.ContentSequence if each.ValueType == "IMAGE")
    sources = {image.ReferencedSOPSequence[0].ReferencedSOPInstanceUID for image in images}
    return [
        item(
            StudyInstanceUID=study.StudyInstanceUID,
            SeriesInstanceUID=series.SeriesInstanceUID,
            SOPClassUID=each.ReferencedSOPClassUID,
            SOPInstanceUID=each.ReferencedSOPInstanceUID,
        )
        for study in automatic_report.CurrentRequestedProcedureEvidenceSequence
        for series in study.ReferencedSeriesSequence
        for each in series.ReferencedSOPSequence
        if each.ReferencedSOPInstanceUID in sources
    ]


def _reviewed_groups(review: Review) -> list[Group]:
    automatic, corrections = review.automatic, review.corrections
    scores = automatic_scores(automatic, review.findings)
    known = [score for score in scores.values() if score is not None]
    total = sum(known) if len(known) == len(scores) else None
    whole = review.findings.automatic_score  # of the same stretch as the signed score
    groups = list(finding_groups(review.findings, SIGNED_NOTICE))
    overall = groups[0]
    overall.answers.append((codes.AUTOMATIC_VERDICT, codes.VERDICTS[automatic.verdict]))
    overall.answers += [(codes.EXCLUSION, codes.EXCLUSIONS[e]) for e in corrections.exclusions]
    if cause := corrections.incomplete_cause:
        overall.answers.append((codes.INCOMPLETE_CAUSE, codes.INCOMPLETE_CAUSES[cause]))
    if review.indication is not Indication.UNKNOWN:
        overall.answers.append((codes.INDICATION, codes.INDICATIONS[review.indication]))
    if review.findings.gaps:
        acknowledged = codes.YES_NO[corrections.gaps_acknowledged]
        overall.answers.append((codes.GAPS_ACKNOWLEDGED, acknowledged))
    if corrections.complete:
        overall.answers.append((codes.CONFIRMED_COMPLETE, codes.YES_NO[True]))
    overall.numbers += [
        (codes.AUTOMATIC_TOTAL, total, codes.ZERO_TO_NINE),
        (codes.AUTOMATIC_SCORE, automatic.score if whole is None else whole, codes.ZERO_TO_THREE),
        (codes.MARKED_END, corrections.end_s, codes.SECONDS),
    ]
    overall.texts += [
        (codes.REPEAT_ADVICE, review.advice),
        (codes.OVERRIDE_REASON, corrections.whole.reason if corrections.whole else ""),
        (codes.CLINICIAN_COMMENT, corrections.comment),
        (codes.AMENDMENT_REASON, review.signature.amendment_reason),
    ]
    for group in groups:
        if group.segment:
            group.numbers.append(
                (codes.AUTOMATIC_SCORE, scores[group.segment], codes.ZERO_TO_THREE)
            )
        if group.segment and (override := corrections.overrides.get(group.segment)):
            group.texts.append((codes.OVERRIDE_REASON, override.reason))
    return [*groups, *_marks_and_answers(corrections)]


def _marks_and_answers(corrections: Corrections) -> Iterator[Group]:
    for number, mark in enumerate(corrections.marks, 1):
        group = stretch_group(f"Marked stretch {number}", mark)
        group.answers.append((codes.MARK, codes.MARKS[mark.kind]))
        yield group
    for number, answer in enumerate(corrections.answers, 1):
        group = stretch_group(f"Answer {number}", answer)
        if isinstance(answer.score, int):
            group.numbers.append((codes.ANSWERED_SCORE, answer.score, codes.ZERO_TO_THREE))
        else:
            group.answers.append((codes.ANSWER, codes.ANSWERS[answer.score]))
        yield group


def _encapsulated(context: ResultContext, pdf: bytes, report: Dataset) -> Dataset:
    dataset = context.new_object(EncapsulatedPDFStorage, _PDF, 1)
    dataset.ConversionType = "WSD"
    dataset.AcquisitionDateTime = ""
    dataset.BurnedInAnnotation = "YES"
    dataset.DocumentTitle = "Bowel preparation report"
    dataset.ConceptNameCodeSequence = [code_item(standard.DCM.ImagingMeasurementReport)]
    dataset.VerificationFlag = "VERIFIED"
    dataset.SourceInstanceSequence = [
        item(
            ReferencedSOPClassUID=report.SOPClassUID,
            ReferencedSOPInstanceUID=report.SOPInstanceUID,
        )
    ]
    dataset.MIMETypeOfEncapsulatedDocument = "application/pdf"
    dataset.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    dataset.EncapsulatedDocumentLength = len(pdf)
    return dataset
