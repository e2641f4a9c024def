"""From a recording, or the files of one study, to its result."""

import os
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

from clearlumen.api.models import StrPath, as_procedure, default_model
from clearlumen.api.result import Basis, Result, Times, as_landmarks, as_result
from clearlumen.examination import (
    Examination,
    NothingToScoreError,
    examine_files,
    say_sigmoidoscopy,
)
from dicom_node.errors import DicomError
from ml.errors import InputError
from ml.pipeline.outputs import OnProgress
from ml.runtime.model import Model
from ml.scoring.colonoscopy.bbps import unscored


def analyze(
    path: StrPath | Iterable[StrPath],
    *,
    procedure: str | None = None,
    landmarks: Times | None = None,
    out: StrPath | None = None,
    model: Model | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Score a DICOM or plain video file, or one DICOM study as a folder or a list of its files.

    Args:
        procedure: "colonoscopy" or "capsule". By default it is detected.
        landmarks: When the right, transverse and left segments start, or the cecum alone,
            in seconds or as "m:ss". They are taken as certain.
        out: A folder for the DICOM results, and for the files of `Result.save`.
        model: From `load_model`. The default one is loaded once, on first use.
        on_progress: Is called with the share that is done.

    Raises:
        InputError: The recording is damaged, or an argument is wrong. Any verdict returns.
        OSError: A file cannot be opened.
    """
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else list(map(Path, path))
    chosen = None if procedure is None else as_procedure(procedure)
    landmarks_s = as_landmarks(landmarks)
    if out:  # so that a bad folder fails before the long part
        Path(out).mkdir(parents=True, exist_ok=True)
    model = model or default_model()
    try:
        examination = examine_files(paths, model, chosen, landmarks_s, on_progress, bool(out))
        analysis = examination.analysis
        basis = Basis(model.bundle, analysis.track, say_sigmoidoscopy(examination.sources))
        result = as_result(analysis.findings, basis)
        if out and not result.skip_reason:
            _write_dicom(examination, paths[0], Path(out))
            result.save(Path(out))
    except NothingToScoreError as error:
        nothing = {"frames_analysed": 0, "frames_usable": 0, "duration_s": 0}
        findings = unscored(
            str(error), skip_reason=str(error), bundle=model.bundle.identity, **nothing
        )
        return as_result(findings, Basis(model.bundle))
    except DicomError as error:
        raise InputError(str(error)) from error
    return result


def _write_dicom(examination: Examination, file: Path, out: Path) -> None:
    # highdicom takes a second to load.
    from clearlumen.plain_video import describe_video_file
    from clearlumen.results import write_results

    sources, analysis = examination.sources or [describe_video_file(file)], examination.analysis
    write_results(
        sources, analysis.findings, analysis.track, analysis.key_frames, out, seed=uuid4().hex
    )
