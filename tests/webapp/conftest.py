import shutil
from contextlib import ExitStack
from functools import partial

import pytest
from django.conf import settings
from django.test import Client
from django.utils import timezone

from dicom_node.objects.header import read_header
from dicom_node.services.stand_in import StandInPacs
from tests.webapp import recordings, variables
from tests.webapp.browser import open_tab
from tests.webapp.queues import run_analysis_queue, run_delivery_queue
from webapp.archives.registry import save_peer
from webapp.jobs.registry import handlers
from webapp.peers.models import Peer
from webapp.studies.intake import Sender, receive
from webapp.studies.models import Origin, Study


@pytest.fixture(autouse=True)
def objects(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "objects"
    return settings.MEDIA_ROOT


@pytest.fixture
def set_variables(settings, monkeypatch):
    return partial(variables.set_variables, settings, monkeypatch)


@pytest.fixture(autouse=True)
def no_quiet_period(set_variables):
    set_variables(QUIET_SECONDS=0)


@pytest.fixture
def stored(objects):
    return lambda folder: [path for path in (objects / folder).rglob("*") if path.is_file()]


@pytest.fixture
def pacs(transactional_db, tmp_path):
    with StandInPacs(tmp_path / "pacs") as pacs:
        save_peer(pacs.peer.ae_title, pacs.peer.host, pacs.peer.port, actor="test")
        yield pacs


@pytest.fixture
def push(pacs, tmp_path):
    """Hand a file to the intake as the node does, and return the newest study of its UID."""

    def push(path, ae_title=pacs.peer.ae_title):
        spooled = tmp_path / "spooled"
        shutil.copy(path, spooled)
        header, peer = read_header(spooled), Peer.objects.get(ae_title=ae_title)
        receive(spooled, header, Sender(ae_title, "127.0.0.1", Origin.PUSHED, peer))
        return Study.objects.filter(uid=header.study_uid).first()

    return push


@pytest.fixture
def work():
    """Run both tasks, with every pause skipped."""

    def work():
        for handler in handlers():
            handler.model.objects.exclude(due_at=None).update(due_at=timezone.now())
        run_analysis_queue()
        run_delivery_queue()

    return work


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return recordings.colonoscopy(tmp_path_factory.mktemp("video") / "video.dcm")


@pytest.fixture(scope="session")
def second_video(tmp_path_factory, video):
    """Three more seconds of the same study."""
    path = recordings.colonoscopy(tmp_path_factory.mktemp("video") / "video.dcm", 3, (2, 2, 2))
    uid = recordings.study_uid(video)
    return recordings.edited(path, path, StudyInstanceUID=uid, InstanceNumber=2)


@pytest.fixture
def client_as(db, django_user_model):
    """A signed-in client. The user is named after the first role."""

    def client_as(*roles, username=None):
        user, _ = django_user_model.objects.update_or_create(
            username=username or str(roles[0]), defaults={"roles": [str(role) for role in roles]}
        )
        client = Client()
        client.force_login(user, settings.AUTHENTICATION_BACKENDS[-1])
        return client

    return client_as


@pytest.fixture
def browse(chromium, live_server, client_as):
    """A signed-in Chromium tab, whose relative addresses lead to a live portal."""
    with ExitStack() as tabs:

        def browse(*roles, username=None, **options):
            page = tabs.enter_context(open_tab(chromium, base_url=live_server.url, **options))
            session = client_as(*roles, username=username).cookies[settings.SESSION_COOKIE_NAME]
            cookie = {"name": session.key, "value": session.value, "url": live_server.url}
            page.context.add_cookies([cookie])
            return page

        yield browse
