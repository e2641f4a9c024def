"""Fifteen studies, few enough for their figures to be worked out on paper."""

from datetime import UTC, date, datetime, timedelta
from functools import cache

import pytest
from django.utils import timezone

from ml.findings import Segment, Verdict
from tests.webapp.made import capsule_result, colonoscopy_result, make_study, sign
from webapp.recalls.models import Recall

JANUARY, FEBRUARY, MARCH = date(2026, 1, 31), date(2026, 2, 1), date(2026, 3, 1)
RECEIVED = datetime(2026, 2, 2, 8, tzinfo=UTC)
PATIENT = {
    "patient_name": "Secretname^Secretgiven",
    "patient_id": "SECRET-ID",
    "patient_birth_date": date(1953, 3, 3),
    "accession_number": "SECRET-ACCESSION",
    "reason": "Secretname differs.",
}
scored = cache(colonoscopy_result)


def findings(scores, **changes):
    return scored(scores)[1].model_copy(update=changes)


def colonoscopy(who, day, automatic, signed=None, minutes=None, hours=1, exclusions=(), **fields):
    automatic = findings(automatic) if isinstance(automatic, tuple) else automatic
    timed = dict.fromkeys(["withdrawal_s", "inspection_s"], minutes and 60 * minutes)
    result = scored((3, 3, 3))[0], automatic.model_copy(update=timed)
    fields = PATIENT | {"received_at": RECEIVED, "device": "Scope 1", "unit": "North"} | fields
    study = make_study(result, endoscopist=who, performed_on=day, **fields)
    if signed:
        when = RECEIVED + timedelta(hours=hours)
        sign(study, findings(signed, **timed), signed_at=when, exclusions=list(exclusions))
    return study


def after(seconds):
    return {"delivered_at": RECEIVED + timedelta(seconds=seconds)}


@pytest.fixture
def fifteen(db):
    doubt = {"verdict": Verdict.INDETERMINATE}
    no_cecum = findings((3, 3, 3), cecum="unknown", **doubt)
    segments = dict(no_cecum.segments)
    segments[Segment.RIGHT] = segments[Segment.RIGHT].model_copy(update={"score": None})
    unseen = findings((3, 3, 3), segments=segments, total=None, **doubt)
    unscored = PATIENT | {"performed_on": FEBRUARY, "unit": "South"}
    studies = [
        colonoscopy("Adler", JANUARY, (3, 3, 3), (3, 3, 3), 10, hours=1, **after(60)),
        colonoscopy("Adler", JANUARY, (2, 3, 3), (2, 2, 3), 8, hours=2, **after(120)),
        colonoscopy("Adler", JANUARY, (2, 2, 2), (1, 2, 2), 6, hours=3, **after(180)),
        colonoscopy("Adler", FEBRUARY, (1, 2, 3), (1, 2, 3), 7, hours=4, device="Scope 2"),
        colonoscopy("Adler", FEBRUARY, (3, 3, 2), minutes=9, **after(640)),
        colonoscopy("Baker", FEBRUARY, (1, 2, 2), (2, 2, 2), 5, hours=50, device="Scope 2"),
        colonoscopy("Baker", FEBRUARY, (0, 1, 2), minutes=3, origin="pulled", **after(9999)),
        colonoscopy("Baker", FEBRUARY, no_cecum),
        colonoscopy("Baker", FEBRUARY, (0, 0, 0), (0, 0, 0), 1, hours=6, exclusions=["resection"]),
        colonoscopy("Baker", FEBRUARY, unseen, minutes=4),
        colonoscopy("Baker", FEBRUARY, (2, 2, 2), minutes=20, state="failed", regimen="PEG"),
        make_study(capsule_result([0.95] * 60), **unscored),
        make_study(state="skipped", **unscored),
        make_study(state="failed", **unscored),
        make_study(state="received", **unscored),
    ]
    # The figures do not ask why a study has a recall.
    recalls = [
        {"status": "done", "day": MARCH},
        {"status": "done", "day": MARCH + timedelta(1)},
        {"status": "booked", "day": date.max},
        {"status": "declined"},
        {"due_on": timezone.localdate()},
        {"cancelled_because": "Amended."},
    ]
    for study, fields in zip(studies, recalls, strict=False):
        Recall.objects.create(study=study, **{"due_on": MARCH} | fields)
    return studies
