"""Waiting for a sender to finish, on a clock that the test moves."""

from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from tests.webapp.archives import analysed, video
from webapp.peers.models import Peer
from webapp.studies.intake.senders import Senders
from webapp.studies.models import Delivery, Study


@pytest.fixture
def node(push, tmp_path, monkeypatch, set_variables):
    set_variables(QUIET_SECONDS="")
    clock = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: clock[0])

    class Node(Senders):
        def store(self, study_uid="1.2"):
            self.received("PACS", push(video(tmp_path, study_uid)))

        def settled_after(self, seconds):
            for _ in range(seconds):
                clock[0] += timedelta(seconds=1)
                self.tick()
            return Study.objects.get(uid="1.2").settles_at <= clock[0]

    return Node()


def test_a_single_push_is_analysed_at_once_and_settles_in_five_seconds(node):
    node.store()
    node.left()
    assert Study.objects.due().exists()
    assert [node.settled_after(4), node.settled_after(1)] == [False, True]


def test_clips_on_connections_of_their_own_wait_for_the_last(node):
    for pause in (4, 9, 9):
        node.connected("PACS")
        node.store()
        node.left()
        assert not node.settled_after(pause)
    assert not Study.objects.due().exists()
    assert node.settled_after(1) and Study.objects.due().exists()


def test_an_open_connection_holds_the_study_but_not_for_ever(node):
    node.store()
    assert [node.settled_after(25), node.settled_after(10)] == [False, True]


def test_a_long_transfer_holds_it_until_it_turns_out_to_be_of_another_study(node):
    node.store()
    node.left()
    node.connected("PACS")
    (growing := settings.HOME.spool / "video.incoming").touch()
    assert not node.settled_after(60)
    growing.unlink()
    node.store("1.3")
    assert node.settled_after(4)


def test_another_sender_holds_nothing(node):
    node.store()
    node.left()
    node.connected("OTHER")
    assert node.settled_after(5)


def test_a_result_is_sent_only_once_its_study_has_settled(pacs):
    analysed(Peer.objects.get(), settles_at=timezone.now() + timedelta(seconds=60))
    assert not Delivery.objects.due().exists()
    Study.objects.update(settles_at=timezone.now())
    assert Delivery.objects.due().exists()
