"""The capsule paper's last stage: learn raters' CC-Clear scores from a clip's band shares."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from tqdm import tqdm

from ml.bundles.manifest import CapsuleRules, Tree
from ml.datasets.files import is_picture
from ml.datasets.ratings import SCORE, Rated
from ml.errors import LabelError, RecordingError
from ml.evaluation.consensus import consensus
from ml.evaluation.statistics.counts import Undefined, kappa
from ml.findings import ADEQUATE_SCORE, Procedure
from ml.scoring.capsule.cc_clear import cc_clear, clip_slices
from ml.scoring.capsule.curve import band_shares
from ml.track import Track

log = logging.getLogger(__name__)

FEWEST_PATIENTS = 5
MOST_FOLDS = 100  # with more patients than this, a fold leaves out several
FOREST, THRESHOLDS = "random forest", "CC-Clear thresholds"


@dataclass(frozen=True)
class RatedClip:
    rated: Rated
    visibility: NDArray[np.float32]  # of its usable frames


def score_by(rated: Rated, rater: str | None) -> int | None:
    """No rater means the paper's consensus: the mean, rounded."""
    if rater is None:
        return consensus(rated.scores.values(), "mean").get(SCORE)
    return rated.scores.get(rater, {}).get(SCORE)


def check_ratings(ratings: Sequence[Rated], rater: str | None) -> None:
    for rated in ratings:
        is_clip = rated.procedure is Procedure.CAPSULE and not is_picture(rated.path)
        if not is_clip or score_by(rated, None) is None:
            raise LabelError(f"{rated.path.name} is not a capsule video with one CC-Clear score.")
    raters = sorted({name for rated in ratings for name in rated.scores})
    if rater is not None and rater not in raters:
        raise LabelError(f"No rater is called {rater}; the raters are: {', '.join(raters)}.")
    scored = [(r.group, score) for r in ratings if (score := score_by(r, rater)) is not None]
    if (patients := len({group for group, _ in scored})) < FEWEST_PATIENTS:
        raise LabelError(f"A forest needs clips of {FEWEST_PATIENTS} patients, not {patients}.")
    if len({score >= ADEQUATE_SCORE for _, score in scored}) < 2:
        raise LabelError(
            "A forest needs clips scored 0-1 and clips scored 2-3, "
            "or it would give every recording the same verdict."
        )


def read_clips(ratings: Sequence[Rated], track_of: Callable[[Path], Track]) -> Iterator[RatedClip]:
    by_file: dict[Path, list[Rated]] = defaultdict(list)
    for rated in ratings:
        by_file[rated.path].append(rated)
    for path, items in tqdm(by_file.items(), "Analysing recordings", leave=False, disable=None):
        try:
            track = track_of(path)
        except RecordingError as problem:
            raise RecordingError(f"{path}: {problem}") from problem
        clips = clip_slices(track)
        for rated in items:
            if rated.clip and rated.clip > len(clips):
                raise LabelError(f"{path} ends with clip {len(clips)}, not {rated.clip}.")
            frames = clips[rated.clip - 1] if rated.clip else slice(None)
            if track.usable[frames].any():
                yield RatedClip(rated, track.visibility[frames][track.usable[frames]])
            else:
                log.warning("%s: a clip without a usable frame is left out", path)


def classifiers() -> dict[str, BaseEstimator]:
    """The paper's Table 4. Shares are small, so unscaled the linear two would hardly fit."""
    return {
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
        "3 nearest neighbours": KNeighborsClassifier(3),
        "SVM, linear": make_pipeline(StandardScaler(), SVC(kernel="linear")),
        "SVM, RBF": SVC(kernel="rbf"),
        "SVM, quadratic": SVC(kernel="poly", degree=2),
        FOREST: RandomForestClassifier(n_estimators=100, max_depth=2, random_state=0),
    }


def compare(clips: Sequence[RatedClip], rater: str | None) -> dict[str, float | None]:
    """Cohen's kappa of each method with the rater, on patients that it was not fitted on."""
    clips, shares, scores = _cases(clips, rater)
    groups = [clip.rated.group for clip in clips]
    if len(set(groups)) < FEWEST_PATIENTS:
        return dict.fromkeys([*classifiers(), THRESHOLDS])
    folds = list(GroupKFold(min(len(set(groups)), MOST_FOLDS)).split(shares, groups=groups))
    given = {name: np.zeros_like(scores) for name in classifiers()}
    for name, classifier in classifiers().items():
        for known, held_out in folds:
            if np.ptp(scores[known]):
                fitted = clone(classifier).fit(shares[known], scores[known])
                given[name][held_out] = fitted.predict(shares[held_out])
            else:  # most classifiers refuse a single class
                given[name][held_out] = scores[known[0]]
    given[THRESHOLDS] = np.array([cc_clear(clip.visibility, CapsuleRules()) for clip in clips])
    return {name: _kappa(scores, answers) for name, answers in given.items()}


def fit_forest(clips: Sequence[RatedClip], rater: str | None) -> list[Tree]:
    check_ratings([clip.rated for clip in clips], rater)
    _, shares, scores = _cases(clips, rater)
    for missing in sorted({0, 1, 2, 3} - set(scores.tolist())):
        log.warning("No clip is scored %d, so the forest will never give that score.", missing)
    return as_trees(classifiers()[FOREST].fit(shares, scores))


def as_trees(forest: RandomForestClassifier) -> list[Tree]:
    trees = []
    for nodes in (estimator.tree_ for estimator in forest.estimators_):
        probabilities = np.zeros((nodes.node_count, 4))
        probabilities[:, forest.classes_] = nodes.value[:, 0]
        trees.append(
            Tree(
                left=nodes.children_left.tolist(),
                right=nodes.children_right.tolist(),
                feature=nodes.feature.tolist(),
                threshold=nodes.threshold.tolist(),
                probabilities=probabilities.tolist(),
            )
        )
    return trees


def _cases(
    clips: Sequence[RatedClip], rater: str | None
) -> tuple[list[RatedClip], NDArray, NDArray]:
    scored = [clip for clip in clips if score_by(clip.rated, rater) is not None]
    shares = np.array([band_shares(clip.visibility) for clip in scored])
    return scored, shares, np.array([score_by(clip.rated, rater) for clip in scored])


def _kappa(first: NDArray, second: NDArray) -> float | None:
    try:
        return kappa(first, second)
    except Undefined:
        return None
