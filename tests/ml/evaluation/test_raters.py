from pathlib import Path

import pytest

from ml.datasets.ratings import Rated
from ml.evaluation.consensus import consensus, with_adequacy
from ml.evaluation.predictions import Prediction
from ml.evaluation.raters import Panel, rater_sections
from ml.findings import Procedure


def segments(right, transverse=3, left=3):
    return {
        "right": right,
        "transverse": transverse,
        "left": left,
        "total": right + transverse + left,
    }


def reading(name, bundle, **raters):
    scores = {rater: segments(right) for rater, right in raters.items()}
    item = Rated(Path(f"{name}.mp4"), Procedure.COLONOSCOPY, name, "here", scores=scores)
    if bundle is None:
        return Prediction(item, {}, "The cecum was not seen.")
    return Prediction(item, with_adequacy(segments(bundle)))


READINGS = [
    reading("a", 3, anna=3, ben=3, cai=1),
    reading("b", 2, anna=1, ben=1, cai=2),
    reading("c", None, anna=0, ben=1, cai=1),
    reading("d", 0, anna=0, ben=0),
]


def sections(panel, readings=READINGS):
    found = rater_sections(readings, panel, resamples=10)
    return {section.topic.removeprefix("recordings-"): section for section in found}


@pytest.mark.parametrize(
    ("given", "median", "mean"), [([1, 2], 1, 2), ([2, 3], 2, 3), ([0, 3, 3], 3, 2), ([2], 2, 2)]
)
def test_consensus(given, median, mean):
    panel = [{"score": score} for score in given]
    assert (consensus(panel, "median")["score"], consensus(panel, "mean")["score"]) == (
        median,
        mean,
    )


def test_the_agreed_total_is_the_sum_of_the_agreed_segments():
    panel = [segments(1, 3, 3), segments(3, 1, 3), segments(3, 3, 1)]
    assert consensus(panel, "median") == {**segments(3), "adequacy": 1}


@pytest.mark.parametrize(
    ("scores", "adequacy"),
    [
        (segments(1), 0),
        (segments(2, 2, 2), 1),
        ({"left": 1}, 0),
        ({"left": 3}, None),
        ({"total": 5}, 0),
        ({"total": 7}, None),
        ({"total": 8}, 1),
    ],
)
def test_adequacy_is_given_only_where_the_scores_settle_it(scores, adequacy):
    assert with_adequacy(scores).get("adequacy") == adequacy


def test_indeterminate_studies_stay_in_sight():
    section = sections(Panel())["adequacy-bundle"]
    found = {key: (each.count, each.n) for key, each in section.overall.measures.items()}
    assert (found["indeterminate"], found["called_adequate"]) == ((1, 4), (1, 3))
    assert (found["strict_accuracy"], found["accuracy"]) == ((2, 4), (2, 3))
    assert section.overall.charts[0].counts == [[1, 1, 1], [0, 1, 0]]
    assert section.cases == ["c.mp4: The cecum was not seen."]


def test_a_bundle_that_decides_nothing_gets_no_figures():
    found = sections(Panel(), [reading("a", None, anna=1, ben=2)])["total-bundle"].overall.measures
    assert found.pop("indeterminate").value == 1
    assert {(each.value, each.reason) for each in found.values()} == {(None, "no cases")}


def test_raters_are_compared_on_the_cases_that_both_scored():
    pairs = {part.name: part.measures for part in sections(Panel())["right-raters"].parts}
    assert (pairs["anna and ben"]["same_score"].count, pairs["anna and cai"]["icc"].n) == (3, 3)
    assert pairs["All raters"]["icc"].n == 3


def test_a_rater_is_never_held_against_their_own_scores():
    found = sections(Panel(members=["cai"]))
    assert found["adequacy-bundle"].overall.measures["accuracy"].n == 2
    parts = {part.name: part.measures for part in found["adequacy-comparison"].parts}
    assert parts.keys() == {"anna", "ben"}
    assert (parts["anna"]["rater_accuracy"].value, parts["anna"]["bundle_accuracy"].value) == (
        0,
        0.5,
    )
