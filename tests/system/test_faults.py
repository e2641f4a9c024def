"""Bad input and killed processes."""

import json
import os
import re
import signal
import socket
import sqlite3
from contextlib import closing

import pytest
from pydicom import dcmread, uid
from pynetdicom import AE, build_context

from dicom_node.errors import DicomError
from dicom_node.services.stand_in import StandInPacs
from tests.system.installation import is_alive, until
from tests.webapp import recordings
from tests.webapp.recordings import study_uid


@pytest.fixture(scope="module")
def long_study(tmp_path_factory):
    """Long enough to be caught in the middle of its analysis."""
    return recordings.capsule(tmp_path_factory.mktemp("long") / "capsule.dcm", 360)


def freeze_in_analysis(site):
    """Stop the worker while it holds a study, and return its process ID."""
    worker = site.children()["analysis"]

    def state():
        with closing(sqlite3.connect(site.home / "clearlumen.sqlite3")) as database:
            return database.execute("SELECT state FROM studies_study").fetchone()[0]

    site.wait(lambda: state() != "received")
    os.kill(worker, signal.SIGSTOP)
    assert state() == "analysing"
    return worker


def count_reports(pacs):
    return [dcmread(path).Modality for path in pacs.received()].count("SR")


def test_bad_input_fails_alone_and_is_kept(site, pacs, tmp_path):
    bad = {
        how: recordings.damaged(recordings.colonoscopy(path), path, how)
        for how in ("corrupt", "truncated", "empty")
        for path in [tmp_path / f"{how}.dcm"]
    }
    good = recordings.colonoscopy(tmp_path / "good.dcm")
    with site.serving(), StandInPacs(tmp_path / "stranger", "STRANGER") as stranger:
        with pytest.raises(DicomError):
            stranger.push(site.node, [good])
        pacs.push(site.node, [*bad.values(), good])
        assert site.finished(study_uid(good))["state"] == "delivered"
        for path in bad.values():
            study = site.finished(study_uid(path))
            assert study["state"] == "failed"
            assert re.search("damaged|empty|cannot be read", study["reason"])
    kept = {dcmread(path).PixelData for path in (site.home / "objects/received").rglob("*.dcm")}
    assert kept == {dcmread(path).PixelData for path in [*bad.values(), good]}
    assert count_reports(pacs) == 1
    assert "synthetic" not in site.log.read_text().lower()  # the patient's name and ID
    assert "Traceback" not in site.log.read_text()
    assert not any(path.stat().st_mode & 0o077 for path in [site.home, *site.home.rglob("*")])


def test_a_killed_server_leaves_no_orphans_and_resumes(site, pacs, long_study):
    with site.serving():
        pacs.push(site.node, [long_study])
        children = site.children().values()
        worker = freeze_in_analysis(site)
        site.process.kill()
        os.kill(worker, signal.SIGKILL)
        until(lambda: not any(map(is_alive, children)))
    with site.serving():
        assert site.finished(study_uid(long_study))["state"] == "delivered"
        children = site.children().values()
    assert count_reports(pacs) == 1
    assert site.process.returncode == 0
    assert not any(map(is_alive, children))


def test_every_image_that_got_success_outlives_a_kill_and_is_scored(site, pacs, tmp_path):
    images = recordings.single_images(recordings.capsule(tmp_path / "whole", 60), tmp_path)
    context = build_context(uid.VLEndoscopicImageStorage, uid.JPEGBaseline8Bit)
    with site.serving("serve", "--only", "node"):
        node = site.children()["node"]
        association = AE(pacs.peer.ae_title).associate(
            site.node.host, site.node.port, [context], ae_title=site.node.ae_title
        )
        assert {association.send_c_store(path).Status for path in images} == {0}
        site.process.kill()
        os.kill(node, signal.SIGKILL)
        until(lambda: not is_alive(node))
        association.abort()
    with site.serving():
        assert site.finished(study_uid(images[0]))["state"] == "delivered"
    with closing(sqlite3.connect(site.home / "clearlumen.sqlite3")) as database:
        [(findings,)] = database.execute("SELECT findings_json FROM studies_result")
    assert json.loads(findings)["frames_analysed"] == len(images)


def test_health_waits_for_every_part(site):
    with site.serving("serve", "--only", "portal", "--only", "node"):
        assert not site.is_healthy()


@pytest.mark.parametrize("variable", ["CLEARLUMEN_HTTP_PORT", "CLEARLUMEN_DICOM_PORT"])
def test_a_busy_port_is_one_clear_line(site, variable):
    port = site.environment[variable]
    with socket.create_server(("127.0.0.1", int(port))):
        result = site.run("serve", check=False)
    assert result.returncode == 1
    assert re.fullmatch(f"Error: .*{port}.*{variable}.*\n", result.stderr)
