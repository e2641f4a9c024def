from unittest.mock import Mock

import pytest
from django.db import OperationalError
from django.urls import reverse

from webapp.accounts.roles import Role
from webapp.common.outages import StorageError


@pytest.mark.parametrize("accept", ["text/html", "*/*"])
@pytest.mark.parametrize(
    ("error", "status"),
    [(OperationalError("db.internal"), 503), (StorageError("away"), 503), (KeyError(), 500)],
)
def test_an_outage_asks_the_visitor_to_try_again(client_as, monkeypatch, error, status, accept):
    client = client_as(Role.CLINICIAN)
    client.raise_request_exception = False
    monkeypatch.setattr("django.contrib.auth.get_user", Mock(side_effect=error))
    response = client.get(reverse("study-list"), headers={"Accept": accept})
    assert response.status_code == status
    assert ("Try again" in response.text) == ("Retry-After" in response) == (status == 503)
    assert "db.internal" not in response.text
