"""The structured report: a TID 1500 measurement report. The automatic one is unverified."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from highdicom import sr
from highdicom.sr.utils import collect_evidence
from pydicom import Dataset
from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code
from pydicom.uid import ComprehensiveSRStorage

from dicom_node.identity import MANUFACTURER, SOFTWARE_VERSION, derived_uid
from dicom_node.objects.attributes import item
from dicom_node.objects.header import Header
from dicom_node.results import codes
from dicom_node.results.context import ObjectContext, ResultContext, Series, reference
from dicom_node.results.measurements import (
    OVERALL_GROUP,
    Group,
    finding_groups,
    key_frame_group,
    procedure_code,
)
from ml.findings import KeyFrame

_SERIES = Series("SR", 9001, "Bowel preparation report")
_CONTAINS = sr.RelationshipTypeValues.CONTAINS
_SUMMARY_COLUMNS = 72  # OHIF does not wrap it


@dataclass(frozen=True)
class Evidence:
    """A key frame and the image that shows it."""

    key_frame: KeyFrame
    key_image: Dataset


def build_report(
    context: ResultContext, summary: str, evidence: Sequence[Evidence], predecessor: Header | None
) -> Dataset:
    """It cites no segmentation, since an archive behind OHIF is sent none."""
    groups = [
        measurement_group(context, group, _cited_by(context, group, evidence))
        for group in finding_groups(context.findings)
    ]
    groups += [_evidence_group(context, each, number) for number, each in enumerate(evidence, 1)]
    cited = [source.dataset for source in context.sources]
    cited += [each.key_image for each in evidence]
    procedure, predecessors = procedure_code(context.findings), [predecessor] if predecessor else []
    dataset = measurement_report(context, _SERIES, procedure, summary, groups, cited, predecessors)
    dataset.VerificationFlag = "UNVERIFIED"
    dataset.PreliminaryFlag = "PRELIMINARY"
    return dataset


def measurement_report(
    context: ObjectContext,
    series: Series,
    procedure: Code | sr.CodedConcept,
    summary: str,
    groups: Sequence[sr.MeasurementsAndQualitativeEvaluations],
    cited: Sequence[Dataset],
    predecessors: Sequence[Header],
    person: sr.ObserverContext | None = None,
) -> Dataset:
    device = sr.DeviceObserverIdentifyingAttributes(uid=derived_uid("device"), name=MANUFACTURER)
    [content] = sr.MeasurementReport(
        observation_context=sr.ObservationContext(
            observer_person_context=person,
            observer_device_context=sr.ObserverContext(standard.DCM.Device, device),
        ),
        procedure_reported=procedure,
        imaging_measurements=groups,
        title=codes.TITLE,
    )
    *_, measurements = content.ContentSequence
    for position, each in enumerate(_algorithm(context)):
        measurements.ContentSequence.insert(position, each)
    content.ContentSequence.insert(len(content.ContentSequence) - 1, _summary(summary))
    # Viewers run the items of a continuous container together, without their names.
    for container in (content, measurements, *(group[0] for group in groups)):
        container.ContinuityOfContent = "SEPARATE"
    dataset = context.new_object(ComprehensiveSRStorage, series, 1)
    dataset.update(content)
    dataset.CompletionFlag = "COMPLETE"
    dataset.PerformedProcedureCodeSequence = []
    dataset.ReferencedPerformedProcedureStepSequence = []
    if cited:
        dataset.CurrentRequestedProcedureEvidenceSequence, _ = collect_evidence(
            cited, content, dataset.StudyInstanceUID
        )
    if predecessors:
        earlier = [
            item(SeriesInstanceUID=each.series_uid, ReferencedSOPSequence=[reference(each)])
            for each in predecessors
        ]
        dataset.PredecessorDocumentsSequence = [
            item(StudyInstanceUID=dataset.StudyInstanceUID, ReferencedSeriesSequence=earlier)
        ]
    return dataset


def measurement_group(
    context: ObjectContext, group: Group, images: Sequence[sr.SourceImageForMeasurementGroup]
) -> sr.MeasurementsAndQualitativeEvaluations:
    template = sr.MeasurementsAndQualitativeEvaluations(
        tracking_identifier=sr.TrackingIdentifier(context.uid(group.name), group.name),
        finding_type=group.finding,
        finding_sites=[sr.FindingSite(group.site)] if group.site else None,
        measurements=[
            _measurement(name, value, unit)
            for name, value, unit in group.numbers
            if value is not None
        ],
        qualitative_evaluations=[sr.QualitativeEvaluation(*answer) for answer in group.answers],
        source_images=images,
    )
    template[0].ContentSequence.extend(
        sr.TextContentItem(name, value, _CONTAINS) for name, value in group.texts if value.strip()
    )
    return template


def _measurement(name: Code, value: float, unit: Code) -> sr.Measurement:
    """To a tenth. highdicom would write a score of 2 as `2.0`."""
    rounded = round(float(value), 1)
    measurement = sr.Measurement(name, rounded, unit)
    measurement[0].MeasuredValueSequence[0].NumericValue = f"{rounded:.1f}".removesuffix(".0")
    return measurement


def _summary(summary: str) -> sr.TextContentItem:
    lines = (textwrap.wrap(line, _SUMMARY_COLUMNS) or [""] for line in summary.splitlines())
    return sr.TextContentItem(standard.DCM.Finding, "\r\n".join(chain(*lines)), _CONTAINS)


def _algorithm(context: ObjectContext) -> sr.AlgorithmIdentification:
    parameters = [f"{name}={value}" for name, value in context.algorithm_parameters.items()]
    return sr.AlgorithmIdentification(MANUFACTURER, SOFTWARE_VERSION, parameters)


def _cited_by(
    context: ResultContext, group: Group, evidence: Sequence[Evidence]
) -> list[sr.SourceImageForMeasurementGroup]:
    """The whole study's group cites the recordings, and a segment's cites its key frames."""
    if group.name == OVERALL_GROUP:
        return [
            sr.SourceImageForMeasurementGroup(each.sop_class_uid, each.instance_uid)
            for each in context.sources
        ]
    frames = (each.key_frame for each in evidence if group.segment)
    return [_source_frame(context, each) for each in frames if each.segment is group.segment]


def _source_frame(context: ResultContext, key_frame: KeyFrame) -> sr.SourceImageForMeasurementGroup:
    source = context.sources[key_frame.recording]
    return sr.SourceImageForMeasurementGroup(
        source.sop_class_uid, source.instance_uid, context.frame_numbers(key_frame)
    )


def _evidence_group(
    context: ResultContext, evidence: Evidence, number: int
) -> sr.MeasurementsAndQualitativeEvaluations:
    group = key_frame_group(context.findings, evidence.key_frame, number)
    template = measurement_group(context, group, [_source_frame(context, evidence.key_frame)])
    template[0].ContentSequence.append(
        sr.ImageContentItem(
            standard.DCM.IllustrationOfROI,
            evidence.key_image.SOPClassUID,
            evidence.key_image.SOPInstanceUID,
            relationship_type=_CONTAINS,
        )
    )
    return template
