import socket
from uuid import uuid4

import pytest
from django.utils import timezone

from webapp.processes import presence
from webapp.processes.models import Process
from webapp.processes.roles import Role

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
    presence.forget_the_dead()
    assert Process.objects.get() == heard


def test_a_dropped_lock_tells_at_once_and_the_scratch_files_go(settings):
    presence.beat(Role.PORTAL)
    dead = register(Role.ANALYSIS, socket.gethostname())
    (settings.HOME.locks / dead.id.hex).touch()
    scratch = settings.HOME.scratch / dead.id.hex
    scratch.mkdir()
    assert [process.role for process in presence.living()] == ["portal"]
    presence.forget_the_dead()
    assert not scratch.exists()
