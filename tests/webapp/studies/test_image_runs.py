"""Images that follow each other closely take a short way in, under the same rules."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from pydicom import dcmread

from dicom_node.errors import DicomError
from dicom_node.services.scu import Peer, store
from tests.webapp import recordings
from webapp.archives.registry import remove_peer, save_peer
from webapp.server import node
from webapp.studies import misfiled
from webapp.studies.intake import image_runs, receiving
from webapp.studies.intake.image_arrival import SHORTEST_QUIET
from webapp.studies.models import Instance, Study


@pytest.fixture(autouse=True)
def runs_outlast_a_slow_machine(monkeypatch):
    for module in (image_runs, receiving):
        monkeypatch.setattr(module, "BOOKED_AHEAD", timedelta(minutes=1))


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    return recordings.single_images(recordings.capsule(folder / "whole", 12), folder)


@pytest.fixture
def send(pacs):
    with node._dicom_server(0) as server:
        peer = Peer("CLEARLUMEN", "127.0.0.1", server.port)
        yield lambda paths: store(peer, paths, calling_ae_title=pacs.peer.ae_title)


def test_a_later_image_is_one_statement_and_gets_the_same_row(push, images, objects):
    push(images[0])
    with CaptureQueriesContext(connection) as queries:
        push(images[1])
    assert len([each for each in queries if "studies_instance" in each["sql"]]) == 1
    first, second = Instance.objects.order_by("pk").values()
    own = {name for name in first if first[name] != second[name]}
    assert own - {"size"} == {"id", "uid", "file", "received_at"}
    assert second["received_at"] > first["received_at"]
    assert (objects / second["file"]).read_bytes() == images[1].read_bytes()
    assert second["size"] == images[1].stat().st_size


@pytest.mark.parametrize("due_in_s", [0, 9])
def test_each_image_has_its_whole_quiet_spell(push, images, due_in_s):
    push(images[0])
    Study.objects.update(due_at=timezone.now() + timedelta(seconds=due_in_s))
    sent_at = timezone.now()
    assert push(images[1]).due_at >= sent_at + SHORTEST_QUIET


def test_copies_and_contradictions_are_still_found(push, images, tmp_path, stored):
    for path in (*images[:3], images[1]):
        study = push(path)
    assert study.instances.count() == len(stored("received")) == 3
    other_pixels = {"PixelData": dcmread(images[5]).PixelData}
    for path, changes in [(images[2], other_pixels), (images[4], {"PatientID": "another"})]:
        push(images[3])
        assert push(recordings.edited(path, tmp_path / "edited", **changes)).quarantine_number
    assert [each.instances.count() for each in Study.objects.order_by("pk")] == [4, 1, 1]


def test_a_later_image_still_adds_its_details_and_its_sender(push, images, tmp_path):
    push(images[0])
    for path, changes in [(1, {"AccessionNumber": "A7"}), (2, {"ReasonForVisit": "Screening"})]:
        push(images[path + 4])
        study = push(recordings.edited(images[path], tmp_path / "edited", **changes))
    assert (study.accession_number, study.indication) == ("A7", "screening")
    save_peer("SECOND", "127.0.0.1", 1, actor="test")
    push(images[3])
    assert push(images[4], "SECOND").recipients.count() == 2
    assert study.events.filter(actor="SECOND").exists()


def test_an_image_does_not_revive_a_withdrawn_study(push, images):
    misfiled.withdraw(push(images[0]).pk, "Wrong patient", actor="test")
    study = [push(path) for path in images[1:3]][-1]
    assert (study.state, study.due_at, study.instances.count()) == ("withdrawn", None, 3)


def test_senders_of_the_same_images_leave_one_of_each(send, images, stored):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, [images, images, images[::-1], images[::2]]))
    assert Study.objects.get().instances.count() == len(stored("received")) == len(images)


def test_a_peer_that_is_removed_in_a_run_is_refused(send, pacs, images, monkeypatch):
    def remove_after_two(ae_title, study):
        if Instance.objects.count() == 2:
            remove_peer(ae_title, actor="test")

    monkeypatch.setattr(node.senders, "received", remove_after_two)
    with pytest.raises(DicomError, match="0x0124"):
        send(images[:3])
    assert Instance.objects.count() == 2


def test_the_file_and_its_name_are_synced_before_the_row(send, images, objects, monkeypatch):
    """What a power cut would leave: a folder holds the names that it had when it was synced."""
    files, names, found, fsync, insert = set(), set(), [], os.fsync, image_runs._insert

    def note(descriptor):
        fsync(descriptor)
        try:
            names.update(os.listdir(descriptor))  # noqa: PTH208
        except NotADirectoryError:
            files.add((os.fstat(descriptor).st_ino, os.fstat(descriptor).st_size))

    def check_and_insert(lock, values):
        path = objects / values[2]
        is_named = {path.name, path.parent.name} <= names
        found.append(is_named and (path.stat().st_ino, path.stat().st_size) in files)
        if isinstance(connection.connection, sqlite3.Connection):
            assert connection.connection.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
        assert connection.get_autocommit()
        return insert(lock, values)

    monkeypatch.setattr(os, "fsync", note)
    monkeypatch.setattr(image_runs, "_insert", check_and_insert)
    send(images[:4])
    assert found == [True] * 3
