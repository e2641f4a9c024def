"""The expected values are worked out in the comments, without the code under test."""

from datetime import date

import pytest
from django.db import connection
from django.db.models import IntegerField, Value
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.findings import NO_CECUM, SIGMOIDOSCOPY
from tests.webapp.made import capsule_result, make_study, sign
from tests.webapp.quality.conftest import JANUARY, colonoscopy, findings, scored
from webapp.quality.figures import Figures, figures
from webapp.quality.figures.rates import Standing, standing
from webapp.quality.selection import NOT_RECORDED, Selection
from webapp.quality.study_table import MISSING, Small, load_study_table
from webapp.quality.targets import Target
from webapp.studies.models import Study

TARGET = Target(percent=90, guideline="", minimum_cases=100)


@pytest.fixture
def found(fifteen):
    return figures(Selection())


def test_the_rate_and_every_study_outside_it(found):
    overall = found.adequacy.overall
    assert {outcome: (each.n, each.unsigned) for outcome, each in overall.outcomes.items()} == {
        "adequate": (5, 2),  # one of them could not be delivered
        "inadequate": (3, 1),
        "unconfirmed": (1, 1),
        "indeterminate": (1, 1),
        "unlocated": (1, 1),
        "sigmoidoscopy": (0, 0),
        "excluded": (1, 0),
        "skipped": (1, 0),
        "failed": (1, 0),
        "pending": (1, 0),
    }
    assert (overall.rate.count, overall.rate.n, overall.unsigned) == (5, 8, 3)
    # (5 + 1.9207 +- 1.96 * sqrt(5 * 3 / 8 + 0.9604)) / (8 + 3.8415)
    assert overall.rate.interval == approx((0.3057, 0.8632), abs=1e-4)
    assert (overall.open, overall.left_out, overall.lowest, overall.highest) == (2, 5, 0.5, 0.7)
    assert overall.standing is Standing.TOO_FEW
    rows = [*found.adequacy.months, *found.adequacy.groups]
    assert [(row.label, row.rate.count, row.rate.n, row.studies.n) for row in rows] == [
        ("2026-01", 2, 3, 3),
        ("2026-02", 3, 5, 12),
        ("Adler", 3, 5, 5),
        ("Baker", 2, 3, 6),
        (NOT_RECORDED, 0, 0, 4),
    ]


@pytest.mark.parametrize(
    ("cause", "scores", "outcome"),
    [
        ("poor-preparation", (0, 1, 1), "inadequate"),
        ("obstruction", (0, 1, 1), "excluded"),
        (None, (0, 1, 1), "inadequate"),  # version 0.2 did not ask why
        (None, (3, 3, 3), "excluded"),
    ],
)
def test_a_procedure_abandoned_for_stool_stays_in_the_rate(db, cause, scores, outcome):
    corrections = {"exclusions": ["incomplete"], "incomplete_cause": cause}
    study = colonoscopy("Adler", JANUARY, scores)
    sign(study, exclusions=["incomplete"], corrections_json=corrections)
    assert figures(Selection()).adequacy.overall.outcomes[outcome].n == 1


@pytest.mark.parametrize("fields", [{"quarantine_number": 1}, {"state": "withdrawn"}])
def test_a_copy_or_a_withdrawn_study_changes_no_figure(found, fields):
    colonoscopy("Other", JANUARY, (0, 0, 0), (3, 3, 3), minutes=3, **fields)
    assert figures(Selection()) == found


def test_a_sigmoidoscopy_is_in_no_colonoscopy_figure(found):
    colonoscopy("Adler", JANUARY, SIGMOIDOSCOPY)
    now = figures(Selection())
    assert now.adequacy.overall.outcomes["sigmoidoscopy"].n == 1
    assert now.adequacy.overall.rate == found.adequacy.overall.rate
    assert (now.scores, now.withdrawal) == (found.scores, found.withdrawal)


def test_the_one_score_without_a_cecum_is_counted(db):
    colonoscopy("Adler", JANUARY, NO_CECUM)
    found = figures(Selection())
    assert found.adequacy.overall.outcomes["unconfirmed"].n == 1
    assert found.scores[0].overall.parts[-1].counts[NO_CECUM.score] == 1


