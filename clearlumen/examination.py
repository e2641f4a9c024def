"""From files to findings: where the DICOM side meets the models. No Django here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clearlumen.completeness import (
    RecordingPart,
    capsule_gaps,
    colonoscopy_gaps,
    names,
    untimed_images,
)
from clearlumen.selection import OutputStore, RecordingSelection, Selector
from clearlumen.sources import Source, StudyFiles, open_recordings, read_sources, study_in
from dicom_node.errors import DicomError
from dicom_node.objects.header import Header, ObjectKind, is_dicom
from dicom_node.objects.image_series import Numbering
from dicom_node.objects.procedure import ProcedureHint, is_sigmoidoscopy
from dicom_node.objects.timing import stated_duration_s
from dicom_node.syntaxes import VIDEO_FILE_SYNTAX
from ml.errors import RecordingError
from ml.findings import Gap, Procedure
from ml.pipeline.analysis import Analysis, Timeline, conclude
from ml.pipeline.outputs import OnProgress, compute_outputs
from ml.runtime.model import Model
from ml.scoring.segments import Landmarks, check_landmarks
from ml.video.recording import video_file

MOST_CAUSES = 5  # in one message


class NothingToScoreError(Exception):
    """The files are sound, but they are no examination of the colon."""


class NothingSoundError(RecordingError):
    """All that may show the colon is damaged or missing."""

    def __init__(self, message: str, damaged_uids: list[str]) -> None:
        super().__init__(message)
        self.damaged_uids = damaged_uids


@dataclass(frozen=True)
class Examination:
    sources: list[Header]  # in the order that key frames and the track count them
    analysis: Analysis
    damaged_uids: list[str]  # of the recordings that are gaps


def examine(
    files: StudyFiles,
    model: Model,
    procedure: Procedure | None = None,
    landmarks_s: Landmarks | None = None,
    on_progress: OnProgress | None = None,
    evidence: bool = True,
    store: OutputStore | None = None,
) -> Examination:
    """Score the DICOM recordings of one study as a whole. What it lacks becomes its gaps."""
    if landmarks_s:
        check_landmarks(landmarks_s)
    try:
        sources = read_sources(files.recordings)
    except DicomError as error:
        raise RecordingError(str(error)) from error
    selection = Selector(model, procedure, store, on_progress).select(sources, files.recordings)
    damaged: list[str] = [s.header.instance_uid for s in sources if s.path in selection.faults]
    if not (scored := [source for source in sources if source.path in selection.scored]):
        if causes := _causes(sources, selection, files):
            raise NothingSoundError(causes, damaged)
        no_video = "The study holds no video, and stills are not scored."
        raise NothingToScoreError(next(iter(selection.left_out.values()), no_video))
    timeline = Timeline(open_recordings(scored), [selection.scored[each.path] for each in scored])
    headers = [source.header for source in scored]
    analysis = conclude(
        timeline,
        model,
        landmarks_s,
        evidence,
        sigmoidoscopy=say_sigmoidoscopy(headers),
        gaps=[*files.gaps, *_gaps(sources, selection, timeline, files)],
    )
    return Examination(headers, analysis, damaged)


def examine_files(
    paths: Sequence[Path],
    model: Model,
    procedure: Procedure | None,
    landmarks_s: Landmarks | None = None,
    on_progress: OnProgress | None = None,
    evidence: bool = False,
) -> Examination:
    """One plain video, which has no sources, or the files and folders of one DICOM study."""
    given = model, procedure, landmarks_s, on_progress, evidence
    if len(paths) != 1 or paths[0].is_dir():
        with study_in(paths) as files:
            return examine(files, *given)
    if is_dicom(paths[0]):
        return examine(StudyFiles(paths), *given)
    video = video_file(paths[0])
    timeline = Timeline([video], [compute_outputs(video, model, procedure, on_progress)])
    return Examination([], conclude(timeline, model, landmarks_s, evidence), [])


def analyse_file(
    path: Path,
    model: Model,
    procedure: Procedure | None,
    landmarks_s: Landmarks | None = None,
    evidence: bool = False,
) -> Analysis:
    return examine_files([path], model, procedure, landmarks_s, evidence=evidence).analysis


def say_sigmoidoscopy(headers: Sequence[Header]) -> bool:
    """Some do, and none of the others names a colonoscopy."""
    others = [header for header in headers if not is_sigmoidoscopy(header.dataset)]
    is_denied = any(header.hint is ProcedureHint.COLONOSCOPY for header in others)
    return len(others) < len(headers) and not is_denied


def _causes(sources: Sequence[Source], selection: RecordingSelection, files: StudyFiles) -> str:
    causes = [
        f"{name} cannot be scored. {fault}" if len(sources) > 1 or files.gaps else str(fault)
        for source, name in zip(sources, names([each.header for each in sources]), strict=True)
        if (fault := selection.faults.get(source.path))
    ]
    causes += [gap.cause for gap in files.gaps]
    if files.stills.untimed and not selection.left_out:
        causes.append(untimed_images(files.stills))
    if len(causes) > MOST_CAUSES:
        listed = MOST_CAUSES - 1
        causes[listed:] = [f"{len(causes) - listed} more are damaged or missing."]
    return " ".join(causes)


def _gaps(
    sources: Sequence[Source], selection: RecordingSelection, timeline: Timeline, files: StudyFiles
) -> list[Gap]:
    tracks = iter(timeline.tracks())
    parts, others = [], set(files.stills.numbering)
    for source, name in zip(sources, names([each.header for each in sources]), strict=True):
        header = source.header
        if source.path in selection.scored:
            parts.append(RecordingPart(header, next(tracks)))
        elif fault := selection.faults.get(source.path):
            length_s = _lost_s(header, fault, timeline.procedure)
            gap = Gap(cause=f"{name} cannot be scored. {fault}", length_s=length_s)
            parts.append(RecordingPart(header, None, gap))
        else:
            others.add(Numbering.of(header))
    if timeline.procedure is Procedure.CAPSULE:
        return capsule_gaps(parts, files.stills, others, files.explained_numbers)
    return colonoscopy_gaps(parts, others, files.explained_numbers)


def _lost_s(header: Header, fault: RecordingError, procedure: Procedure) -> float | None:
    if procedure is Procedure.CAPSULE:  # its video plays much faster than it was taken
        return None if header.kind is ObjectKind.VIDEO else fault.stated_s
    lengths_s = [fault.stated_s]
    if header.transfer_syntax_uid != VIDEO_FILE_SYNTAX:  # there we counted what was left of it
        lengths_s.append(stated_duration_s(header.dataset, header.frame_count or 0))
    return max((each for each in lengths_s if each and 0 < each < math.inf), default=None)
