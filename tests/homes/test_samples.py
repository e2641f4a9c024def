import json

import pytest
from pydicom import dcmread

from dicom_node.services.stand_in import StandInPacs
from tests.dicom_node.objects import validation_errors
from tests.homes.make import TO_SIGN
from tests.homes.samples import RELEASES, check_whole, unpacked
from tests.homes.visitor import Visitor
from tests.system.installation import Site, until


@pytest.mark.parametrize("release", RELEASES)
def test_a_home_of_each_release_opens_whole(release, tmp_path):
    site = unpacked(release, tmp_path)
    check_whole(site, site)


@pytest.mark.parametrize("release", RELEASES[1:])
def test_a_backup_of_each_release_is_restored(release, tmp_path):
    sample, site = unpacked(release, tmp_path / "sample"), Site(tmp_path)
    assert "The audit trail verifies" in site.run("restore", sample.folder / "backups").stdout
    assert site.studies() == sample.studies()


@pytest.mark.parametrize("release", RELEASES[-1:])
def test_a_stored_result_is_signed_and_sent_with_a_summary(release, tmp_path):
    site = unpacked(release, tmp_path)
    with StandInPacs(tmp_path / "pacs") as pacs:
        site.add_peer(pacs.peer)  # the sample's only peer, now at this port
        assert [each["port"] for each in json.loads(site.run("peer", "list", "--json").stdout)] == [
            pacs.peer.port
        ]
        with site.serving("serve"):
            Visitor(site.url).sign(TO_SIGN)
            until(lambda: 9004 in [dcmread(path).SeriesNumber for path in pacs.received()])
        document, summary, report = pacs.received()[-3:]
    assert dcmread(summary).SeriesDescription.startswith("Signed ")
    assert list(map(validation_errors, (document, summary, report))) == [[], [], []]
