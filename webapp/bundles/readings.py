"""One bundle's reading of one signed study."""

from ml.errors import RecordingError
from ml.findings import RULES, Procedure, Verdict
from ml.scoring import score_track
from webapp.bundles.active import model_of
from webapp.bundles.models import Reading
from webapp.bundles.registry import bundle_of
from webapp.examination import NothingToScoreError
from webapp.labelling.signed import landmarks_of, scores_of
from webapp.playback.recordings import source_instances
from webapp.studies.analysis import examine_study


def read(reading: Reading) -> None:
    """Unaided, as an archive would get it. Only a capsule's colon is located for the bundle."""
    signed, result = reading.report.findings, reading.report.result
    if result.findings.bundle == reading.bundle.identity and result.findings.rules == RULES:
        findings, track = result.findings, result.load_track()
    else:
        source_instances(result)  # raises if the video is gone
        try:
            examination = examine_study(result.study, model_of(reading.bundle))
        except NothingToScoreError:
            reading.release(verdict=Verdict.INDETERMINATE)
            return
        if [source.instance_uid for source in examination.sources] != result.source_uids:
            raise RecordingError("The study has gained a recording since it was signed.")
        findings, track = examination.analysis.findings, examination.analysis.track
    if findings.procedure is signed.procedure is Procedure.CAPSULE:
        bundle = bundle_of(findings.bundle)
        findings = score_track(track, Procedure.CAPSULE, bundle, landmarks_of(signed))
    reading.release(verdict=findings.verdict, scores=scores_of(findings))
