import pytest

from ml.runtime.model import Model
from tests.webapp import recordings


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two synthetic seconds as DICOM, with the same as MP4 beside it."""
    return recordings.colonoscopy(tmp_path_factory.mktemp("clip") / "clip.dcm")


@pytest.fixture
def forbid_networks(monkeypatch):
    return lambda: monkeypatch.setattr(Model, "run", lambda *_: pytest.fail("a network ran"))
