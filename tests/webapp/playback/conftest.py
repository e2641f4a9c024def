from functools import cache
from types import SimpleNamespace

import pytest

from tests.ml.video.numbered import write_numbered
from tests.webapp.playback.studies import video_object
from webapp.playback import preparation
from webapp.playback.isolation import Decoder


@pytest.fixture(scope="session")
def stream(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbered")
    return cache(lambda kind: write_numbered(folder, kind).read_bytes())


@pytest.fixture
def numbered(stream):
    """A new DICOM object around a numbered video of that kind."""
    return lambda kind="h264.mp4": video_object(stream(kind))


@pytest.fixture(scope="session")
def warm_decoder():
    decoder = Decoder()
    yield decoder
    decoder.close()


@pytest.fixture
def quick_surveys(monkeypatch, warm_decoder):
    """Surveys share one decoder process, which saves starting it for each."""
    kept = SimpleNamespace(run=warm_decoder.run, close=lambda: None)
    monkeypatch.setattr(preparation, "Decoder", lambda niceness: kept)
