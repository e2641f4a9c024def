"""The structured report: a TID 1500 measurement report. The automatic one is unverified."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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
from dicom_node.results.measurements import Group, finding_groups, key_frame_group, procedure_code
from dicom_node.results.segmentation import SEGMENT_NUMBER
from ml.findings import KeyFrame

_SERIES = Series("SR", 9001, "Bowel preparation report")
_CONTAINS = sr.RelationshipTypeValues.CONTAINS


@dataclass(frozen=True)
class Evidence:
    """A key frame and the objects that show it."""

    key_frame: KeyFrame
    key_image: Dataset
    segmentation: Dataset
    segmentation_frame: int


def build_report(
    context: ResultContext, evidence: Sequence[Evidence], predecessor: Header | None
) -> Dataset:
    groups: list[Any] = [
        measurement_group(context, group, _cited_by(context, group, evidence))
        for group in finding_groups(context.findings)
    ]
    groups += [_evidence_group(context, each, number) for number, each in enumerate(evidence, 1)]
    cited = [source.dataset for source in context.sources]
    cited += [shown for each in evidence for shown in (each.key_image, each.segmentation)]
    procedure, predecessors = procedure_code(context.findings), [predecessor] if predecessor else []
    dataset = measurement_report(context, _SERIES, procedure, groups, cited, predecessors)
    dataset.VerificationFlag = "UNVERIFIED"
    dataset.PreliminaryFlag = "PRELIMINARY"
    return dataset


def measurement_report(
    context: ObjectContext,
    series: Series,
    procedure: Code | sr.CodedConcept,
    groups: Sequence[Any],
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
    )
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
        source_images=images, **_group_arguments(context, group)
    )
    template[0].ContentSequence.extend(
        sr.TextContentItem(name, value, _CONTAINS) for name, value in group.texts if value.strip()
    )
    return template


def _cited_by(
    context: ResultContext, group: Group, evidence: Sequence[Evidence]
) -> list[sr.SourceImageForMeasurementGroup]:
    """A segment cites its key frames; the other groups cite the whole recordings."""
    if group.segment is None:
        cited: list[tuple[Header, list[int] | None]] = [(each, None) for each in context.sources]
    else:
        frames = [each.key_frame for each in evidence if each.key_frame.segment is group.segment]
        cited = [(context.sources[each.recording], context.frame_numbers(each)) for each in frames]
    return [
        sr.SourceImageForMeasurementGroup(source.sop_class_uid, source.instance_uid, numbers)
        for source, numbers in cited
    ]


def _evidence_group(
    context: ResultContext, evidence: Evidence, number: int
) -> sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    key_frame, segmentation = evidence.key_frame, evidence.segmentation
    source = context.sources[key_frame.recording]
    # Not `from_segmentation`: that cites the SEG's frame number as if it were the video's.
    mask = sr.ReferencedSegmentationFrame(
        segmentation.SOPClassUID,
        segmentation.SOPInstanceUID,
        evidence.segmentation_frame,
        SEGMENT_NUMBER,
        sr.SourceImageForSegmentation(
            source.sop_class_uid, source.instance_uid, context.frame_numbers(key_frame)
        ),
    )
    # dciodvfy allows a frame number or a segment number here, not both. There is one segment.
    del mask[0].ReferencedSOPSequence[0].ReferencedSegmentNumber
    template = sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        referenced_segment=mask,
        finding_type=codes.CONTENT,
        **_group_arguments(context, key_frame_group(context.findings, key_frame, number)),
    )
    template[0].ContentSequence.append(
        sr.ImageContentItem(
            standard.DCM.IllustrationOfROI,
            evidence.key_image.SOPClassUID,
            evidence.key_image.SOPInstanceUID,
            relationship_type=_CONTAINS,
        )
    )
    return template


def _group_arguments(context: ObjectContext, group: Group) -> dict[str, Any]:
    parameters = [f"{name}={value}" for name, value in context.algorithm_parameters.items()]
    return {
        "tracking_identifier": sr.TrackingIdentifier(context.uid(group.name), group.name),
        "algorithm_id": sr.AlgorithmIdentification(MANUFACTURER, SOFTWARE_VERSION, parameters),
        "finding_sites": [sr.FindingSite(group.site)] if group.site else None,
        "measurements": [
            sr.Measurement(name, float(value), unit)
            for name, value, unit in group.numbers
            if value is not None
        ],
        "qualitative_evaluations": [sr.QualitativeEvaluation(*answer) for answer in group.answers],
    }
