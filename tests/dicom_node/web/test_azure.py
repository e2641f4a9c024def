"""Against a stand-in that keeps to the conformance statement (v2) of Azure's DICOM service."""

import json
from datetime import date
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from dicom_node.errors import DicomError, RetriableDicomError
from dicom_node.objects.attributes import item
from dicom_node.services.commitment import CommitmentReport, Reference
from dicom_node.services.search import find_studies
from dicom_node.web import archive
from tests.dicom_node.objects import write
from tests.dicom_node.services.test_search import within
from tests.dicom_node.web_mock import mock_service

PARAMETERS = {"includefield", "limit", "offset", "StudyDate", "ModalitiesInStudy"}
FIRST, SECOND = Reference("1.1", "1.2.1"), Reference("1.1", "1.2.2")


@pytest.fixture
def azure():
    azure = SimpleNamespace(days=[], bad_requests=0, end=204)

    def answer(request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        if query.keys() - PARAMETERS or not 1 <= int(query["limit"]) <= 200:
            azure.bad_requests += 1
            return 400, {}, []
        found = [n for n, day in enumerate(azure.days) if within(day, query["StudyDate"])]
        page = [
            item(StudyInstanceUID=f"1.{n}", StudyDate=azure.days[n]).to_json_dict()
            for n in found[int(query["offset"]) :][: int(query["limit"])]
        ]
        return (200, {}, [json.dumps(page).encode()]) if page else (azure.end, {}, [])

    with mock_service(answer) as service:
        source = archive.WebArchive(service, spool=None)
        azure.search = lambda: find_studies(source, date(2024, 3, 1), date(2024, 3, 7), "ES")
        yield azure


@pytest.mark.parametrize("days", [["20240304"] * 3, ["20240301"] * 201 + ["20240307"]], ids=len)
def test_every_study_is_found_without_a_request_that_azure_refuses(azure, days):
    azure.days = days
    found = azure.search()
    assert (len(found.studies), found.doubtful_days, azure.bad_requests) == (len(days), set(), 0)


def test_a_refused_search_by_time_fails_nothing(azure):
    azure.days, azure.end = ["20240304"] * 3, 200
    found = azure.search()
    assert (len(found.studies), found.doubtful_days, azure.bad_requests) == (3, set(), 2)


def store(tmp_path, status, held, failed):
    paths = [write(tmp_path / uid, SOPInstanceUID=uid) for _, uid in (FIRST, SECOND)]
    content = CommitmentReport(held, failed).as_dataset().to_json().encode()
    with mock_service(lambda _: (status, {}, [content])) as service:
        archive.store(service, paths)


def test_an_object_that_is_there_already_is_delivered(tmp_path):
    store(tmp_path, 409, [], {FIRST: 45070, SECOND: 45070})
    store(tmp_path, 202, [SECOND], {FIRST: 45070})
    with pytest.raises(DicomError, match="did not confirm 1 of 2"):
        store(tmp_path, 409, [], {FIRST: 45070})
    with pytest.raises(DicomError, match="0xA900"):
        store(tmp_path, 409, [], {FIRST: 45070, SECOND: 43264})


def test_an_object_that_is_still_being_stored_is_sent_again(tmp_path):
    with pytest.raises(RetriableDicomError, match="0xB00F"):
        store(tmp_path, 202, [SECOND], {FIRST: 45071})
