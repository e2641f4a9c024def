from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from dicom_node.services.stand_in import StandInPacs
from ml.errors import InputError
from tests.webapp.queues import run_analysis_queue, run_delivery_queue
from webapp.archives.registry import remove_peer, save_peer
from webapp.jobs.retries import backoff
from webapp.studies import delivery
from webapp.studies.models import Delivery
from webapp.studies.outcomes import retry


@pytest.fixture
def waiting(push, work, pacs, video):
    """A study whose archive went away before its result was ready."""
    study = push(video)
    pacs.stop()
    work()
    study.refresh_from_db()
    return study


@given(st.integers(1, delivery.RETRIES.attempts))
def test_pauses_start_short_and_grow_to_a_limit(attempts):
    assert backoff(1) < timedelta(seconds=30)
    assert backoff(attempts) <= backoff(attempts + 1) <= timedelta(minutes=10)


def test_delivery_waits_and_resumes(waiting, work, pacs, tmp_path):
    assert waiting.state == "analysed"
    assert "Cannot deliver to DEMO_PACS" in waiting.reason
    work()
    owed = Delivery.objects.get()
    assert owed.attempts == 2
    assert timedelta() < owed.due_at - timezone.now() <= backoff(2)
    assert waiting.events.filter(action="delayed").count() == 1

    with StandInPacs(tmp_path / "back") as back:
        save_peer("DEMO_PACS", back.peer.host, back.peer.port, actor="test")
        run_delivery_queue()
        assert len(back.received()) == len(waiting.result.dicom_files)
    waiting.refresh_from_db()
    assert (waiting.state, waiting.reason) == ("delivered", "")


def test_delivery_fails_in_the_end_and_a_retry_only_sends(waiting, work, pacs, tmp_path):
    Delivery.objects.update(attempts=delivery.RETRIES.attempts - 1)
    work()
    waiting.refresh_from_db()
    assert waiting.state == "failed"
    with StandInPacs(tmp_path / "back", port=pacs.peer.port):
        retry(waiting.pk, actor="test")
        work()
    waiting.refresh_from_db()
    assert (waiting.state, waiting.results.count()) == ("delivered", 1)
    with pytest.raises(InputError, match="nothing to retry"):
        retry(waiting.pk, actor="test")


def test_a_superseded_result_is_never_sent(waiting, push, work, pacs, second_video, tmp_path):
    push(second_video)
    with StandInPacs(tmp_path / "back", port=pacs.peer.port) as back:
        work()
        received = {path.stem for path in back.received()}
    old, new = waiting.results.order_by("id")
    assert old.report_uid not in received
    assert new.report_uid in received


def test_a_removed_peer_is_sent_nothing(push, pacs, video):
    study = push(video)
    run_analysis_queue()
    remove_peer("DEMO_PACS", actor="test")
    run_delivery_queue()
    study.refresh_from_db()
    assert (study.state, pacs.received()) == ("failed", [])
    assert "removed" in study.reason
