"""Each service, against an Orthanc that answers only three or four studies at a time."""

from datetime import date

import pytest
from pydicom import uid

from dicom_node.errors import DicomError
from dicom_node.objects.header import read_header
from dicom_node.services.scu import store
from tests.dicom_node.certificates import Authority
from tests.system.installation import until
from tests.system.orthanc import Orthanc
from tests.webapp.archives import Ports, analysed, numbers, video, work_without_pauses
from tests.webapp.queues import run_delivery_queue
from webapp.archives.registry import save_peer, set_token
from webapp.peers import contact
from webapp.peers.contact import probe
from webapp.peers.models import CommitmentRequest, Peer, RefusedCaller
from webapp.pulls import control
from webapp.pulls.models import Pull
from webapp.pulls.progress import PullProgress, progress_of
from webapp.studies.delivery import archives_for
from webapp.studies.models import Delivery, Instance, Study


@pytest.fixture(scope="module")
def ports():
    return Ports()


@pytest.fixture(scope="module")
def server(ports, tmp_path_factory):
    limits = {"LimitFindResults": 3, "LimitFindInstances": 3}
    folder = tmp_path_factory.mktemp("orthanc")
    with Orthanc().serving(folder, ports.node(), dicomweb=True, **limits) as orthanc:
        yield orthanc


@pytest.fixture
def orthanc(server, ports, transactional_db, settings, monkeypatch):
    server.empty()
    with ports.listening(settings, monkeypatch):
        yield server


def peer_for(orthanc, **options):
    return save_peer("ORTHANC", "127.0.0.1", orthanc.peer.port, actor="test", **options)


def pulled(peer):
    days = {"first_day": date(2024, 2, 25), "last_day": date(2024, 3, 5)}
    pull = control.start(Pull(peer=peer, modalities=["ES"], **days), actor="test")
    run_delivery_queue()
    pull.refresh_from_db()
    return pull


def held():
    return set(Instance.objects.values_list("uid", flat=True))


@pytest.mark.parametrize("method", ["move", "get", "wado"])
def test_a_pull_brings_every_object_past_the_cap_and_sends_nothing(orthanc, tmp_path, method):
    wanted = [video(tmp_path, StudyTime=f"{hour:02}0000") for hour in (5, 9, 13, 19, 22)]
    series = {"study_uid": "1.2.7", "SeriesInstanceUID": "1.2.7.1", "StudyDate": "20240305"}
    wanted += [video(tmp_path, syntax=each, **series) for each in [uid.HEVCMP51, uid.MPEG2MPML] * 2]
    unwanted = [
        video(tmp_path, StudyDate="20240306"),
        video(tmp_path, Modality="US"),
        video(tmp_path, "1.2.7", Modality="CT", SOPClassUID=uid.CTImageStorage),
    ]
    for path in wanted + unwanted:
        orthanc.upload(path)
    peer = peer_for(orthanc, url=orthanc.url, pull_by=method)

    pull = pulled(peer)
    assert (pull.state, pull.reason, pull.doubtful_days) == ("done", "", [])
    assert progress_of(pull) == PullProgress(fetched=6)
    assert held() == {read_header(path).instance_uid for path in wanted}
    assert set(Study.objects.values_list("origin", "backlog")) == {("pulled", True)}
    assert archives_for(Study.objects.first()) == [peer]


def test_a_study_that_is_here_is_not_fetched_again(orthanc, tmp_path):
    peer = peer_for(orthanc)
    orthanc.push(orthanc.upload(video(tmp_path)))
    assert progress_of(pulled(peer)) == PullProgress(present=1)
    assert Study.objects.get().origin == "pushed"


def test_a_delivery_counts_only_once_orthanc_has_committed(orthanc):
    study = analysed(peer_for(orthanc, commitment=True))
    run_delivery_queue()
    until(lambda: Study.objects.get().state == "delivered")
    assert "committed" in study.events.get(action="delivered").detail
    assert sorted(numbers(orthanc.instance_uids())) == [1, 2, 3, 4]


