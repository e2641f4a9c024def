import pytest


@pytest.fixture
def alice(client_as):
    return client_as("clinician", username="alice")


@pytest.fixture
def bob(client_as):
    return client_as("clinician", username="bob")
