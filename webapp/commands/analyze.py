"""`clearlumen analyze`: no server, database or Django."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import click

from clearlumen.wording import as_text
from ml.errors import InputError
from ml.findings import Findings, Procedure, Segment
from ml.sheets import parse_seconds
from webapp.commands.shared import bundle_option, open_model, plain_errors, procedure_option

if TYPE_CHECKING:
    from dicom_node.objects.header import Header
    from ml.pipeline import Analysis


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@procedure_option("Override the detection.")
@click.option(
    "--landmarks",
    metavar="A[,B,C]",
    help="When the right, transverse and left segments start, or the cecum alone: "
    "in seconds, m:ss or h:mm:ss. Taken as certain.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the DICOM results there: report, key images and segmentations.",
)
@bundle_option
def command(
    file: Path,
    as_json: bool,
    procedure: Procedure | None,
    landmarks: str | None,
    out: Path | None,
    bundle: Path | None,
) -> None:
    """Score a DICOM or plain video file, or a folder of one study. Any verdict exits with 0."""
    with plain_errors():
        landmarks_s = None if landmarks is None else parse_landmarks(landmarks)
        findings = _analyze(file, procedure, landmarks_s, out, bundle)
    if out and findings.skip_reason:
        click.echo("There is nothing to score, so no DICOM results were written.", err=True)
    click.echo(findings.model_dump_json() if as_json else as_text(findings))


def parse_landmarks(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        if len(times_s := tuple(map(parse_seconds, text.split(",")))) in (1, len(Segment)):
            return times_s
    raise InputError("--landmarks takes one time or three, such as 5:10 or 310,402,530")


def _analyze(
    file: Path,
    procedure: Procedure | None,
    landmarks_s: tuple[float, ...] | None,
    out: Path | None,
    bundle: Path | None,
) -> Findings:
    from clearlumen.examination import NothingToScoreError, analyse_file, examine
    from clearlumen.sources import study_in
    from dicom_node.errors import DicomError
    from ml.scoring import unscored

    if out:
        out.mkdir(parents=True, exist_ok=True)  # so that a bad folder fails before the long part
    model = open_model(bundle)
    try:
        if file.is_dir():
            with study_in(file) as files:
                examination = examine(files, model, procedure, landmarks_s, evidence=bool(out))
            sources, analysis = examination.sources, examination.analysis
        else:
            sources, analysis = (
                [],
                analyse_file(file, model, procedure, landmarks_s, evidence=bool(out)),
            )
        if out and not analysis.findings.skip_reason:
            _write_results(file, sources, analysis, out)
    except NothingToScoreError as error:
        nothing = {"frames_analysed": 0, "frames_usable": 0, "duration_s": 0}
        return unscored(str(error), skip_reason=str(error), bundle=model.bundle.identity, **nothing)
    except DicomError as error:
        raise InputError(str(error)) from error
    return analysis.findings


def _write_results(file: Path, sources: "list[Header]", analysis: "Analysis", out: Path) -> None:
    from clearlumen.plain_video import describe_video_file
    from clearlumen.results import write_results
    from dicom_node.objects.header import is_dicom, read_header

    sources = sources or [read_header(file) if is_dicom(file) else describe_video_file(file)]
    write_results(
        sources, analysis.findings, analysis.track, analysis.key_frames, out, seed=uuid4().hex
    )
