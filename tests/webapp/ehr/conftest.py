import pytest

from tests.webapp.ehr.records import Listener, add_hl7, running_medplum


@pytest.fixture(scope="session")
def medplum_process():
    with running_medplum() as medplum:
        yield medplum


@pytest.fixture
def medplum(medplum_process, transactional_db):
    medplum_process.ask("PUT", "/state")
    return medplum_process


@pytest.fixture
def listener(transactional_db):
    with Listener() as listener:
        listener.destination = add_hl7(listener.port)
        yield listener


@pytest.fixture
def alice(client_as, django_user_model):
    client = client_as("clinician", username="alice")
    django_user_model.objects.update(first_name="Alice", last_name="Tester")
    return client
