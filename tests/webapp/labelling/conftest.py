import pytest

from tests.webapp.bundles.conftest import run  # noqa: F401
from webapp.accounts.models import User
from webapp.labelling.models import Round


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
