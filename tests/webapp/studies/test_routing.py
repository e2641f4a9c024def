"""Which peer gets what, and in which order."""

from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from dicom_node.services import commitment
from dicom_node.services.commitment import CommitmentReport, Reference
from dicom_node.services.stand_in import StandInPacs
from ml.errors import InputError
from tests.webapp.archives import RESULT, analysed, numbers, signed, work_without_pauses
from tests.webapp.made import make_study
from tests.webapp.queues import run_delivery_queue
from webapp.archives.registry import save_peer
from webapp.common.outages import StorageError
from webapp.studies import delivery
from webapp.studies.delivery import dicom, outcomes
from webapp.studies.models import Delivery, Result, Study


@pytest.fixture
def archive(transactional_db, tmp_path):
    """A peer, with `got()` for the numbers of the objects that came since it was last asked."""
    with ExitStack() as stack:

        def archive(title="PACS", **options):
            pacs, seen = stack.enter_context(StandInPacs(tmp_path / title, title)), []
            peer = save_peer(title, pacs.peer.host, pacs.peer.port, actor="test", **options)

            def got():
                new = [path for path in pacs.received() if path not in seen]
                seen.extend(new)
                return numbers(path.stem for path in new)

            peer.got, peer.stop = got, pacs.stop
            return peer

        yield archive


def test_a_signed_report_follows_without_the_evidence_that_is_there(archive):
    study = analysed(pacs := archive())
    run_delivery_queue()
    assert pacs.got() == [1, 2, 3, 4]
    study.refresh_from_db()
    first_time = study.delivered_at
    assert signed(study).state == "analysed"
    run_delivery_queue()
    study.refresh_from_db()
    assert (pacs.got(), study.state, study.delivered_at) == ([11, 12], "delivered", first_time)
    assert first_time is not None
    assert len(Delivery.objects.get(report=study.report).references) == 2


def test_each_peer_gets_what_its_settings_say(archive):
    pacs, records = archive(unsigned=False), archive("RECORDS", results="all", kinds=["pdf"])
    tower, other = archive("TOWER", results="none", forward_to=[pacs]), archive("OTHER")
    viewer = archive("VIEWER", results="all", kinds=["sr", "images"])
    peers = [pacs, records, tower, other, viewer]
    study = analysed(tower)
    run_delivery_queue()
    assert [peer.got() for peer in peers] == [[], [], [], [], [1, 2, 4]]
    assert delivery.archives_for(signed(study)) == [pacs, records, viewer]
    run_delivery_queue()
    assert [peer.got() for peer in peers] == [[1, 3, 11, 12], [11], [], [], [12]]


@pytest.mark.parametrize("origin", ["pulled", "uploaded", "reanalysed"])
def test_other_than_pushed_results_wait_until_someone_asks(archive, origin):
    study = analysed(origin=origin.replace("reanalysed", "pushed"))
    Result.objects.update(reanalysis=origin == "reanalysed")
    study.refresh_from_db()
    study.recipients.add(pacs := archive())
    delivery.queue_deliveries(study)
    assert not Delivery.objects.exists()
    delivery.send_results(study, pacs, actor="alice")
    run_delivery_queue()
    assert pacs.got() == [1, 2, 3, 4]
    assert study.events.get(action="send-asked").actor == "alice"


def test_asking_again_sends_again_and_that_peer_gets_the_amendments(archive):
    study, pacs = signed(analysed(origin="uploaded")), archive()
    for times in (1, 2):
        delivery.send_results(study, pacs, actor="alice")
        run_delivery_queue()
        assert study.events.filter(action="delivered").count() == times
    signed(study)
    run_delivery_queue()
    assert pacs.got() == [1, 3, 11, 12, 21, 22]


def test_what_must_not_be_sent_is_not_sent_on_request_either(archive):
    pacs, strict = archive(results="all"), archive("STRICT", unsigned=False)
    held = signed(analysed(pacs, quarantine_number=1))
    for study, peer, cause in [
        (held, pacs, "held apart"),
        (make_study(), pacs, "no result"),
        (make_study(RESULT), strict, "only signed"),
    ]:
        with pytest.raises(InputError, match=cause):
            delivery.send_results(study, peer, actor="alice")
    assert not Delivery.objects.exists()


