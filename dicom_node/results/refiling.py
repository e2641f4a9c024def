"""A stored automatic result, written again under a corrected patient. It needs no video."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydicom import dcmread

from dicom_node.objects.header import read_header
from dicom_node.results.context import ObjectContext, Patient, ResultFiles, save_objects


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
    datasets[-1].pop("PredecessorDocumentsSequence", None)  # they belong to the other patient
    return save_objects({f"refiled-{n}": each for n, each in enumerate(datasets, 1)}, folder)
