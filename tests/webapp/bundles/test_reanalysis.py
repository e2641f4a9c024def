from itertools import pairwise

import pytest
from django.db import connection
from django.db.models.signals import post_save
from django.forms.models import model_to_dict
from django.test.utils import CaptureQueriesContext

from ml.errors import InputError
from tests.webapp.bundles.copies import added, unnoted
from tests.webapp.made import colonoscopy_result, make_study, sign
from tests.webapp.queues import run_analysis_queue
from webapp.bundles import switching
from webapp.bundles.models import Reanalysis
from webapp.review import reanalysis
from webapp.review.models import Draft
from webapp.review.reanalysis import reanalysis_progress
from webapp.rollout import replacing
from webapp.studies.models import Delivery, Report, Result, Study


@pytest.fixture
def old(push, work, video, tmp_path):
    """A study that was delivered before another bundle became active."""
    push(video)
    work()
    switching.activate(added(tmp_path / "ours"), unnoted)
    return Study.objects.get()


def test_it_sends_nothing_and_leaves_the_signed_report(old, run, work, client_as):
    signed = model_to_dict(sign(old).report)
    assert "again: 0" in run("bundle", "reanalyse").stdout
    assert "again: 0" in run("bundle", "reanalyse", "--signed", "--until", "2001-01-01").stdout
    client = client_as("administrator")
    client.post("/models/reanalysis/", {"signed": "on"})
    work()
    study = Study.objects.get()
    assert (study.result.findings.bundle.name, study.result.reanalysis) == ("ours", True)
    assert model_to_dict(Report.objects.get()) == model_to_dict(study.report) == signed
    assert [delivery.result for delivery in Delivery.objects.all()] == [old.result]
    assert reanalysis_progress()["replaced"] == 1
    assert "Synthetic" not in client.get("/models/").text
    assert "again: 0" in run("bundle", "reanalyse", "--signed").stdout


def test_a_result_without_masks_gets_them_from_the_same_bundle(push, video, run, work):
    push(video)
    work()
    assert "again: 0" in run("bundle", "reanalyse").stdout
    Result.objects.update(masks_file="")
    assert "again: 1" in run("bundle", "reanalyse").stdout
    work()
    assert Study.objects.get().result.masks_file
    assert Delivery.objects.count() == 1
    assert "again: 0" in run("bundle", "reanalyse").stdout


def test_many_studies_are_queued_without_a_long_lock(transactional_db, monkeypatch):
    for _ in range(3):
        make_study(colonoscopy_result((3, 3, 3)))
    monkeypatch.setattr(reanalysis, "QUEUED_AT_ONCE", 2)
    with CaptureQueriesContext(connection) as queries:
        reanalysis.ask_reanalysis(None, None, False, unnoted)
    after = [b["sql"] for a, b in pairwise(queries) if 'INTO "bundles_reanalysis"' in a["sql"]]
    assert (after, Reanalysis.objects.count()) == (["COMMIT"] * 2, 3)


def test_a_failure_leaves_the_old_result(old, run, work, stored, client_as):
    stored("received")[0].write_bytes(b"rot")
    run("bundle", "reanalyse")
    work()
    assert (Study.objects.get().result, Study.objects.get().state) == (old.result, "delivered")
    assert "1 kept the old result" in client_as("administrator").get("/models/").text


def test_a_result_on_its_way_or_under_review_is_not_replaced(old, run):
    def problem():
        run("bundle", "reanalyse")
        run_analysis_queue()
        return Reanalysis.objects.get().problem

    Delivery.objects.update(outcome="pending")
    assert "not reached the archive" in problem()
    Delivery.objects.update(outcome="delivered")
    Draft.objects.create(study=old, result=old.result, findings_json=old.result.findings_json)
    assert "unsigned corrections" in problem()
    assert Study.objects.get().result == old.result


@pytest.mark.parametrize("meanwhile", ["late video", "stop"])
def test_what_happens_meanwhile_wins(old, run, work, push, second_video, monkeypatch, meanwhile):
    write_result = replacing.write_result

    def interrupted(*arguments):
        push(second_video) if meanwhile == "late video" else run("bundle", "reanalyse", "--stop")
        return write_result(*arguments)

    monkeypatch.setattr(replacing, "write_result", interrupted)
    run("bundle", "reanalyse")
    work()
    study = Study.objects.get()
    assert not study.results.filter(reanalysis=True)
    assert len(study.result.source_uids) == (2 if meanwhile == "late video" else 1)
    assert study.state == "delivered"


def test_a_result_of_older_rules_is_outdated_and_a_clinician_goes_first(push, video, work):
    push(video)
    work()
    study, asked = Study.objects.get(), []
    with pytest.raises(InputError, match="up to date"):
        reanalysis.reanalyse_study(study.pk, unnoted)
    as_in_release = {k: v for k, v in study.result.findings_json.items() if k != "rules"}
    Result.objects.update(findings_json=as_in_release)
    later = make_study(colonoscopy_result((3, 3, 3)))
    make_study(colonoscopy_result((3, 3, 3)), quarantine_number=1)
    assert set(reanalysis.outdated_studies()) == {study, later}
    reanalysis.ask_reanalysis(None, None, False, unnoted)
    for _ in range(2):
        reanalysis.reanalyse_study(study.pk, lambda *entry, **_: asked.append(entry))
    assert asked == [("reanalysis-asked", study)]
    stopped = []

    def stop_the_batch(**_):
        stopped.append(reanalysis.stop_reanalysis(unnoted))

    post_save.connect(stop_the_batch, Result)
    try:
        work()
    finally:
        post_save.disconnect(stop_the_batch, Result)
    assert stopped == [1]  # it had not begun when the clinician's result came
    assert not reanalysis.is_outdated(Study.objects.get(pk=study.pk).result)
    assert not reanalysis.reanalysis_of(study).problem