def test_withdrawal_time_is_inspection_time_except_in_results_of_0_2(db):
    for withdrawal_s, inspection_s in ((900, 300), (480, None)):
        timed = findings((3, 3, 3), withdrawal_s=withdrawal_s, inspection_s=inspection_s)
        make_study((scored((3, 3, 3))[0], timed))
    overall = figures(Selection()).withdrawal.overall
    assert (overall.n, overall.mean_s, overall.whole_withdrawals) == (2, 390, 1)


def test_the_cecal_intubation_rate(fifteen):
    incomplete = {"exclusions": ["incomplete"], "incomplete_cause": "obstruction"}
    stopped = colonoscopy("Adler", JANUARY, NO_CECUM)
    sign(stopped, exclusions=["incomplete"], corrections_json=incomplete)
    sign(colonoscopy("Adler", JANUARY, NO_CECUM))
    colonoscopy("Adler", JANUARY, SIGMOIDOSCOPY)
    overall = figures(Selection()).intubation.overall
    assert {outcome: each.n for outcome, each in overall.outcomes.items()} == {
        "cecum-reached": 10,  # the excluded one too
        "cecum-not-reached": 1,
        "cecum-not-recognised": 1,
        "cecum-not-stated": 1,
        "other-procedure": 2,
        "no-result": 3,
    }
    assert (overall.rate.value, overall.lowest, overall.highest) == (10 / 11, 10 / 12, 11 / 12)


def test_the_share_repeated_in_time(found):
    overall = found.repeats.overall
    assert [each.n for each in overall.outcomes.values()] == [1, 1, 1, 1, 1]  # not the cancelled
    assert (overall.rate.value, overall.lowest, overall.highest) == (1 / 3, 1 / 4, 2 / 4)


def test_every_figure_filters_by_indication(fifteen):
    Study.objects.filter(endoscopist="Adler").update(indication="positive-test")
    by_name, chosen = figures(Selection(endoscopist="Adler")), Selection(indication="positive-test")
    assert figures(chosen) == by_name.model_copy(update={"selection": chosen})
    groups = figures(Selection(by="indication")).intubation.groups
    assert [each.label for each in groups] == ["Positive stool or other test", "Unknown"]


def test_signed_scores_count_and_the_scales_stay_apart(found):
    colonoscopy, capsule = found.scores
    right, *_, total = colonoscopy.overall.parts
    # 3 2 1 1 3 2 0 3 2, and one unseen
    assert (right.counts, right.unsigned, right.unscored) == ([1, 2, 3, 3], 4, 1)
    assert right.mean == approx(17 / 9)
    # 9 7 5 6 8 6 3 9 6
    assert total.counts == [0, 0, 0, 1, 0, 1, 3, 1, 1, 2]
    assert [part.counts for part in capsule.overall.parts if part.n] == [[0, 0, 0, 1]]


