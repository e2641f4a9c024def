"""One result as DICOM files that join the source study."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydicom import Dataset

from dicom_node.errors import DicomError
from dicom_node.objects.header import Header, read_header
from dicom_node.objects.joining import as_sent
from dicom_node.results.context import Patient, ResultContext, save_object
from dicom_node.results.key_images import build_key_image
from dicom_node.results.report import Evidence, build_report
from dicom_node.results.segmentation import build_segmentation, stored_mask
from ml.findings import Findings, KeyFrame


@dataclass(frozen=True)
class ResultFiles:
    report: Path
    report_uid: str
    key_images: list[Path]
    segmentations: list[Path]

    @property
    def paths(self) -> list[Path]:
        """In the order to send them: the report comes after what it cites."""
        return [*self.key_images, *self.segmentations, self.report]


def write_results(
    sources: Sequence[Header],
    findings: Findings,
    key_frames: Sequence[KeyFrame],
    folder: Path,
    *,
    seed: str,
    created: datetime | None = None,
    predecessor: Path | None = None,
    patient: Patient | None = None,
) -> ResultFiles:
    """The same seed gives the same UIDs, so a step that runs twice makes one result.

    A PACS keeps the first object that it gets under a UID: a changed result needs a new seed.
    """
    if len({(source.study_uid, patient or source.patient_id) for source in sources}) != 1:
        raise DicomError("A result needs sources from exactly one study and one patient.")
    sources, key_frames = as_sent(sources, key_frames)
    context = ResultContext(sources, seed, created or datetime.now(), patient, findings=findings)
    segmentations: list[Dataset] = []
    evidence: list[Evidence] = []
    for number, frames in enumerate(_by_source(key_frames), 1):
        segmentations.append(build_segmentation(context, frames, number))
        for position, key_frame in enumerate(frames, 1):
            key_image = build_key_image(context, key_frame, len(evidence) + 1)
            evidence.append(Evidence(key_frame, key_image, segmentations[-1], position))
    report = build_report(context, evidence, read_header(predecessor) if predecessor else None)
    return save_results(report, [each.key_image for each in evidence], segmentations, folder)


def save_results(
    report: Dataset, key_images: Sequence[Dataset], segmentations: Sequence[Dataset], folder: Path
) -> ResultFiles:
    def save_numbered(name: str, datasets: Sequence[Dataset]) -> list[Path]:
        return [save_object(each, folder / f"{name}-{n}.dcm") for n, each in enumerate(datasets, 1)]

    return ResultFiles(
        key_images=save_numbered("key-image", key_images),
        segmentations=save_numbered("segmentation", segmentations),
        report=save_object(report, folder / "report.dcm"),
        report_uid=report.SOPInstanceUID,
    )


def _by_source(key_frames: Sequence[KeyFrame]) -> list[list[KeyFrame]]:
    """Each frame once and in order, split also where a stream changes its picture size."""
    unique = {(each.recording, each.frame_number): each for each in key_frames}
    groups = defaultdict(list)
    for _, key_frame in sorted(unique.items()):
        groups[key_frame.recording, stored_mask(key_frame).shape].append(key_frame)
    return list(groups.values())
