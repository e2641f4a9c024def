"""From files to findings: where the DICOM side meets the models. No Django here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dicom_node.errors import DicomError
from dicom_node.header import Header, is_dicom
from dicom_node.procedure import ProcedureHint
from ml.analysis import Analysis, OnProgress, analyse
from ml.errors import RecordingError
from ml.findings import Procedure
from ml.runtime.model import Model
from ml.segments import Landmarks
from ml.video.recording import video_file
from webapp.sources import open_recordings, read_sources

PROCEDURES = {
    ProcedureHint.COLONOSCOPY: Procedure.COLONOSCOPY,
    ProcedureHint.CAPSULE: Procedure.CAPSULE,
}


class NothingToScoreError(Exception):
    """The files are sound, but they are no examination of the colon."""


@dataclass(frozen=True)
class Examination:
    sources: list[Header]  # in the order that key frames and the track count them
    analysis: Analysis


def examine(
    paths: Sequence[Path],
    model: Model,
    procedure: Procedure | None = None,
    landmarks_s: Landmarks | None = None,
    on_progress: OnProgress | None = None,
    evidence: bool = True,
) -> Examination:
    """Score the DICOM recordings of one study as a whole."""
    try:
        sources = read_sources(paths)
        if procedure is None:
            sources = [each for each in sources if each.header.hint is not ProcedureHint.UPPER_GI]
            procedure = _stated_procedure([source.header for source in sources])
        headers = [source.header for source in sources]
        analysis = analyse(
            open_recordings(sources), model, procedure, landmarks_s, on_progress, evidence
        )
        return Examination(headers, analysis)
    except DicomError as error:
        raise RecordingError(str(error)) from error


def _stated_procedure(headers: list[Header]) -> Procedure | None:
    if not headers:
        raise NothingToScoreError("The header says that this examines the upper GI tract.")
    stated = {PROCEDURES[header.hint] for header in headers if header.hint in PROCEDURES}
    if len(stated) > 1:
        raise RecordingError("the study mixes colonoscopy and capsule recordings")
    return stated.pop() if stated else None


def analyse_file(
    path: Path,
    model: Model,
    procedure: Procedure | None,
    landmarks_s: Landmarks | None = None,
    evidence: bool = False,
) -> Analysis:
    """One recording, as DICOM or plain video."""
    if is_dicom(path):
        return examine([path], model, procedure, landmarks_s, evidence=evidence).analysis
    return analyse([video_file(path)], model, procedure, landmarks_s, evidence=evidence)
