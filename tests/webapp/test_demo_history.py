from dataclasses import replace

import pytest
from pydicom import dcmread

from tests.webapp.made import make_study
from tests.webapp.review.reviewing import Tab, pdf_pages
from webapp.demo.history import add_history
from webapp.demo.sites import DEMO, reserve_study_ids
from webapp.recalls.changes import follow_report
from webapp.recalls.models import Recall
from webapp.storage import local_copies
from webapp.studies.history import is_earlier
from webapp.studies.models import Study
from webapp.studies.summary import summarise

SMALL = replace(DEMO, studies=120, cases=1, signed_share=0.9)


def test_the_history_is_what_the_product_itself_would_have_made(client_as):
    reserve_study_ids(SMALL)
    pushed = make_study()
    add_history(SMALL)
    clinician, history = client_as("clinician"), Study.objects.exclude(pk=pushed.pk)
    assert Study.objects.first() == pushed
    named = history.values_list("patient_name", "endoscopist", "unit", "device")
    assert all(name.startswith("Synthetic") for row in named for name in row)

    before = list(history.values()), list(Recall.objects.values())
    for study in history:
        summarise(study)
        follow_report(study)
    assert (list(history.values()), list(Recall.objects.values())) == before
    done = Recall.objects.exclude(repeat=None)
    assert done and all(is_earlier(each.study, each.repeat) for each in done)

    for study in {
        (each.result.track_file.name, each.report_id is None): each for each in history
    }.values():
        assert clinician.get(study.get_absolute_url()).status_code == 200
        assert clinician.get(f"/results/{study.result_id}/playback/").status_code == 200

    recalled = done[0].study
    pdf = clinician.get(f"/studies/{recalled.pk}/report-1.pdf").getvalue()
    assert recalled.report.advice.text in pdf_pages(pdf)[0]
    tab = Tab(clinician, recalled).amend()
    tab.correct(end="5:00", amendment_reason="A trial")
    tab.sign()
    with local_copies([recalled.report.sr_file]) as [path]:
        sr = dcmread(path)
    assert recalled.report.version == 2
    assert (sr.StudyInstanceUID, sr.PatientID) == (recalled.uid, recalled.patient_id)


@pytest.mark.django_db
def test_a_stopped_demo_adds_nothing(stored):
    assert not add_history(SMALL, is_stopping=lambda: True)
    assert not Study.objects.exists() and not stored("results")
