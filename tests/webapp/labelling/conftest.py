from hashlib import sha256

import pytest

from ml.video.pictures.text import find_text
from tests.webapp.bundles.conftest import run  # noqa: F401
from webapp.accounts.models import User
from webapp.labelling.models import Round
from webapp.labelling.pictures import blanking

_texts = {}


@pytest.fixture(autouse=True)
def search_each_picture_once(monkeypatch):
    """The detector is slow, and these tests share one recording."""

    def remembered(frame):
        key = sha256(frame.tobytes()).digest()
        return _texts[key] if key in _texts else _texts.setdefault(key, find_text(frame))

    monkeypatch.setattr(blanking, "find_text", remembered)


@pytest.fixture
def ask():
    """What the page's script would be handed."""
    return lambda client, address, **data: client.post(f"{address}next/", data).json()


@pytest.fixture
def open_round(client_as):
    def open_round(procedure="colonoscopy", studies=5, **more):
        clients = [client_as("clinician", username=name) for name in ("anna", "ben")]
        readers = User.objects.filter(username__in=["anna", "ben"]).values_list("pk", flat=True)
        form = {"title": "Spring", "procedure": procedure, "studies": studies, "readers": readers}
        assert clients[0].post("/labelling/rounds/new/", form | more).status_code == 302
        return Round.objects.first(), clients

    return open_round
