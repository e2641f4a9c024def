import pytest
from django.test import Client

from tests.webapp.accounts.visits import PASSWORD
from tests.webapp.api.conftest import bearer  # noqa: F401
from tests.webapp.bundles.conftest import run  # noqa: F401
from webapp.accounts.passwords import add_user


@pytest.fixture
def alice(db):
    return add_user("alice", PASSWORD, actor="test")


@pytest.fixture
def signed_in(alice):
    client = Client(headers={"Accept": "text/html"})
    assert client.post("/login/", {"username": "alice", "password": PASSWORD}).url == "/"
    return client
