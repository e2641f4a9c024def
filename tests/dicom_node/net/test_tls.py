import os
import socket
from dataclasses import replace

import pytest

from dicom_node.errors import DicomError, UnreachableError
from dicom_node.net.associations import Peer
from dicom_node.net.tls import Credentials
from dicom_node.services.scu import echo, store
from dicom_node.web import archive
from dicom_node.web.client import WebService
from tests.dicom_node.certificates import Authority
from tests.dicom_node.nodes import HOST, TOKEN, dicom_node, stow_node
from tests.dicom_node.objects import encapsulated, run, write
from tests.needs import program
from tests.system.installation import free_ports, running, until


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def ours(authority):
    return authority.issue()


@pytest.fixture(scope="module")
def theirs(authority):
    return authority.issue("PACS.example.org")


@pytest.fixture(scope="module")
def strangers(authority, tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("strangers")).issue(trusting=authority)


@pytest.fixture
def node(tmp_path, ours):
    with dicom_node(tmp_path, tls=ours.server_context(ask_for_certificate=True)) as node:
        yield node


@pytest.fixture
def video(tmp_path):
    return write(tmp_path / "a.dcm", PixelData=encapsulated([os.urandom(3_000_000)]))


def dcmtk_options(credentials):
    return ["+tls", credentials.key, credentials.certificate, "+cf", credentials.authorities]


def test_dcmtk_stores_over_tls_past_a_caller_that_never_shakes_hands(node, theirs, video):
    with socket.create_connection((HOST, node.port)):
        address = ["-aet", "PACS", "-aec", "NODE", HOST, node.port]
        sent = run("storescu", *dcmtk_options(theirs), "-R", "-xn", *address, video)
    assert sent.returncode == 0, sent.stdout
    assert node.kept[0].read_bytes()[-3_000_000:] == video.read_bytes()[-3_000_000:]
    assert node.callers[0].certified_names == {"pacs.example.org"}


@pytest.mark.parametrize("how", ["plain", "no certificate", "another authority"])
def test_a_caller_without_a_trusted_certificate_is_refused(node, ours, strangers, how):
    options = {
        "plain": [],
        "no certificate": ["+tla", "+cf", ours.authorities],
        "another authority": dcmtk_options(strangers),
    }[how]
    assert run("echoscu", *options, "-aet", "PACS", "-aec", "NODE", HOST, node.port).returncode


def test_we_store_to_dcmtk_only_under_the_name_in_its_certificate(ours, theirs, video, tmp_path):
    [port], folder = free_ports(1), tmp_path / "received"
    folder.mkdir()
    command = [program("storescp"), *dcmtk_options(theirs), "+xa", "-od", folder, str(port)]
    peer = Peer("PACS", HOST, port, ours.client_context(), "pacs.example.org")

    def answers():
        try:
            return echo(peer, calling_ae_title="NODE") is None
        except UnreachableError:
            return False

    with running(command, tmp_path / "log"):
        until(answers, (tmp_path / "log").read_text)
        with pytest.raises(UnreachableError, match=r"not trusted.*mismatch"):
            store(replace(peer, certificate_name=""), [video], calling_ae_title="NODE")
        assert not any(folder.iterdir())
        store(peer, [video], calling_ae_title="NODE")
    assert len(list(folder.iterdir())) == 1


def test_each_fault_of_tls_is_named(node, strangers, ours, tmp_path):
    def fault(peer, credentials):
        with pytest.raises(UnreachableError) as caught:
            tls = credentials and credentials.client_context()
            echo(replace(peer, tls=tls), calling_ae_title="PACS")
        return str(caught.value)

    assert "may not trust our certificate" in fault(node.peer, strangers)
    assert "is not trusted" in fault(node.peer, replace(ours, authorities=strangers.certificate))
    assert "may expect TLS" in fault(node.peer, None)
    with dicom_node(tmp_path / "plain") as plain:
        assert "TLS failed" in fault(plain.peer, ours)


def test_a_certificate_can_be_trusted_without_its_authority(node, ours):
    tls = replace(ours, authorities=ours.certificate).client_context()
    assert echo(replace(node.peer, tls=tls), calling_ae_title="PACS") is None


def test_files_that_do_not_fit_are_named(ours, theirs):
    with pytest.raises(DicomError, match="matching key"):
        replace(ours, key=theirs.key).client_context()
    with pytest.raises(DicomError, match="no readable PEM certificate"):
        Credentials(authorities=ours.key).client_context()


def test_stow_over_https(ours, strangers, video, tmp_path):
    with stow_node(tmp_path, tls=ours.server_context(ask_for_certificate=False)) as node:
        service = WebService(f"https://{HOST}:{node.port}/dicom-web", secret=TOKEN)
        doubting = Credentials(authorities=strangers.certificate).client_context()
        with pytest.raises(UnreachableError, match="not trusted"):
            archive.store(replace(service, tls=doubting), [video])
        archive.store(replace(service, tls=ours.client_context()), [video])
    assert [path.read_bytes() for path in node.kept] == [video.read_bytes()]
