"""How far to trust the anatomy head, from its mistakes on validation frames."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import CECUM, Region
from ml.bundles.manifest import ColonoscopyRules
from ml.datasets.frame import LabelledFrame
from ml.findings import Procedure
from ml.pipeline.stills import score_stills
from ml.runtime.model import Model
from ml.scoring.colonoscopy.cecum import LOWEST_THRESHOLD, false_alarm_rate
from ml.training.examples import one_hot

PRIOR_FRAMES = 2.0
MOST_FRAMES = 5000
FALSE_CECUM_RATE = 0.005  # of procedures; low, since another hospital will give more
THRESHOLDS = (LOWEST_THRESHOLD, 0.95, 0.98, 0.99)
FEWEST_OTHERS = 50
PROCEDURES, PLACES = 1000, 200


def confusion_rates(allowed: NDArray, predicted: NDArray) -> NDArray[np.float64]:
    """Rows are true regions. A frame that may be one of several counts a share towards each.

    Every row starts from the overall rates, so a region without frames gives no evidence.
    """
    counts = (allowed / allowed.sum(axis=1, keepdims=True)).T @ predicted
    counts = counts + PRIOR_FRAMES * predicted.mean(axis=0, dtype=np.float64)
    return counts / counts.sum(axis=1, keepdims=True)


def cecum_threshold(others: NDArray) -> float:
    """The lowest at which few procedures, made up of frames of other regions, show a cecum.

    Half of them keep the frames' order, since neighbours from one video are misread alike.
    """
    random = np.random.default_rng(0)
    rows = random.integers(len(others), size=(PROCEDURES, PLACES))
    rows[::2] = (rows[::2, :1] + np.arange(PLACES)) % len(others)
    quiet = (t for t in THRESHOLDS if false_alarm_rate(others[rows], t) <= FALSE_CECUM_RATE)
    return next(quiet, THRESHOLDS[-1])


def fit_anatomy_rules(
    frames: Sequence[LabelledFrame], model: Model, rules: ColonoscopyRules
) -> ColonoscopyRules:
    """The rules stay as they are unless the frames hold the cecum and some other region."""
    placed = [frame for frame in frames if frame.regions and frame.usable is not False]
    placed = placed[:: len(placed) // MOST_FRAMES + 1]
    allowed = np.array([one_hot(frame.regions, list(Region)) for frame in placed])
    if len({row[CECUM] for row in allowed}) < 2:
        return rules
    scores = score_stills([frame.path for frame in placed], model, Procedure.COLONOSCOPY)
    predicted = np.array([score.region for score in scores])
    fitted: dict[str, object] = {"emissions": confusion_rates(allowed, predicted).round(5).tolist()}
    others = predicted[allowed[:, CECUM] == 0, CECUM]
    if len(others) >= FEWEST_OTHERS:
        fitted["cecum_probability"] = cecum_threshold(others)
    return rules.model_copy(update=fitted)
