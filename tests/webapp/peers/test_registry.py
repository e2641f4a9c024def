from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid

from dicom_node.net.associations import associate
from dicom_node.services.receiving import Caller
from tests.webapp.archives import Ports, video
from webapp.archives.registry import remove_peer, save_peer
from webapp.audit.models import Event
from webapp.peers.addresses import check_source, covers
from webapp.peers.admission import admit
from webapp.studies.models import Study


@pytest.mark.parametrize(
    ("ae_title", "address", "admitted"),
    [
        ("PACS", "192.0.2.1", True),
        ("PACS", "::ffff:192.0.2.1", True),
        ("PACS", "198.51.100.77", True),
        ("PACS", "127.0.0.1", True),
        ("PACS", "192.0.2.2", False),
        ("pacs", "192.0.2.1", False),
        ("STRANGER", "192.0.2.1", False),
    ],
)
def test_a_caller_needs_both_its_title_and_its_address(db, ae_title, address, admitted):
    save_peer("PACS", "192.0.2.1", 104, ["198.51.100.0/24", "localhost"], actor="test")
    assert admit(Caller(ae_title, address)) is admitted


def test_a_removed_peer_is_refused_and_its_repeated_calls_make_one_entry(db):
    save_peer("PACS", "127.0.0.1", 104, actor="test")
    remove_peer("PACS", actor="test")
    assert not any(admit(Caller("PACS", "127.0.0.1")) for _ in range(3))
    assert Event.objects.filter(action="refused").count() == 1


@pytest.mark.parametrize(
    "text", ["", "10.1.2", "10.1.2.300", "10.1.2.3/24", "a b", "pacs:104", "*"]
)
def test_a_mistyped_address_is_refused(text):
    with pytest.raises(ValueError, match=r"\S"):
        check_source(text)


@given(st.ip_addresses(v=4), st.ip_addresses(v=4), st.integers(0, 32))
def test_a_network_covers_the_addresses_that_share_its_prefix(base, caller, bits):
    source = check_source(str(ip_network((base, bits), strict=False)))
    assert covers(source, str(caller)) == (int(base) >> 32 - bits == int(caller) >> 32 - bits)


def test_a_removed_peer_cannot_go_on_sending_on_an_open_association(
    transactional_db, settings, monkeypatch, tmp_path
):
    save_peer("PACS", "127.0.0.1", 104, actor="test")
    ports, contexts = Ports(), [(uid.VideoEndoscopicImageStorage, uid.MPEG4HP41)]
    with ports.listening(settings, monkeypatch), associate(ports.node(), "PACS", contexts) as line:
        assert line.send_c_store(video(tmp_path)).Status == 0
        remove_peer("PACS", actor="test")
        assert line.send_c_store(video(tmp_path)).Status == 0x0124
    assert Study.objects.count() == 1
