import pytest

from tests.webapp.made import colonoscopy_result, make_study
from webapp.config.environment import SettingError
from webapp.server.storage_check import check_storage


def test_a_storage_that_lacks_the_results_is_refused(db, settings, tmp_path):
    make_study(colonoscopy_result((2, 2, 2)))
    check_storage()
    settings.MEDIA_ROOT = tmp_path / "another"
    with pytest.raises(SettingError, match="does not hold this database's results"):
        check_storage()
