import shutil

import pytest
from django.utils import timezone

from dicom_node.header import read_header
from dicom_node.scp import Caller, ReceivedObject
from dicom_node.stand_in import StandInPacs
from tests.webapp import recordings
from webapp.peers.registry import save_peer
from webapp.studies import tasks
from webapp.studies.intake import receive
from webapp.studies.models import Delivery, Study


@pytest.fixture(autouse=True)
def objects(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "objects"
    return settings.MEDIA_ROOT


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
        header = read_header(spooled)
        receive(ReceivedObject(spooled, header, Caller(ae_title, "127.0.0.1")))
        return Study.objects.filter(uid=header.study_uid).first()

    return push


@pytest.fixture
def work():
    """Run both tasks, with every pause skipped."""

    def work():
        for rows in (Study.objects, Delivery.objects):
            rows.exclude(due_at=None).update(due_at=timezone.now())
        tasks.analyse_due_studies()
        tasks.send_due_results()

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