def test_what_orthanc_has_lost_is_sent_again(orthanc, monkeypatch):
    send = contact.send
    analysed(peer_for(orthanc, commitment=True))
    with monkeypatch.context() as patch:
        patch.setattr(contact, "send", lambda peer, paths: send(peer, paths[1:]))
        run_delivery_queue()
        until(lambda: Delivery.objects.get().refusals == 1)
    study = Study.objects.get()
    assert (study.state, study.delivered_at) == ("analysed", None)
    assert "does not commit to 1 of 4 objects (0x0112)" in study.reason
    work_without_pauses()
    until(lambda: Study.objects.get().state == "delivered")


def test_we_commit_only_to_what_is_whole_in_the_storage(orthanc, ports, objects, tmp_path):
    peer_for(orthanc)
    paths = [video(tmp_path, SOPInstanceUID=f"1.2.{number}") for number in range(1, 5)]
    store(ports.node(), paths, calling_ae_title="ORTHANC")
    (objects / Instance.objects.get(uid="1.2.2").file.name).unlink()
    with (objects / Instance.objects.get(uid="1.2.3").file.name).open("r+b") as file:
        file.truncate(file.seek(-10, 2))
    asked = [[uid.VideoEndoscopicImageStorage, f"1.2.{number}"] for number in (1, 2, 3, 5)]
    asked.append([uid.CTImageStorage, "1.2.4"])

    where = orthanc.rest("/modalities/node/storage-commitment", {"DicomInstances": asked})["Path"]
    run_delivery_queue()
    report = orthanc.rest(where)
    assert [each["SOPInstanceUID"] for each in report["Success"]] == ["1.2.1"]
    failures = {each["SOPInstanceUID"]: each["FailureReason"] for each in report["Failures"]}
    assert failures == {"1.2.2": 0x0112, "1.2.3": 0x0112, "1.2.5": 0x0112, "1.2.4": 0x0119}
    assert not CommitmentRequest.objects.exists()


def test_results_go_by_stow(orthanc):
    peer = save_peer("WEB", "127.0.0.1", None, url=orthanc.url, deliver_by="stow", actor="test")
    assert probe(peer) == ""
    analysed(peer)
    run_delivery_queue()
    assert Study.objects.get().state == "delivered"
    assert sorted(numbers(orthanc.instance_uids())) == [1, 2, 3, 4]


def test_orthanc_sends_by_stow_with_its_own_token_alone(orthanc, ports, tmp_path):
    peer, study = peer_for(orthanc), orthanc.upload(video(tmp_path))

    def stow(token):
        url = f"http://127.0.0.1:{ports.web}/dicom-web/"
        login = {"Url": url, "Username": "any", "Password": token}
        orthanc.rest("/dicom-web/servers/node", login, "PUT")
        orthanc.rest("/dicom-web/servers/node/stow", {"Resources": [study]})

    replaced, token = set_token(peer, actor="test"), set_token(peer, actor="test")
    with pytest.raises(AssertionError):
        stow(replaced)
    assert held() == set()
    stow(token)
    assert held() == orthanc.instance_uids()
    assert archives_for(Study.objects.get()) == [peer]


def test_everything_works_over_tls_and_nothing_without(
    transactional_db, settings, monkeypatch, tmp_path
):
    authority, ports = Authority(tmp_path), Ports()
    with (
        Orthanc().serving(tmp_path, ports.node(tls=True), authority.issue("pacs")) as orthanc,
        ports.listening(settings, monkeypatch, authority.issue()),
    ):
        peer = peer_for(orthanc, tls=True, certificate_name="pacs", commitment=True)
        archived = orthanc.upload(path := video(tmp_path))
        assert progress_of(pulled(peer)) == PullProgress(fetched=1)
        study = analysed(peer)
        run_delivery_queue()
        until(lambda: Study.objects.get(pk=study.pk).state == "delivered")

        with pytest.raises(DicomError, match="Calling AE title not recognised"):
            store(ports.node(), [path], calling_ae_title="ORTHANC")
        assert RefusedCaller.objects.get().reason == "plain"
        Peer.objects.update(certificate_name="another")
        with pytest.raises(AssertionError):
            orthanc.push(archived)
        assert RefusedCaller.objects.get().reason == "certificate"