def test_agreement(found):
    [colonoscopy] = found.agreement
    overall = colonoscopy.overall
    right, *_, total = overall.parts
    assert overall.verdicts == [[2, 1, 0], [1, 1, 0], [0, 0, 0]]
    assert (overall.missed.count, overall.missed.n) == (1, 2)
    assert right.confusion == [[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]
    # Quadratic kappa is 1 - mean squared difference / (both variances + squared gap of means).
    assert right.kappa.value == approx(1 - 0.4 / (0.56 + 0.56))
    # Signed 9 7 5 6 6, automatic 9 8 6 6 5.
    assert total.kappa.value == approx(1 - 0.6 / (1.84 + 2.16 + 0.04))
    # The differences 0 1 1 0 -1 have mean 0.2 and variance 0.7.
    assert (overall.bias.mean, *overall.bias.limits) == approx((0.2, -1.4398, 1.8398), abs=1e-4)
    rows = [row for rows in colonoscopy.groups.values() for row in rows]
    assert [(row.name, row.n, row.missed.count, row.bias.mean) for row in rows] == [
        ("2026-01", 3, 1, approx(2 / 3)),
        ("2026-02", 2, 0, -0.5),
        ("Scope 1", 3, 1, approx(2 / 3)),
        ("Scope 2", 2, 0, -0.5),
        ("invented 1", 5, 1, 0.2),
    ]


def test_times(found):
    def summary(times):
        return times.n, times.unsigned, times.untimed, times.mean_s, times.median_s

    # 3 4 5 6 7 8 9 10 20 minutes
    assert summary(found.withdrawal.overall) == (9, 4, 1, 8 * 60, 7 * 60)
    assert found.withdrawal.overall.bands == [1, 2, 2, 2, 1, 0, 0, 1]
    # 60 120 180 640 seconds; the pulled study is not timed
    assert summary(found.delivery.overall) == (4, 1, 7, 250, 150)
    assert found.delivery.overall.ninetieth_s == approx(180 + 0.7 * 460)
    # 1 2 3 4 6 50 hours
    assert summary(found.signature.overall) == (6, 0, 5, 11 * 3600, 3.5 * 3600)


def test_each_filter(fifteen):
    def studies(**chosen):
        return figures(Selection(**chosen)).adequacy.overall.studies.n

    assert studies(end=date(2026, 1, 31)) == 3
    assert studies(start=date(2026, 2, 1)) == 12
    assert studies(unit="South") == studies(endoscopist=NOT_RECORDED) == 4
    assert studies(endoscopist="Baker", device="Scope 2") == studies(regimen="PEG") == 1
    assert studies(procedure="capsule") == 1 + 3  # those without a result stay in sight


def test_no_studies_give_no_numbers_and_valid_json(db):
    found = Figures.model_validate_json(figures(Selection()).model_dump_json())
    assert (found.adequacy.overall.rate.value, found.scores, found.agreement) == (None, [], [])


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has the index")
def test_all_figures_come_from_one_walk_of_an_index(db):
    with CaptureQueriesContext(connection) as queries:
        figures(Selection(start=date(2020, 1, 1), end=date(2030, 1, 1), endoscopist="Adler"))
    sql, _of_recalls = [query["sql"] for query in queries if "studies_study" in query["sql"]]
    plan = connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()
    assert [step[-1] for step in plan] == [
        "SCAN studies_study USING COVERING INDEX quality_figures"
    ]


# At n = 100 the limits are 90 +- 1.96 * 3 and 90 +- 3.09 * 3.
@pytest.mark.parametrize(
    ("adequate", "n", "undecided", "expected"),
    [
        (0, 99, 50, Standing.TOO_FEW),
        (80, 100, 0, Standing.CLEARLY_BELOW),
        (81, 100, 0, Standing.BELOW),
        (84, 100, 0, Standing.BELOW),
        (85, 100, 0, Standing.CONSISTENT),
        (96, 100, 0, Standing.ABOVE),
        (80, 100, 60, Standing.REVIEW),
        (100, 100, 10, Standing.CONSISTENT),
    ],
)
def test_standing(adequate, n, undecided, expected):
    assert standing(adequate, n, undecided, TARGET) is expected


@given(st.integers(60, 200), st.integers(0, 60), st.integers(0, 30), st.integers(0, 30))
def test_no_review_of_undecided_studies_lifts_a_flag(adequate, inadequate, clean, dirty):
    n = adequate + inadequate
    before = standing(adequate, n, clean + dirty, TARGET)
    after = standing(adequate + clean, n + clean + dirty, 0, TARGET)
    assert after.is_flag or not before.is_flag


def test_capsule_studies_have_a_kappa_of_their_one_score(db, client_as):
    for visibility, signed in ((0.95, 3), (0.95, 2), (0.3, 0), (0.6, 1)):
        study = make_study(capsule_result([visibility] * 60))
        sign(study, study.result.findings.model_copy(update={"score": signed}))
    [capsule] = figures(Selection()).agreement
    assert capsule.overall.whole.confusion == [[1, 0, 0, 0], [0, 1, 0, 0], *[[0, 0, 0, 1]] * 2]
    assert capsule.overall.whole.kappa.value == approx(1 - 0.25 / (1.25 + 1.6875 + 0.0625))
    assert "Kappa of the whole" in client_as("auditor").get("/quality/agreement/").text


def test_more_small_facts_than_one_number_holds_keep_their_values(db):
    make_study()
    values = [*range(15), 7, None, 14]
    facts = {f"fact{n}": Small(Value(each, IntegerField())) for n, each in enumerate(values)}
    table = load_study_table(Selection(), facts)
    assert [table[name].item() for name in facts] == [*range(15), 7, MISSING, 14]
