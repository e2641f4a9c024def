import pytest

from tests.homes.samples import RELEASES, check_whole, unpacked
from tests.system.installation import Site


@pytest.mark.parametrize("release", RELEASES)
def test_a_home_of_each_release_opens_whole(release, tmp_path):
    site = unpacked(release, tmp_path)
    check_whole(site, site)


@pytest.mark.parametrize("release", RELEASES[1:])
def test_a_backup_of_each_release_is_restored(release, tmp_path):
    sample, site = unpacked(release, tmp_path / "sample"), Site(tmp_path)
    assert "The audit trail verifies" in site.run("restore", sample.folder / "backups").stdout
    assert site.studies() == sample.studies()
