from datetime import date, timedelta
from importlib import import_module
from random import Random

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from pydicom import dcmread

from dicom_node.results.signed import read_pdf
from ml.findings import Indication
from tests import findings
from tests.webapp import recordings
from tests.webapp.made import sign
from tests.webapp.recalls.conftest import EXAMINED, examined, scored, signed
from tests.webapp.review.reviewing import Tab, colonoscopy, pdf_pages, signable
from webapp.audit.models import Event
from webapp.recalls.intervals import advise, current_intervals
from webapp.recalls.models import Interval, Recall
from webapp.storage import local_copies
from webapp.studies.advice import ADVICE_OF_0_2
from webapp.studies.models import Study

pytestmark = pytest.mark.django_db
DIRTY = scored((1, 2, 3))[1]
IN_3_MONTHS, IN_A_YEAR = date(2025, 4, 30), date(2026, 1, 31)


def due(study):
    return Recall.objects.get(study=study).due_on


def set_intervals(client, **changes):
    form = {
        f"{name}-{field}": getattr(interval, field)
        for name, interval in current_intervals().items()
        for field in ("length", "unit", "source")
    }
    changes = {name.replace("_", "-"): value for name, value in changes.items()}
    return client.post("/recall-intervals/", form | changes)


def import_indication(client, accession, words):
    sheet = SimpleUploadedFile("list.csv", f"Accession,Indication\n{accession},{words}\n".encode())
    preview = client.post("/quality/import/", {"file": sheet}, follow=True)
    client.post(preview.request["PATH_INFO"], {"confirm": ""})
    return preview.text


def test_the_sentence_gives_the_interval_or_both():
    assert advise(DIRTY, Indication.SCREENING, EXAMINED).text == (
        "Repeat the colonoscopy within 1 year for screening (US Multi-Society Task Force 2025). "
        "It is due by 31 Jan 2026."
    )
    both = advise(DIRTY, Indication.UNKNOWN, EXAMINED).text
    assert "within 3 months for a positive stool or other test" in both
    assert "within 1 year for screening or surveillance" in both
    assert both.endswith("due by 30 Apr 2025.")
    for other in (findings.SIGMOIDOSCOPY, findings.CAPSULE_COLON, findings.NO_CECUM):
        assert advise(other, Indication.SCREENING, EXAMINED).text == ""


def test_an_interval_ends_in_its_month_and_no_date_breaks_it():
    random = Random(0)
    for _ in range(500):
        day, months = date(2020, 1, 1) + timedelta(random.randrange(3000)), random.randint(1, 24)
        end = Interval(length=months).after(day)
        assert 12 * (end.year - day.year) + end.month - day.month == months
        assert end.day == day.day or (end + timedelta(1)).day == 1
    assert Interval(length=24).after(date(9999, 12, 1)) == date.max


def test_the_header_gives_the_indication(push, video, tmp_path):
    edited = recordings.edited(video, tmp_path / "fit.dcm", ReasonForVisit="FIT positive")
    assert push(edited).indication == "positive-test"


def test_page_pdf_and_sr_keep_the_advice_that_was_signed(clinician, client_as):
    study = signable(indication="screening", performed_on=EXAMINED)
    tab = Tab(clinician, study)
    assert "within 1 year for screening" in tab.text
    assert "Not signed yet" in tab.sign(indication="positive-test").text  # the advice was not seen
    Tab(clinician, study).sign(indication="positive-test")
    advice = study.report.advice.text
    assert "within 3 months for a positive" in advice and "1 year" not in advice
    assert (study.indication, due(study)) == ("positive-test", IN_3_MONTHS)
    with local_copies([study.report.pdf_file, study.report.sr_file]) as (pdf, sr):
        assert advice in pdf_pages(read_pdf(pdf))[0]
        assert advice in [each.value for each in dcmread(sr).iterall() if each.VR == "UT"]

    changes = {"positive_test_length": 4, "positive_test_unit": "week"}
    set_intervals(client_as("administrator"), **changes, positive_test_source="Local policy")
    assert Event.objects.first().new["positive-test"] == "4 weeks (Local policy)"
    assert advice in Tab(clinician, study).text and due(study) == IN_3_MONTHS
    Tab(clinician, study).amend().sign(amendment_reason="New policy", indication="positive-test")
    assert "within 4 weeks" in study.report.advice.text and due(study) == date(2025, 2, 28)
    assert study.reports.first().advice.text == advice


def test_a_clean_colon_that_was_abandoned_further_up_is_recalled(clinician):
    study = signable(colonoscopy((3, 3, 3)), performed_on=EXAMINED)
    tab = Tab(clinician, study)
    tab.correct(exclusions=["incomplete"], incomplete_cause="poor-preparation")
    tab.sign()
    assert study.incomplete and due(study) == IN_3_MONTHS


def test_bad_intervals_change_nothing(client_as):
    admin = client_as("administrator")
    for bad in ({"screening_length": 25}, {"screening_length": 0}, {"other_source": " "}):
        assert "errorlist" in set_intervals(admin, symptoms_length=1, **bad).text
    assert not Interval.objects.exists()


def test_an_import_fills_in_an_indication_but_never_overrules_a_signed_one(clinician):
    unknown = signed(examined(accession_number="A1"))
    named = signed(examined(accession_number="A2", patient_id="P2", indication="symptoms"))
    assert "not understood" in import_indication(clinician, "A1", "See the letter")
    assert due(unknown) == IN_3_MONTHS
    import_indication(clinician, "A1", "Polyp surveillance")
    assert due(unknown) == IN_A_YEAR
    import_indication(clinician, "A1", "not recorded")
    assert due(unknown) == IN_3_MONTHS
    assert "amend it" in import_indication(clinician, "A2", "Screening")
    assert (Study.objects.get(pk=named.pk).indication, due(named)) == ("symptoms", IN_3_MONTHS)


def test_reports_of_0_2_keep_their_words_and_get_the_shorter_date(clinician):
    old, _, _ = sign(examined(accession_number="A1")), sign(examined((3, 3, 3))), examined()
    import_module("webapp.recalls.migrations.0002_earlier_reports").open_recalls(apps, None)
    assert [(each.study, each.due_on) for each in Recall.objects.all()] == [(old, IN_3_MONTHS)]
    import_indication(clinician, "A1", "Screening")
    assert due(old) == IN_A_YEAR and ADVICE_OF_0_2 in Tab(clinician, old).text
