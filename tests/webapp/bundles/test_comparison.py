from django.utils import timezone

from tests.webapp.browser import check_accessibility
from tests.webapp.bundles.copies import added, copy_bundle, unnoted, zipped
from tests.webapp.labelling.filmed import filmed_study, sign_as
from tests.webapp.made import colonoscopy_result, make_study, sign
from webapp.bundles.active import active_bundle
from webapp.labelling.pseudonyms import Pseudonyms
from webapp.rollout.comparison import start_comparison
from webapp.rollout.figures import figures_of

CLEAN, DIRTY = colonoscopy_result((3, 3, 2)), colonoscopy_result((1, 2, 2))


def test_patients_that_a_bundle_learnt_from_are_left_out(db, tmp_path, run):
    learnt = sign(make_study(CLEAN, patient_id="A"))
    ours = added(tmp_path / "ours", seen=[Pseudonyms().study_key(learnt)])
    assert "learnt from all 1" in run("bundle", "compare", "ours").stderr
    sign(make_study(CLEAN, patient_id="a "))
    sign(make_study(CLEAN, patient_id="B"), exclusions=["resection"])
    sign(make_study(CLEAN, patient_id="C", video_removed_at=timezone.now()))
    make_study(CLEAN, patient_id="D")
    fair = sign(make_study(DIRTY, patient_id="E"))
    comparison = start_comparison(ours, 100, unnoted)
    assert (list(comparison.reports.all()), comparison.trained_on) == ([fair.report], 2)


def test_the_figures_count_what_each_bundle_missed(db, tmp_path):
    for n in range(20):
        sign(make_study(DIRTY if n < 10 else CLEAN, patient_id=str(n)))
    comparison = start_comparison(added(tmp_path / "ours"), 100, unnoted)
    for prediction in comparison.predictions():
        n, signed = int(prediction.report.study.patient_id), prediction.report.findings
        is_miss = n < (4 if prediction.bundle.name == "ours" else 1)
        said = CLEAN[1] if is_miss else signed
        scores = {name: segment.score for name, segment in said.segments.items()}
        prediction.release(verdict="" if n == 19 else said.verdict, scores=scores)
    (figures,) = figures_of(comparison)
    assert (figures.studies, figures.inadequate, figures.newly_missed) == (19, 10, 3)
    missed, *_, kappa = figures.rows
    assert (missed.baseline.count, missed.candidate.count, missed.candidate.n) == (1, 4, 10)
    assert [round(end, 3) for end in missed.candidate.interval] == [0.168, 0.687]  # Wilson
    assert round(missed.difference.value, 3) == 0.3
    assert kappa.candidate.n == 57
    assert kappa.difference.value < 0


def test_an_administrator_adds_compares_and_activates(browse, work, tmp_path):
    study = sign_as(filmed_study(), (1, 3, 3))
    lenient = copy_bundle(tmp_path / "lenient", zero_share=1, one_share=1)
    (upload := tmp_path / "lenient.zip").write_bytes(zipped(lenient.folder).read())
    page = browse("administrator")
    page.goto("/models/")
    page.get_by_label("A zip of").set_input_files(upload)
    page.get_by_role("button", name="Add").click()
    page.get_by_text("On trial").wait_for()
    check_accessibility(page)
    work()
    page.get_by_role("link", name="Compare or activate").click()
    page.get_by_role("heading", name="lenient", exact=True).wait_for()  # its card
    page.get_by_role("button", name="Compare").click()
    page.get_by_text("0 of 2 readings").wait_for()
    work()
    page.reload()
    assert "1 signed study of 1 patient, 1 inadequate" in page.content()
    assert not any(text in page.content() for text in (study.patient_id, study.uid, "/studies/"))
    check_accessibility(page)
    assert study.results.count() == 1
    page.get_by_role("button", name="Activate").click()
    page.get_by_role("button", name="Roll back").wait_for()
    assert active_bundle().identity == lenient.identity
