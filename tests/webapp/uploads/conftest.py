import pytest

from tests.webapp.api.conftest import bearer  # noqa: F401
from tests.webapp.uploads.videos import encode


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("plain") / "plain.mp4", "libx264")
