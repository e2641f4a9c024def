"""An analysis or its withdrawal as DICOM objects, with their pictures drawn."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from clearlumen.drawing.key_images import captioned
from clearlumen.drawing.summary import automatic_summary, withdrawal_summary
from dicom_node.objects.header import Header
from dicom_node.results import retraction, writer
from dicom_node.results.context import Patient, ResultFiles
from ml.findings import Findings, KeyFrame
from ml.track import Track


def write_results(
    sources: Sequence[Header],
    findings: Findings,
    track: Track,
    key_frames: Sequence[KeyFrame],
    folder: Path,
    *,
    seed: str,
    predecessor: Path | None = None,
    patient: Patient | None = None,
) -> ResultFiles:
    created = datetime.now()
    return writer.write_results(
        sources,
        findings,
        key_frames,
        folder,
        summary=automatic_summary(findings, track, created),
        illustrate=partial(captioned, findings),
        seed=seed,
        created=created,
        predecessor=predecessor,
        patient=patient,
    )


def write_retraction(
    earlier: Sequence[Path], reason: str, folder: Path, *, seed: str
) -> ResultFiles:
    created = datetime.now()
    summary = withdrawal_summary(created)
    return retraction.write_retraction(
        earlier, reason, folder, summary=summary, seed=seed, created=created
    )
