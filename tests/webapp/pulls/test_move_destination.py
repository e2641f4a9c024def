"""pynetdicom, as an archive, answers A801 when it cannot reach a destination that it knows."""

from datetime import date

import pytest
from pydicom import dcmread, uid
from pynetdicom import AE, build_context, evt

from dicom_node.objects.attributes import item
from dicom_node.services.query import FIND, MOVE
from tests.dicom_node.nodes import HOST
from tests.webapp.archives import Ports, video, work_without_pauses
from webapp.archives.registry import save_peer
from webapp.pulls import control, steps
from webapp.pulls.models import Pull
from webapp.pulls.progress import PullProgress, progress_of

DAY = date(2024, 3, 1)


@pytest.fixture
def ports():
    return Ports()


@pytest.fixture
def pull(transactional_db, tmp_path, ports):
    """Of two studies, with a video each."""
    videos = {each: dcmread(video(tmp_path, each)) for each in ("1.1", "1.2")}

    def find(event):
        wanted = event.identifier.StudyInstanceUID
        keys = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "Modality")
        for each in [videos[wanted]] if wanted else videos.values():
            yield 0xFF00, item(**{key: each.get(key) for key in keys})

    def move(event):
        wanted = videos[event.identifier.StudyInstanceUID]
        yield HOST, ports.plain, {"contexts": [build_context(wanted.SOPClassUID, uid.MPEG4HP41)]}
        yield 1
        yield 0xFF00, wanted

    entity = AE("PACS")
    for model in (FIND, MOVE):
        entity.add_supported_context(model)
    handlers = [(evt.EVT_C_FIND, find), (evt.EVT_C_MOVE, move)]
    server = entity.start_server((HOST, 0), block=False, evt_handlers=handlers)
    peer = save_peer("PACS", HOST, server.server_address[1], actor="test")
    yield control.start(Pull(peer=peer, first_day=DAY, last_day=DAY, modalities=["ES"]), actor="t")
    server.shutdown()


def test_a_pull_waits_for_a_node_that_the_archive_has_reached_before(
    pull, ports, settings, monkeypatch
):
    work_without_pauses()
    pull.refresh_from_db()
    assert (pull.state, "as a destination" in pull.reason) == ("failed", True)

    control.change(pull.pk, "resume", actor="test")
    with ports.listening(settings, monkeypatch):
        steps.take_step(Pull.objects.claim_next())
    work_without_pauses()
    pull.refresh_from_db()
    assert (pull.state, progress_of(pull)) == ("running", PullProgress(fetched=1, waiting=1))

    with ports.listening(settings, monkeypatch):
        work_without_pauses()
    pull.refresh_from_db()
    assert (pull.state, progress_of(pull)) == ("done", PullProgress(fetched=2))
