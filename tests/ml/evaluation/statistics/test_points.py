import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import metrics

from ml.evaluation.statistics import counts, measures, points
from ml.evaluation.statistics.intervals import GroupedSample


def cases(table):
    """The row and the column of every case that a table counts."""
    table = np.array(table)
    return [axis.ravel().repeat(table.ravel()) for axis in np.indices(table.shape)]


def separate(n):
    return GroupedSample(np.arange(n), resamples=50)


def test_kappas_of_stuarts_1953_vision_table():
    right, left = cases(
        [[1520, 266, 124, 66], [234, 1512, 432, 78], [117, 362, 1772, 205], [36, 82, 179, 492]]
    )
    assert counts.kappa(right, left) == approx(0.595, abs=5e-4)
    assert counts.quadratic_kappa(right, left) == approx(0.702, abs=5e-4)


def test_icc_of_shrout_and_fleiss_1979():
    judges = [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]]
    assert counts.icc(*np.array(judges)) == approx(0.29, abs=5e-3)


def test_peak_flows_of_bland_and_altman_1986():
    large = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
    mini = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]
    found = measures.errors(separate(17), np.array(mini), np.array(large)).measures
    assert found["pearson"].value == approx(0.94, abs=5e-3)
    assert found["bias"].value == approx(-2.1, abs=0.05)
    spread = (found["upper_limit"].value - found["lower_limit"].value) / (2 * 1.96)
    assert spread == approx(38.8, abs=0.05)


def test_auc_of_hanley_and_mcneil_1982():
    abnormal, rating = cases([[33, 6, 6, 11, 2], [3, 2, 2, 11, 33]])
    assert measures.auc(separate(109), abnormal == 1, rating).value == approx(0.893, abs=5e-4)


def test_wilson_intervals_of_the_endoclean_papers_table_5():
    dirty, called = cases([[286, 2], [6, 20]])  # right colon, score 0
    found = measures.detection(separate(314), dirty == 1, called == 1)
    published = {
        "accuracy": (0.975, 0.951, 0.987),
        "sensitivity": (0.769, 0.579, 0.890),
        "specificity": (0.993, 0.975, 0.998),
        "ppv": (0.909, 0.722, 0.975),
    }
    for key, figures in published.items():
        assert (found[key].value, *found[key].interval) == approx(figures, abs=6e-4)
    assert (found["npv"].count, found["npv"].n) == (286, 292)


def test_mcnemar_of_armitage_and_berrys_culture_media():
    assert points.mcnemar(*cases([[20, 12], [2, 16]])) == approx(0.0129, abs=5e-5)


def test_iou_pools_pixels_before_dividing():
    common, either = np.array([[1, 90], [60, 10]]), np.array([[10, 99], [90, 40]])
    assert points.pooled_iou(common, either) == approx((61 / 100 + 100 / 139) / 2)


def test_calibration_error_weighs_bins_by_size():
    dirty, said = np.array([1, 0, 0, 0, 1]) == 1, np.array([0.05, 0.05, 0.05, 0.05, 1.0])
    assert points.calibration_error(dirty, said) == approx(0.8 * 0.2)


@given(st.lists(st.tuples(st.sampled_from([0, 1, 3]), st.integers(0, 3)), max_size=20))
def test_the_quick_forms_equal_the_libraries(pairs):
    first, second = np.array([(0, 0), (3, 3), *pairs]).T
    dirty, called, chance = first < 2, second < 2, 1 - second / 3
    assert [
        counts.quadratic_kappa(first, second),
        points.auc_of_ranks(dirty, 3 - second),
        points.f1(dirty, called),
        points.brier(dirty, chance),
        points.mae(second - first),
        points.rmse(second - first),
        points.pearson(first, second),
    ] == approx(
        [
            metrics.cohen_kappa_score(first, second, labels=range(4), weights="quadratic"),
            metrics.roc_auc_score(dirty, chance),
            metrics.f1_score(dirty, called),
            metrics.brier_score_loss(dirty, chance),
            metrics.mean_absolute_error(first, second),
            metrics.root_mean_squared_error(first, second),
            stats.pearsonr(first, second).statistic,
        ],
        abs=1e-9,
    )


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3), st.integers(0, 3)), max_size=8))
def test_any_cases_give_a_number_or_a_reason(rows):
    groups, first, second = np.array(rows, int).reshape(-1, 3).T
    sample = GroupedSample(groups, resamples=5)
    found = measures.scores(sample, first, second, 3).measures
    found |= measures.two_classes(sample, first < 2, second < 2, -second, ("a", "b")).measures
    for estimate in found.values():
        assert estimate.reason or np.isfinite([estimate.value, *estimate.interval]).all()
