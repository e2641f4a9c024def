import os
import socket
from unittest.mock import Mock
from uuid import uuid4

import pytest
from django.utils import timezone

from webapp.common import lock_files
from webapp.jobs import presence
from webapp.jobs.models import Process
from webapp.jobs.roles import Role
from webapp.server import child
from webapp.server.service import Service

pytestmark = pytest.mark.django_db


def register(role, host="elsewhere", seen_at=None):
    seen_at = seen_at or timezone.now()
    return Process.objects.create(id=uuid4(), role=role, host=host, pid=1, seen_at=seen_at)


def test_health_needs_every_role(client):
    for role in Role:
        assert client.get("/healthz").status_code == 503
        register(role)
    assert client.get("/healthz").status_code == 200


def test_a_silent_process_is_forgotten():
    register(Role.ANALYSIS, seen_at=timezone.now() - 2 * presence.SILENCE)
    heard = register(Role.ANALYSIS)
    presence.forget_the_silent()
    assert Process.objects.get() == heard


def test_a_dropped_lock_tells_at_once_and_the_scratch_files_go(settings):
    presence.beat(Role.PORTAL)
    dead = register(Role.ANALYSIS, socket.gethostname())
    lock_files.lease_path(settings.HOME.locks, dead.id.hex).touch()
    scratch = settings.HOME.scratch / dead.id.hex
    scratch.mkdir()
    assert [process.role for process in presence.living()] == ["portal"]
    presence.forget_the_dead()
    assert not scratch.exists()


def test_scratch_files_go_even_if_another_home_forgot_their_process(settings):
    name = uuid4().hex
    lock_files.lease_path(settings.HOME.locks, name).touch()
    (settings.HOME.scratch / name).mkdir()
    ours = presence.scratch_folder()
    presence.forget_the_dead()
    assert ours.exists()
    assert not list(settings.HOME.root.rglob(f"{name}*"))


def test_another_machines_lease_is_trusted_for_a_day(tmp_path):
    lease = tmp_path / "name@elsewhere"
    lease.touch()
    assert not lock_files.is_dropped(lease)
    os.utime(lease, (0, 0))
    assert lock_files.is_dropped(lease)


@pytest.mark.django_db(transaction=True)
def test_after_an_outage_the_others_get_time_to_be_heard_again(monkeypatch):
    clock = Mock(**{"monotonic.return_value": 0})
    monkeypatch.setattr(child, "time", clock)
    monkeypatch.setattr(child, "faulthandler", Mock())
    heart = child.Heartbeat(Role.NODE, Service())
    other = register(Role.ANALYSIS, seen_at=timezone.now() - 2 * presence.SILENCE)
    known = []
    for clock.monotonic.return_value in range(600, 640, presence.HEARTBEAT_S):
        heart.beat()
        known.append(Process.objects.contains(other))
    assert known == [True] * 7 + [False]
