"""An SR and a summary image that withdraw earlier ones. They give no verdict or score."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from highdicom import sr
from pydicom.sr.codedict import codes as standard

from dicom_node.objects.header import read_header
from dicom_node.results import codes
from dicom_node.results.context import ObjectContext, ResultFiles, Series, save_objects
from dicom_node.results.images import Illustration, build_later_summary
from dicom_node.results.measurements import OVERALL_GROUP, Group
from dicom_node.results.report import measurement_group, measurement_report

_SERIES = Series("SR", 9006, "Bowel preparation report, withdrawn")
_SUMMARY_SERIES_NUMBER = 9008
WITHDRAWAL_NOTICE = (
    "The earlier bowel preparation result is withdrawn. Do not use its verdict or scores."
)


def write_retraction(
    earlier: Sequence[Path],
    reason: str,
    folder: Path,
    *,
    summary: Illustration,
    seed: str,
    created: datetime,
) -> ResultFiles:
    """It is filed under the patient of the last of the `earlier` SRs, right or wrong."""
    predecessors = [read_header(path) for path in earlier]
    context = ObjectContext(predecessors[-1:], seed, created)
    group = Group(
        OVERALL_GROUP,
        None,
        [],
        answers=[(codes.RESULT_STATUS, codes.WITHDRAWN)],
        texts=[(standard.DCM.Comment, WITHDRAWAL_NOTICE), (codes.WITHDRAWAL_REASON, reason)],
    )
    content = sr.ContentSequence.from_sequence(predecessors[-1].dataset.ContentSequence[:-1])
    [procedure] = content.find(standard.DCM.ProcedureReported)
    groups = [measurement_group(context, group, [])]
    words = f"{summary.text}\nReason: {reason}"
    report = measurement_report(context, _SERIES, procedure.value, words, groups, [], predecessors)
    report.VerificationFlag = "UNVERIFIED"
    image = build_later_summary(context, summary, _SUMMARY_SERIES_NUMBER, "Withdrawn")
    return save_objects({"retraction-summary": image, "retraction": report}, folder)
