import json
import tracemalloc
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError, UnreachableError
from dicom_node.net.spool import Spool
from dicom_node.objects.attributes import item
from dicom_node.services.archive import ArchivedSeries, Level
from dicom_node.services.commitment import CommitmentReport, Reference
from dicom_node.web import archive
from dicom_node.web.client import WebService
from dicom_node.web.multipart import Body
from tests.dicom_node.objects import write, write_sparse_video
from tests.dicom_node.web_mock import mock_service
from tests.system.installation import free_ports

SERIES = ArchivedSeries("1.2.3.4", "1.2", frozenset())
FIRST, SECOND = Reference("1.1", "1.2.1"), Reference("1.1", "1.2.2")


@pytest.fixture
def two(tmp_path):
    return [write(tmp_path / uid, SOPInstanceUID=uid) for _, uid in (FIRST, SECOND)]


@pytest.fixture
def spool(tmp_path):
    (spool := Spool(tmp_path / "spool", reserve=0)).sweep()
    return spool


def saying(held=(), failed=None):
    return CommitmentReport(held, failed or {}).as_dataset().to_json()


@pytest.mark.parametrize(
    ("status", "content", "kind", "cause"),
    [
        (200, "", DicomError, "did not confirm 2 of 2"),
        (200, saying(), DicomError, "did not confirm 2 of 2"),
        (200, saying([FIRST]), DicomError, "did not confirm 1 of 2"),
        (200, "<html>Sign in</html>", DicomError, "DICOM JSON"),
        (200, "[1]", DicomError, "DICOM JSON"),
        (202, saying([FIRST], {SECOND: 0xA700}), RetriableDicomError, "0xA700"),
        (409, saying([], {FIRST: 0x0122}), DicomError, "0x0122"),
        (409, saying([FIRST, SECOND]), DicomError, "HTTP 409"),
        (401, "Secret^Name", PeerRefusalError, "HTTP 401 Unauthorized."),
        (500, "Secret^Name", RetriableDicomError, "HTTP 500"),
        (503, "", UnreachableError, "HTTP 503"),
    ],
)
def test_only_an_answer_that_names_every_object_is_a_delivery(two, status, content, kind, cause):
    with (
        mock_service(lambda _: (status, {}, [content.encode()])) as service,
        pytest.raises(DicomError, match=cause) as caught,
    ):
        archive.store(service, two)
    assert caught.type is kind
    assert "Secret" not in str(caught.value)


def test_a_service_that_is_away_is_told_from_one_that_refuses(two):
    with pytest.raises(UnreachableError, match="Connection refused"):
        archive.store(WebService(f"http://127.0.0.1:{free_ports(1)[0]}"), two)


def test_no_redirect_proxy_or_url_in_an_answer_is_followed(two, spool, monkeypatch):
    calls = []
    with mock_service(lambda request: calls.append(request) or (200, {}, [])) as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        with mock_service(lambda _: (307, {"Location": elsewhere.url}, [])) as service:
            with pytest.raises(PeerRefusalError, match="Redirects are not followed"):
                archive.store(service, two)
            with pytest.raises(PeerRefusalError, match="Redirects are not followed"):
                archive.WebArchive(service, spool).retrieve(SERIES, print)
        match = item(StudyInstanceUID="1.2", RetrieveURL=elsewhere.url).to_json_dict()
        match["00081030"] = {"vr": "LO", "BulkDataURI": elsewhere.url}
        with mock_service(lambda _: (200, {}, [json.dumps([match]).encode()])) as service:
            assert list(archive.WebArchive(service, spool).find(Level.STUDY).by_uid) == ["1.2"]
    assert calls == []


def test_a_search_pages_past_a_cap_and_shows_its_password(spool):
    logins = set()

    def two_at_a_time(request):
        logins.add(request.headers["Authorization"])
        offset = int(parse_qs(urlsplit(request.path).query)["offset"][0])
        page = [item(StudyInstanceUID=f"1.{n}").to_json_dict() for n in range(5)[offset:][:2]]
        return (200, {}, [json.dumps(page).encode()]) if page else (204, {}, [])

    with mock_service(two_at_a_time) as service:
        service = replace(service, username="me", secret="pässword")
        assert len(archive.WebArchive(service, spool).find(Level.STUDY).by_uid) == 5
    assert logins == {"Basic bWU6cMOkc3N3b3Jk"}


def test_a_video_is_asked_for_as_stored_and_never_held_in_memory(spool, tmp_path):
    body, sizes = Body([video := write_sparse_video(tmp_path / "a.dcm", 60_000_000)]), []

    def transcoding(request):
        as_stored = "transfer-syntax=*" in request.headers["Accept"]
        return (200, {"Content-Type": body.content_type}, body) if as_stored else (500, {}, [])

    with mock_service(transcoding) as service:
        tracemalloc.start()
        source = archive.WebArchive(service, spool)
        source.retrieve(SERIES, lambda path, header: sizes.append(path.stat().st_size))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert sizes == [video.stat().st_size]
    assert peak < 10_000_000


def test_an_object_that_is_cut_short_is_not_handed_over(two, spool):
    body, came = Body(two), []
    answer = 200, {"Content-Type": body.content_type}, [b"".join(body)[:-60]]
    with (
        mock_service(lambda _: answer) as service,
        pytest.raises(RetriableDicomError, match="ends before its last boundary"),
    ):
        archive.WebArchive(service, spool).retrieve(
            SERIES, lambda _, h: came.append(h.instance_uid)
        )
    assert (came, list(spool.folder.iterdir())) == ([FIRST.instance_uid], [])
