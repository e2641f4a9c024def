"""A stored automatic result, written again under a corrected patient. It needs no video."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydicom import dcmread
from pydicom.uid import SegmentationStorage

from dicom_node.objects.header import read_header
from dicom_node.results.context import ObjectContext, Patient
from dicom_node.results.writer import ResultFiles, save_results


def refile_results(
    paths: Sequence[Path], patient: Patient, folder: Path, *, seed: str
) -> ResultFiles:
    """`paths` are those of `ResultFiles`. Each gets new UIDs, or an archive would keep the old."""
    context = ObjectContext([read_header(paths[-1])], seed, datetime.now())
    datasets = [dcmread(path) for path in paths]
    own = (uid for each in datasets for uid in (each.SOPInstanceUID, each.SeriesInstanceUID))
    renamed = {uid: context.uid(uid) for uid in own}
    for dataset in datasets:
        for element in dataset.iterall():
            if element.VR == "UI" and element.VM == 1:
                element.value = renamed.get(element.value, element.value)
        patient.write_to(dataset)
        context.write_time_to(dataset)
    *evidence, report = datasets
    report.pop("PredecessorDocumentsSequence", None)  # they belong to the other patient
    key_images = [each for each in evidence if each.SOPClassUID != SegmentationStorage]
    segmentations = [each for each in evidence if each.SOPClassUID == SegmentationStorage]
    return save_results(report, key_images, segmentations, folder)
