from datetime import date
from functools import cache

import pytest

from ml.findings import Indication
from tests.webapp.made import colonoscopy_result, make_study, sign
from webapp.recalls.intervals import advise
from webapp.studies.changes import Change, announce

EXAMINED = date(2025, 1, 31)
scored = cache(colonoscopy_result)


def examined(scores=(1, 2, 3), **fields):
    return make_study(scored(scores), **{"patient_id": "P1", "performed_on": EXAMINED} | fields)


def signed(study, scores=None):
    """As the signing page does it, without the documents."""
    findings = scored(scores)[1] if scores else study.result.findings
    advice = advise(findings, Indication(study.indication), study.performed_on)
    announce(sign(study, findings, advice_json=advice.model_dump(mode="json")), Change.SIGNED)
    return study


@pytest.fixture
def clinician(client_as):
    return client_as("clinician")