def test_an_unsigned_result_is_dropped_if_the_peer_no_longer_takes_it(archive):
    study = analysed(pacs := archive())
    save_peer("PACS", pacs.host, pacs.port, unsigned=False, actor="test")
    run_delivery_queue()
    assert pacs.got() == []
    assert Delivery.objects.values_list("outcome", "claimed_by").get() == ("cancelled", None)
    assert study.events.filter(action="delivery-cancelled").exists()


def test_versions_outlast_an_outage_and_a_late_video_and_come_in_order(archive):
    (away := archive()).stop()
    study = signed(analysed(away))
    Delivery.objects.filter(report=study.report).update(attempts=delivery.RETRIES.attempts)
    delivery.supersede_result(study, "A late recording arrived.")
    run_delivery_queue()
    assert Delivery.objects.get(report=study.report).outcome == "failed"

    study.result = Result.objects.get()
    signed(signed(study))
    delivery.supersede_result(study, "A late recording arrived.")
    for each in Delivery.objects.unfinished():  # the latest has waited longest
        Delivery.objects.filter(pk=each.pk).update(due_at=timezone.now() - timedelta(each.pk))
    back = archive()
    run_delivery_queue()
    assert back.got() == [1, 3, 11, 12, 21, 22, 31, 32]


def test_a_silent_peer_holds_one_thread_and_no_other_peers_results(archive):
    silent, alive = archive("SILENT"), archive("ALIVE")
    for peer in (silent, silent, silent, alive):
        analysed(peer)
    assert Delivery.objects.claim_next().peer == silent
    run_delivery_queue()
    assert (alive.got(), silent.got()) == ([1, 2, 3, 4], [])


def test_one_delivery_probes_a_peer_that_is_away_and_all_go_when_it_is_back(archive, tmp_path):
    (away := archive()).stop()
    for _ in range(3):
        analysed(away)
    run_delivery_queue()
    assert all("cannot be reached" in study.reason for study in Study.objects.all())

    Delivery.objects.update(attempts=300)
    work_without_pauses()
    assert sorted(Delivery.objects.values_list("attempts", flat=True)) == [300, 300, 301]
    with StandInPacs(tmp_path / "back", "PACS", away.port):
        Delivery.objects.filter(attempts=301).update(due_at=timezone.now())
        run_delivery_queue()
    assert set(Study.objects.values_list("state", flat=True)) == {"delivered"}


def test_an_outage_at_either_end_uses_up_no_refusals(archive, monkeypatch):
    def unreadable(delivery):
        raise StorageError("the object storage is away")

    analysed(save_peer("WRONG_TITLE", "127.0.0.1", archive().port, actor="test"))
    Delivery.objects.update(attempts=300)
    with monkeypatch.context() as patch:
        patch.setattr(dicom, "payload_of", unreadable)
        run_delivery_queue()
    for _ in range(outcomes.REFUSALS_ALLOWED):
        assert Study.objects.get().state == "analysed"
        work_without_pauses()
    assert Study.objects.get().state == "failed"


def test_a_slow_commitment_is_asked_for_again_and_the_first_answer_counts(archive, monkeypatch):
    asked = []
    monkeypatch.setattr(commitment, "ask", lambda peer, uid, *_, **__: asked.append(uid))
    study = signed(analysed(pacs := archive(commitment=True, unsigned=False)))
    signed(study)
    run_delivery_queue()
    assert pacs.got() == [1, 3, 11, 12, 21, 22]

    Delivery.objects.update(sent_at=timezone.now() - dicom.COMMITMENT_PATIENCE)
    work_without_pauses()
    study.refresh_from_db()
    assert (study.state, study.delivered_at, len(set(asked))) == ("failed", None, 4)

    for transaction_uid, each in zip(asked, Delivery.objects.order_by("pk"), strict=False):
        verdicts = CommitmentReport([Reference(*pair) for pair in each.references], {})
        delivery.receive_commitment("ANOTHER", transaction_uid, verdicts)
        assert Delivery.objects.get(pk=each.pk).outcome == "failed"
        delivery.receive_commitment("PACS", transaction_uid, verdicts)
    assert Study.objects.get().state == "delivered"
