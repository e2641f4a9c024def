import pytest

from tests.system.services import SeaweedFS
from webapp.config.storage import describe_storage


@pytest.fixture(scope="package")
def seaweed():
    with SeaweedFS() as server:
        yield server


@pytest.fixture
def configure(settings, monkeypatch, set_variables, tmp_path):
    """Choose the storage as an administrator does."""
    monkeypatch.setattr(settings.HOME, "staging_locks", tmp_path / "intents")
    settings.HOME.staging_locks.mkdir()

    def configure(**variables):
        set_variables(**variables)
        settings.STORAGES = settings.STORAGES | {"default": describe_storage(settings.ENVIRONMENT)}

    return configure


@pytest.fixture
def bucket(seaweed, configure):
    """Lists what this test stored."""
    configure(**seaweed.variables)
    before = seaweed.names()
    return lambda: seaweed.names() - before


@pytest.fixture
def folder(configure, tmp_path):
    share = tmp_path / "share"
    share.mkdir()
    configure(CLEARLUMEN_STORAGE_FOLDER=share)
    return lambda: {str(path.relative_to(share)) for path in share.rglob("*") if path.is_file()}


@pytest.fixture(params=["folder", "bucket"])
def names(request, transactional_db):
    return request.getfixturevalue(request.param)
