"""Pulls from a DICOMweb archive that has faults. Pulls from Orthanc are tested with the peers."""

import json
import shutil
from collections import Counter
from datetime import date
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone
from pydicom.uid import VLEndoscopicImageStorage

from dicom_node.objects.attributes import item
from dicom_node.objects.header import read_header
from dicom_node.services.receiving import Caller, ReceivedObject
from dicom_node.web.multipart import Body
from tests.dicom_node.web_mock import mock_service
from tests.webapp.archives import video as tiny_video
from tests.webapp.archives import work_without_pauses
from tests.webapp.made import make_study
from tests.webapp.queues import run_analysis_queue, run_delivery_queue
from tests.webapp.recordings import edited
from webapp.archives.registry import save_peer
from webapp.jobs.claims import recover_abandoned_jobs
from webapp.peers.models import Peer
from webapp.pulls import awaiting, control, steps
from webapp.pulls.arrivals import receive_from_peer
from webapp.pulls.awaiting import INCOMPLETE
from webapp.pulls.models import Pull, PulledStudy
from webapp.pulls.progress import PullProgress, progress_of
from webapp.studies.models import Study

DAY = date(2024, 3, 1)


@pytest.fixture
def archive(transactional_db, tmp_path):
    """Three studies of one series with two videos. `fault` may answer a retrieval otherwise."""
    names = {"1.1": "Colonoscopy", "1.2": "Screening COLONOSCOPY", "1.3": "Gastroscopy"}
    files = {uid: [tiny_video(tmp_path, uid, SeriesInstanceUID="9") for _ in "ab"] for uid in names}
    archive = SimpleNamespace(files=files, retrieved=Counter(), fault=lambda uid: None, status=200)
    archive.listed = 2  # of the objects of a series

    def answer(request):
        address = urlsplit(request.path)
        match address.path.split("/")[3:]:
            case []:
                found = [item(StudyInstanceUID=k, StudyDescription=v) for k, v in names.items()]
            case [_, "series"]:
                found = [
                    item(SeriesInstanceUID="9", Modality="ES", NumberOfSeriesRelatedInstances=2)
                ]
            case [uid, "series", _, "instances"]:
                found = [
                    item(SOPInstanceUID=each.instance_uid, SOPClassUID=each.sop_class_uid)
                    for each in map(read_header, files[uid][: archive.listed])
                ]
            case [uid, "series", _]:
                archive.retrieved[uid] += 1
                return archive.fault(uid) or sending(files[uid])
        found = found[int(parse_qs(address.query)["offset"][0]) :]
        return archive.status, {}, [json.dumps([each.to_json_dict() for each in found]).encode()]

    with mock_service(answer) as service:
        url = service.url
        archive.peer = save_peer("WEB", "127.0.0.1", None, url=url, pull_by="wado", actor="test")
        yield archive


def sending(paths):
    return 200, {"Content-Type": (body := Body(paths)).content_type}, body


def start(archive, **fields):
    pull = Pull(peer=archive.peer, first_day=DAY, last_day=DAY, modalities=["ES"], **fields)
    return control.start(pull, actor="test")


def exhaust_attempts():
    for _ in range(steps.ATTEMPTS_PER_STUDY):
        PulledStudy.objects.update(due_at=timezone.now())
        work_without_pauses()


def arrive(archive, path, moved_for=""):
    spooled, caller = Path(shutil.copy(path, f"{path}.spooled")), Caller("WEB", "127.0.0.1")
    receive_from_peer(ReceivedObject(spooled, read_header(path), caller, moved_for), archive.peer)


def outcome():
    pull = Pull.objects.get()
    return pull.state, progress_of(pull)


def test_only_studies_with_the_description_are_fetched_and_today_comes_first(archive):
    start(archive, description="colon")
    run_delivery_queue()
    assert (outcome(), set(archive.retrieved)) == (
        ("done", PullProgress(fetched=2)),
        {"1.1", "1.2"},
    )
    today = make_study(state="received", due_at=timezone.now())
    assert Study.objects.claim_next() == today


@pytest.mark.parametrize("fault", ["leaves a video out", "cannot transcode", "sends another study"])
def test_a_study_comes_whole_or_fails_alone_and_can_be_asked_for_again(archive, fault):
    answer = {
        "leaves a video out": sending(archive.files["1.2"][:1]),
        "cannot transcode": (500, {}, []),
        "sends another study": sending(archive.files["1.3"]),
    }[fault]
    archive.fault = lambda uid: uid == "1.2" and answer
    pull = start(archive)
    exhaust_attempts()
    assert outcome() == ("done", PullProgress(fetched=2, failed=1))
    for partial in Study.objects.filter(uid="1.2"):
        assert "Only 1 of the 2 objects" in partial.events.get(action="failed").detail

    archive.fault = lambda uid: None
    control.change(pull.pk, "resume", actor="test")
    run_delivery_queue()
    assert (outcome(), archive.retrieved["1.1"]) == (("done", PullProgress(fetched=3)), 1)


