"""The automatic SRs of synthetic studies. Signing and amending need one."""

from io import BytesIO

from pydicom import FileMetaDataset, dcmread
from pydicom.uid import MPEG4HP41, UID, VideoEndoscopicImageStorage

from clearlumen.identity import PATIENT_FIELDS
from clearlumen.wording import result_in_words
from dicom_node.objects.attributes import item
from dicom_node.objects.header import summarise
from dicom_node.results.context import Patient, ResultContext
from dicom_node.results.report import build_report
from ml.findings import Findings
from webapp.demo.rows import Row

VIDEO_UID = "2.25.4"  # of the recording that no synthetic study has


class AutomaticReports:
    """Building an SR takes twenty times as long as copying one, so like findings share theirs."""

    def __init__(self) -> None:
        self._built: dict[int, bytes] = {}

    def of(self, study: Row, findings: Findings, uid: str) -> bytes:
        if id(findings) not in self._built:
            self._built[id(findings)] = _build(study, findings)
        report = dcmread(BytesIO(self._built[id(findings)]))
        Patient(*(study[name] for name in PATIENT_FIELDS)).write_to(report)
        report.SOPInstanceUID = report.file_meta.MediaStorageSOPInstanceUID = UID(uid)
        report.SeriesInstanceUID = f"{uid}.1"
        report.StudyDate, report.AccessionNumber = study["study_date"], study["accession_number"]
        for part in (report, *report.CurrentRequestedProcedureEvidenceSequence):
            part.StudyInstanceUID = study["uid"]
        report.save_as(file := BytesIO())
        return file.getvalue()


def _build(study: Row, findings: Findings) -> bytes:
    video = item(
        SOPClassUID=VideoEndoscopicImageStorage,
        SOPInstanceUID=VIDEO_UID,
        SeriesInstanceUID=f"{VIDEO_UID}.1",
        StudyInstanceUID=study["uid"],
    )
    video.file_meta = FileMetaDataset(item(TransferSyntaxUID=MPEG4HP41))
    context = ResultContext(
        [summarise(video)], "synthetic", study["received_at"], findings=findings
    )
    report = build_report(context, f"Synthetic: {result_in_words(findings)}.", [], None)
    report.save_as(file := BytesIO(), enforce_file_format=True)
    return file.getvalue()
