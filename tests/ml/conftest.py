import pytest

from ml.bundles.bundle import load_bundle
from ml.runtime.model import load_model


@pytest.fixture(scope="session")
def model():
    return load_model(load_bundle(), "cpu")