def test_a_pull_goes_on_after_a_pause_a_dead_worker_and_an_outage(archive):
    pull = start(archive)
    steps.take_step(Pull.objects.claim_next())
    claimed = Pull.objects.claim_next()
    control.change(pull.pk, "pause", actor="test")
    steps.take_step(claimed)
    work_without_pauses()
    assert outcome() == ("paused", PullProgress(fetched=1, waiting=2))

    control.change(pull.pk, "resume", actor="test")
    Pull.objects.claim_next()
    recover_abandoned_jobs()
    archive.status = 503
    for _ in range(steps.ATTEMPTS_PER_STUDY + 1):
        work_without_pauses()
    assert outcome() == ("running", PullProgress(fetched=1, waiting=2))
    assert "HTTP 503" in Pull.objects.get().reason

    archive.status = 401
    work_without_pauses()
    assert outcome() == ("failed", PullProgress(fetched=1, waiting=2))
    archive.status = 200
    control.change(pull.pk, "resume", actor="test")
    run_delivery_queue()
    assert (outcome(), set(archive.retrieved.values())) == (("done", PullProgress(fetched=3)), {1})


def test_a_pull_waits_for_the_analysis_and_for_room(archive, monkeypatch, set_variables):
    monkeypatch.setattr(steps, "STUDIES_AHEAD", 1)
    start(archive)
    run_delivery_queue()
    assert outcome() == ("running", PullProgress(fetched=1, waiting=2))
    Study.objects.update(state="skipped")
    set_variables(DISK_RESERVE_MB=str(10**12))
    work_without_pauses()
    assert (Pull.objects.get().reason, len(archive.retrieved)) == ("The disk is nearly full.", 1)


@pytest.mark.parametrize(
    ("pull_by", "state", "moved_for", "origin"),
    [
        ("move", "waiting", "", "pulled"),
        ("move", "fetched", "CLEARLUMEN", "pulled"),
        ("move", "fetched", "", "pushed"),
        ("wado", "waiting", "", "pushed"),
    ],
)
def test_a_late_object_of_a_move_is_told_from_a_push(archive, pull_by, state, moved_for, origin):
    Peer.objects.update(pull_by=pull_by)
    start(archive).studies.create(uid="1.1", state=state, asked_at=timezone.now())
    arrive(archive, archive.files["1.1"][0], moved_for)
    assert Study.objects.get().origin == origin


@pytest.fixture
def partial(archive, video, second_video):
    """Study 1.2 has two sound videos, of which the archive sends one. Returns their paths."""
    paths = archive.files["1.2"]
    for source, path in zip((video, second_video), paths, strict=True):
        edited(source, path, StudyInstanceUID="1.2")
    archive.fault = lambda uid: sending(paths[:1])
    return paths


def analysed_state():
    run_analysis_queue()
    return Study.objects.values_list("state", "gaps", "result__source_uids").get()


def uids_of(paths):
    return [read_header(path).instance_uid for path in paths]


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "only counted"])
@pytest.mark.parametrize("rest_comes_by", ["resume", "push"])
def test_a_recording_is_waited_for_and_then_is_a_gap_until_it_comes(
    archive, partial, is_listed, rest_comes_by
):
    archive.listed = 2 if is_listed else 0
    pull = start(archive, description="screening")
    run_delivery_queue()
    assert (analysed_state(), Study.objects.get().reason) == (("skipped", 0, None), INCOMPLETE)
    exhaust_attempts()
    assert analysed_state() == ("analysed", 1, uids_of(partial[:1]))
    [gap] = Study.objects.get().result.findings.gaps
    assert "could not be fetched" in gap.cause and gap.length_s is None

    if rest_comes_by == "push":
        arrive(archive, partial[0])
        assert analysed_state()[1] == 1
        arrive(archive, partial[1])
    else:
        archive.fault = lambda uid: None
        control.change(pull.pk, "resume", actor="test")
        run_delivery_queue()
    assert analysed_state() == ("analysed", 0, uids_of(partial))


def test_a_cancelled_pull_leaves_no_study_waiting(archive, partial):
    pull = start(archive, description="screening")
    run_delivery_queue()
    assert analysed_state()[0] == "skipped"
    control.change(pull.pk, "cancel", actor="test")
    assert analysed_state()[:2] == ("analysed", 1)


def test_a_study_that_was_held_back_just_before_its_series_ended_is_scored(archive, partial):
    archive.listed, archive.fault = 0, lambda uid: None
    held = []
    with patch.object(awaiting, "has_come", lambda *uids: held.append(uids)):
        start(archive, description="screening")
        run_delivery_queue()
    PulledStudy.objects.update(state="waiting")
    Pull.objects.update(state="paused")
    assert analysed_state()[0] == "skipped"
    awaiting.has_come(*held[0])
    assert analysed_state()[:2] == ("analysed", 0)


def test_a_result_gets_its_gap_when_a_pull_shows_that_it_was_of_a_part(archive, partial):
    arrive(archive, partial[0])
    assert analysed_state()[:2] == ("analysed", 0)
    start(archive, description="screening")
    exhaust_attempts()
    assert analysed_state()[:2] == ("analysed", 1)


def test_asking_twice_makes_one_pull(archive):
    assert start(archive) == start(archive) != start(archive, description="colon")


def test_a_still_that_does_not_come_costs_no_verdict(archive, partial):
    edited(partial[1], partial[1], SOPClassUID=VLEndoscopicImageStorage)
    start(archive, description="screening")
    exhaust_attempts()
    assert (outcome(), analysed_state()[0]) == (("done", PullProgress(failed=1)), "analysed")
