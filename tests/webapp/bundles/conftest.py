import pytest
from click.testing import CliRunner

from webapp.bundles import active
from webapp.cli import main
from webapp.server import startup


@pytest.fixture
def run(db, monkeypatch):
    monkeypatch.setattr(startup, "start_django", lambda: None)  # pytest-django has done that
    return lambda *words: CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


@pytest.fixture
def restart_worker():
    return active._model.cache_clear
