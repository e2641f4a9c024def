"""Against DCMTK's archive, which knows few optional keys. Orthanc is tested with the database."""

from datetime import date

import pytest

from dicom_node.errors import RetriableDicomError
from dicom_node.net.associations import Peer
from dicom_node.net.spool import Spool
from dicom_node.services.archive import UnknownDestinationError
from dicom_node.services.contents import contents_of
from dicom_node.services.query import GetArchive, MoveArchive
from dicom_node.services.search import find_studies
from tests.dicom_node.nodes import HOST
from tests.dicom_node.objects import encapsulated, run, write
from tests.needs import program
from tests.system.installation import free_ports, running, until

CONFIGURATION = """\
HostTable BEGIN
HostTable END
AETable BEGIN
PACS {folder} RW (10, 100mb) ANY
AETable END
"""


def test_a_video_is_found_and_got_and_each_fault_is_named(tmp_path):
    [port], came = free_ports(1), []
    peer, address = Peer("PACS", HOST, port), ["-aec", "PACS", HOST, port]
    (tmp_path / "settings").write_text(CONFIGURATION.format(folder=tmp_path))
    pixels = encapsulated([bytes(3_000_000)])
    video = write(tmp_path / "a.dcm", PixelData=pixels, StudyDate="20240301", Modality="ES")
    (spool := Spool(tmp_path / "spool", reserve=0)).sweep()
    command = [program("dcmqrscp"), "-c", tmp_path / "settings", "+xn", "--require-find", str(port)]
    with running(command, tmp_path / "log"):
        until(lambda: run("storescu", "-R", "-xn", *address, video).returncode == 0)
        archive = GetArchive(peer, "NODE", spool)
        [study] = find_studies(archive, date(2024, 2, 28), date(2024, 3, 2), "ES").studies
        [contents] = contents_of(archive, study.uid, ["ES"])
        archive.retrieve(contents.series, lambda path, header: came.append(path.stat().st_size))
        with pytest.raises(RetriableDicomError, match="The disk is nearly full"):
            GetArchive(peer, "NODE", Spool(spool.folder, 1 << 60)).retrieve(contents.series, print)
        with pytest.raises(UnknownDestinationError, match="does not know NODE as a destination"):
            MoveArchive(peer, "NODE").retrieve(contents.series, print)
    assert len(came) == contents.expected == 1
    assert came[0] > 3_000_000
    assert not any(spool.folder.iterdir())
