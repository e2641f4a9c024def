import csv
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.scoring.colonoscopy import durations
from ml.scoring.colonoscopy.hmm import STEPS, WithdrawalModel, path_labels
from ml.scoring.colonoscopy.time_points import time_points
from tests.needs import shared

NO_EVIDENCE = np.zeros((STEPS, 6))
PATHS = st.lists(st.integers(1, STEPS // 4 - 1), min_size=5, max_size=5, unique=True).map(
    lambda steps: 4 * np.sort(steps)
)
CAS_REGIONS = {
    "cecum": 0, "ascending": 1, "hepatic_flexure": 2, "transverse": 2, "splenic_flexure": 2,
    "descending": 3, "sigmoid": 4, "rectum": 5, "anal_canal": 5,
}  # fmt: skip


@given(PATHS)
def test_firm_evidence_overrules_the_prior(path):
    evidence = 30.0 * np.eye(6)[path_labels(path)]
    assert WithdrawalModel(evidence).viterbi().tolist() == path.tolist()


def test_viterbi_finds_the_best_of_all_paths():
    steps = 12
    evidence = np.random.default_rng(1).normal(size=(steps, 6))

    def weight(path):
        lengths = np.diff([0, *path, steps])
        logits = np.log(lengths[:-1] / (steps - np.array(path)))
        prior = -(((logits - durations.PRIOR[:, 0]) / durations.PRIOR[:, 1]) ** 2).sum() / 2
        return prior + evidence[np.arange(steps), path_labels(np.array(path), steps)].sum()

    best = max(combinations(range(1, steps), 5), key=weight)
    assert WithdrawalModel(evidence).viterbi().tolist() == list(best)


def test_without_evidence_samples_follow_the_prior():
    paths = WithdrawalModel(NO_EVIDENCE).sample(3000, np.random.default_rng(0))
    lengths = np.diff(paths, prepend=0, append=STEPS)
    assert (lengths > 0).all()
    assert durations.fit(lengths) == pytest.approx(durations.PRIOR, abs=0.08)


@given(PATHS)
def test_time_points_recover_clean_boundaries(path):
    assert time_points(path_labels(path)).tolist() == path.tolist()


def test_time_points_see_through_stray_labels():
    path = np.array([20, 50, 100, 140, 170])
    labels = path_labels(path)
    labels[[3, 60, 95, 120, 190]] = [4, 1, 3, 2, 0]
    assert np.abs(time_points(labels) - path).max() <= 2


def test_time_points_need_every_region():
    assert time_points(np.repeat([0, 1, 2, 4, 5], 10)) is None


def test_the_prior_is_the_fit_to_cas_colon_and_holds_for_withdrawals_left_out():
    by_video = {}
    with shared("data/colon/cas-colon/intervals.csv").open() as file:
        for row in csv.DictReader(file):
            if row["segment"] in CAS_REGIONS:
                seconds = int(row["end_s"]) - int(row["start_s"]) + 1
                lengths = by_video.setdefault(row["video"], np.zeros(6))
                lengths[CAS_REGIONS[row["segment"]]] += seconds
    table = np.array(list(by_video.values()))
    assert durations.fit(table) == pytest.approx(durations.PRIOR, abs=0.005)

    segment_of = np.array([0, 0, 1, 2, 2, 2])
    right = []
    for left_out, lengths in enumerate(table):
        prior = durations.fit(np.delete(table, left_out, axis=0))
        found = path_labels(WithdrawalModel(NO_EVIDENCE, prior).viterbi())
        truth = path_labels(np.cumsum(lengths)[:-1] / lengths.sum() * STEPS)
        right.append(np.mean(segment_of[found] == segment_of[truth]))
    assert np.mean(right) > 0.81
