"""An SR that withdraws earlier ones. It gives the reason, and no verdict or score."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from highdicom import sr
from pydicom.sr.codedict import codes as standard

from dicom_node.objects.header import read_header
from dicom_node.results import codes
from dicom_node.results.context import ObjectContext, Series, save_object
from dicom_node.results.measurements import OVERALL_GROUP, Group
from dicom_node.results.report import measurement_group, measurement_report
from dicom_node.results.writer import ResultFiles

_SERIES = Series("SR", 9006, "Bowel preparation report, withdrawn")
_NOTICE = "The earlier bowel preparation result is withdrawn. Do not use its verdict or scores."


def write_retraction(
    earlier: Sequence[Path], reason: str, folder: Path, *, seed: str
) -> ResultFiles:
    """It is filed under the patient of the last of the `earlier` SRs, right or wrong."""
    predecessors = [read_header(path) for path in earlier]
    context = ObjectContext(predecessors[-1:], seed, datetime.now())
    group = Group(
        OVERALL_GROUP,
        None,
        [],
        answers=[(codes.RESULT_STATUS, codes.WITHDRAWN)],
        texts=[(standard.DCM.Comment, _NOTICE), (codes.WITHDRAWAL_REASON, reason)],
    )
    content = sr.ContentSequence.from_sequence(predecessors[-1].dataset.ContentSequence[:-1])
    [procedure] = content.find(standard.DCM.ProcedureReported)
    groups = [measurement_group(context, group, [])]
    report = measurement_report(context, _SERIES, procedure.value, groups, [], predecessors)
    report.VerificationFlag = "UNVERIFIED"
    path = save_object(report, folder / "retraction.dcm")
    return ResultFiles(path, report.SOPInstanceUID, key_images=[], segmentations=[])
