"""One result as DICOM files that join the source study."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from dicom_node.errors import DicomError
from dicom_node.objects.header import Header, read_header
from dicom_node.objects.joining import as_sent
from dicom_node.results.context import Patient, ResultContext, ResultFiles, save_objects
from dicom_node.results.images import AUTOMATIC_SERIES, Illustration, build_key_image, build_summary
from dicom_node.results.report import Evidence, build_report
from dicom_node.results.segmentation import build_segmentation, stored_mask
from ml.findings import Findings, KeyFrame


def write_results(
    sources: Sequence[Header],
    findings: Findings,
    key_frames: Sequence[KeyFrame],
    folder: Path,
    *,
    summary: Illustration,
    illustrate: Callable[[KeyFrame], Illustration],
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
    unique = {(each.recording, each.frame_number): each for each in key_frames}
    key_frames = [unique[place] for place in sorted(unique)]
    objects = {"summary": build_summary(context, summary, AUTOMATIC_SERIES)}
    evidence = []
    for number, key_frame in enumerate(sorted(key_frames, key=lambda each: each.time_s), 1):
        key_image = build_key_image(context, key_frame, illustrate(key_frame), number + 1)
        objects[f"key-image-{number}"] = key_image
        evidence.append(Evidence(key_frame, key_image))
    for number, frames in enumerate(_by_source(key_frames), 1):
        objects[f"segmentation-{number}"] = build_segmentation(context, frames, number)
    earlier = read_header(predecessor) if predecessor else None
    objects["report"] = build_report(context, summary.text, evidence, earlier)
    return save_objects(objects, folder)


def _by_source(key_frames: Sequence[KeyFrame]) -> list[list[KeyFrame]]:
    """Split also where a stream changes its picture size."""
    groups = defaultdict(list)
    for key_frame in key_frames:
        groups[key_frame.recording, stored_mask(key_frame).shape].append(key_frame)
    return list(groups.values())
