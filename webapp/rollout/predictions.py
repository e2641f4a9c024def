"""One bundle's prediction for one signed study."""

from clearlumen.examination import NothingToScoreError
from ml.errors import RecordingError
from ml.findings import RULES, Corrections, Procedure, Verdict
from ml.scoring import correct
from webapp.bundles.active import model_of
from webapp.bundles.models import Prediction
from webapp.bundles.registry import bundle_of
from webapp.labelling.signed import landmarks_of, scores_of
from webapp.playback.recordings import source_instances
from webapp.studies.analysis.scoring import examine_study
from webapp.studies.models import Report


def predict(prediction: Prediction) -> None:
    """Its scores lie between the signed landmarks. A colonoscopy's verdict is reached unaided."""
    signed, result = prediction.report.findings, prediction.report.result
    if result.findings.bundle == prediction.bundle.identity and result.findings.rules == RULES:
        findings, track = result.findings, result.load_track()
    else:
        source_instances(result)  # raises if the video is gone
        try:
            examination = examine_study(result.study, model_of(prediction.bundle))
        except NothingToScoreError:
            prediction.release(verdict=Verdict.INDETERMINATE)
            return
        if [source.instance_uid for source in examination.sources] != result.source_uids:
            raise RecordingError("The study has gained a recording since it was signed.")
        findings, track = examination.analysis.findings, examination.analysis.track
    placed = findings
    if findings.procedure is signed.procedure:
        places = _places(prediction.report)
        placed = correct(findings, places, lambda: (track, bundle_of(findings.bundle)))
    verdict = (placed if findings.procedure is Procedure.CAPSULE else findings).verdict
    prediction.release(verdict=verdict, scores=scores_of(placed))


def _places(report: Report) -> Corrections:
    """What the signer said of where the colon lies, and nothing of how clean it is."""
    said = report.corrections
    return Corrections(
        landmarks_s=landmarks_of(report.findings),
        cecum_s=said.cecum_s,
        end_s=said.end_s,
        complete=said.complete,
        marks=said.marks,
    )
