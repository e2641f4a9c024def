"""What an archive is told when the result that it holds turns out to be of a part."""

import pytest
from pydicom import dcmread

from ml.errors import InputError
from ml.findings import Gap, Verdict
from tests.webapp.made import colonoscopy_result, sign
from tests.webapp.queues import run_delivery_queue
from tests.webapp.review.reviewing import analyse_again, signable
from webapp.peers.models import Peer
from webapp.studies import outcomes
from webapp.studies.delivery import queue_deliveries, send_results
from webapp.studies.models import Study

CLEAN, DIRTY = colonoscopy_result((3, 3, 3)), colonoscopy_result((3, 3, 0))
GAPPED = (
    CLEAN[0],
    CLEAN[1].model_copy(
        update={"verdict": Verdict.INDETERMINATE, "gaps": [Gap(cause="It is lost.")]}
    ),
)


def delivered(result=CLEAN, is_signed=False):
    study = signable(result, video_removed_at=None)
    study.recipients.set(Peer.objects.all())
    if is_signed:
        sign(study, dicom_files=study.result.dicom_files)
    queue_deliveries(study)
    run_delivery_queue()
    return study


def late_video(study, result):
    """It ends in that result, or in none."""
    if result:
        analyse_again(study, result, late_recording=True)
        queue_deliveries(study)
    else:
        outcomes.reassess(study, "A late recording arrived.")
        outcomes.fail(Study.objects.claim_next(), "It cannot be read.")
    run_delivery_queue()
    study.refresh_from_db()


def reports(pacs):
    return [each for each in map(dcmread, pacs.received()) if each.Modality == "SR"]


def documents(pacs):
    titles = (each.SeriesDescription for each in reports(pacs))
    return ["withdrawal" if "withdrawn" in each else "result" for each in titles]


@pytest.mark.parametrize("is_signed", [False, True], ids=["unsigned", "signed"])
@pytest.mark.parametrize(
    ("late", "sent"), [(None, "withdrawal"), (GAPPED, "result"), (DIRTY, "result")]
)
def test_adequate_is_replaced_once(pacs, is_signed, late, sent):
    study = delivered(is_signed=is_signed)
    late_video(study, late)
    queue_deliveries(study)
    run_delivery_queue()
    assert documents(pacs) == ["result", sent]
    if is_signed:
        assert study.urgency
        with pytest.raises(InputError, match="Amend it first"):
            send_results(study, Peer.objects.get(), actor="alice")


def test_a_peer_that_takes_only_signed_reports_gets_a_withdrawal(pacs):
    Peer.objects.update(unsigned=False)
    late_video(delivered(is_signed=True), GAPPED)
    earlier, withdrawal = reports(pacs)
    [series] = withdrawal.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == earlier.SOPInstanceUID


@pytest.mark.parametrize(("kinds", "sent"), [(["sr", "images"], ["ES", "SR"]), (["sr"], ["SR"])])
def test_a_withdrawal_has_a_summary_image_for_a_peer_that_takes_images(pacs, kinds, sent):
    study = delivered()
    Peer.objects.update(kinds=kinds)
    late_video(study, None)
    assert [dcmread(path).Modality for path in pacs.received()[1:]] == sent


@pytest.mark.parametrize(("signed", "late"), [(CLEAN, CLEAN), (DIRTY, None), (DIRTY, GAPPED)])
def test_a_signature_that_is_not_put_in_doubt_stays_the_last_word(pacs, signed, late):
    study = delivered(signed, is_signed=True)
    late_video(study, late)
    assert (documents(pacs), bool(study.urgency)) == (["result"], True)


def test_a_result_that_was_sent_on_request_is_replaced_unasked(pacs):
    study = signable(CLEAN, origin="uploaded")
    send_results(study, Peer.objects.get(), actor="alice")
    run_delivery_queue()
    late_video(study, GAPPED)
    assert documents(pacs) == ["result", "result"]


def test_a_report_that_is_signed_again_without_a_result_is_sent(pacs):
    study = delivered(is_signed=True)
    late_video(study, None)
    study.result = study.report.result
    sign(study, dicom_files=study.result.dicom_files)
    Study.objects.update(result=None)
    study.refresh_from_db()
    queue_deliveries(study)
    assert not study.report_is_outdated and study.report.deliveries.exists()
