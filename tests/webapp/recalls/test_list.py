import csv
from datetime import date, timedelta
from io import StringIO

import pytest
from django.utils import timezone

from clearlumen.identity import PATIENT_FIELDS
from tests.webapp.made import capsule_result, make_study
from tests.webapp.recalls.conftest import EXAMINED, examined, signed
from webapp.audit.models import Event
from webapp.recalls.models import Recall
from webapp.studies import misfiled
from webapp.studies.models import Study

pytestmark = pytest.mark.django_db
TODAY = timezone.localdate()
NEXT_WEEK, LATER = TODAY + timedelta(7), date(2025, 3, 1)


def recall_of(study):
    return Recall.objects.get(study=study)


def post(client, study, **fields):
    recall = recall_of(study)
    return client.post(recall.get_absolute_url(), {"version": recall.version} | fields, follow=True)


def listed(client, **query):
    return [recall.study for recall in client.get("/recalls/", query).context["page"]]


def shown_by(event):
    return sorted(pk for each in event.sightings.all() for pk in each.study_ids())


def correct(study, **changes):
    Study.objects.filter(pk=study.pk).update(result=None)  # these results have no DICOM to refile
    study = Study.objects.get(pk=study.pk)
    patient = {name: getattr(study, name) for name in PATIENT_FIELDS} | changes
    misfiled.correct_patient(study, patient, "A slip.", actor="test")


def test_the_lists_and_the_export(clinician):
    soon = signed(examined(performed_on=TODAY, patient_id="P2", unit="North"))
    late = signed(examined(patient_name="+Cmd^<b>"))
    declined, _, _ = signed(examined(patient_id="P3")), signed(examined((2, 2, 2))), examined()
    post(clinician, declined, status="declined", note="By the patient.")
    post(clinician, soon, status="booked", day=NEXT_WEEK)
    assert listed(clinician) == [late, soon]
    assert shown_by(Event.objects.first()) == [soon.pk, late.pk]
    assert listed(clinician, show="overdue") == listed(clinician, until=TODAY) == [late]
    assert listed(clinician, show="booked") == listed(clinician, unit="North") == [soon]
    assert listed(clinician, show="declined") == [declined]
    assert "+Cmd, &lt;b&gt;" in clinician.get("/recalls/").text
    for bad in ("until=never", "show=x", "unit=%00"):
        assert clinician.get(f"/recalls/list.csv?{bad}", follow=True).status_code == 400

    text = clinician.get("/recalls/list.csv").getvalue().decode("utf-8-sig")
    first, second = csv.DictReader(StringIO(text))
    assert (first["Patient"], first["Due by"], first["Overdue"]) == (
        "'+Cmd, <b>",
        "2025-04-30",
        "Yes",
    )
    assert (second["Status"], second["Appointment or repeat"]) == ("Booked", str(NEXT_WEEK))
    exported = Event.objects.first()
    assert (exported.action, shown_by(exported)) == ("exported", [soon.pk, late.pk])


def test_a_change_is_checked_audited_and_refused_from_a_stale_page(clinician):
    study = signed(examined())
    for bad in (
        {"status": "booked"},
        {"status": "booked", "day": "2024-01-01"},
        {"status": "done", "day": NEXT_WEEK},
        {"status": "declined"},
        {"repeat": "x"},
    ):
        assert "errorlist" in post(clinician, study, **bad).text
    stale = recall_of(study).version
    post(clinician, study, status="booked", day=NEXT_WEEK)
    event = study.events.filter(action="recall-changed").first()
    assert (event.actor, event.old["status"], event.new["status"]) == (
        "clinician",
        "open",
        "booked",
    )
    assert "has changed since" in post(clinician, study, status="open", version=stale).text
    assert recall_of(study).day == NEXT_WEEK


def test_an_amendment_or_a_withdrawal_cancels_it_and_a_booking_is_not_forgotten(clinician):
    study = signed(examined())
    post(clinician, study, status="booked", day=NEXT_WEEK)
    signed(study, (2, 2, 2))
    assert listed(clinician, show="overdue") == []
    assert "Call off the appointment" in clinician.get("/recalls/").text
    signed(study, (0, 2, 2))
    assert (recall_of(study).standing, recall_of(study).day) == ("Booked", NEXT_WEEK)
    post(clinician, study, status="open")
    misfiled.withdraw(study.pk, "A test.", actor="test")
    assert (listed(clinician), listed(clinician, show="cancelled")) == ([], [study])
    misfiled.reinstate(study.pk, "It was none.", actor="test")
    assert "has to be signed again" in clinician.get("/recalls/").text


def test_it_follows_a_corrected_patient_and_leaves_the_booking_behind(clinician):
    study = signed(examined())
    post(clinician, study, status="booked", day=NEXT_WEEK, note="Rang the former patient.")
    correct(study, patient_name="Synthetic^Mended")
    assert recall_of(study).status == "booked"
    correct(study, patient_id="P9")
    page = clinician.get("/recalls/").text
    assert recall_of(study).status == "open"
    assert "P9" in page and "Call off" in page and "Rang" not in page


@pytest.mark.parametrize("mishap", ["withdrawn", "corrected"])
def test_only_a_later_colonoscopy_of_the_patient_is_offered(clinician, mishap):
    study, repeat = signed(examined()), examined((3, 3, 3), performed_on=LATER)
    others = [
        examined(performed_on=EXAMINED - timedelta(1)),
        examined(performed_on=LATER, patient_id="P2"),
        examined(performed_on=LATER, patient_id_issuer="Elsewhere"),
        examined(performed_on=LATER, patient_name="Synthetic^Other"),
        make_study(capsule_result([0.95] * 60), patient_id="P1", performed_on=LATER),
    ]
    assert clinician.get(recall_of(study).get_absolute_url()).context["later"] == [repeat]
    assert "Count it as the repeat" in clinician.get(repeat.get_absolute_url()).text
    for other in others:
        assert "not a later colonoscopy" in post(clinician, study, repeat=other.pk).text
    post(clinician, study, repeat=repeat.pk)
    post(clinician, study, status="done", day=LATER, note="Seen.")
    assert (recall_of(study).repeat, recall_of(study).day) == (repeat, LATER)
    if mishap == "withdrawn":
        misfiled.withdraw(repeat.pk, "A test.", actor="test")
    else:
        correct(repeat, patient_id="P9")
    assert listed(clinician, show="overdue") == [study]


def test_patients_without_an_id_are_never_matched(clinician):
    study, _ = signed(examined(patient_id="")), examined(patient_id="", performed_on=LATER)
    assert clinician.get(recall_of(study).get_absolute_url()).context["later"] == []
