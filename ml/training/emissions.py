"""The HMM's emission matrix, from how the network confuses regions on validation frames."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import Region
from ml.findings import Procedure
from ml.runtime.model import Model
from ml.stills import score_stills
from ml.training.datasets.frame import LabelledFrame
from ml.training.examples import one_hot

PRIOR_FRAMES = 2.0
MOST_FRAMES = 5000


def confusion_rates(allowed: NDArray, predicted: NDArray) -> NDArray[np.float64]:
    """Rows are true regions. A frame that may be one of several counts a share towards each.

    Every row starts from the overall rates, so a region without frames gives no evidence.
    """
    counts = (allowed / allowed.sum(axis=1, keepdims=True)).T @ predicted
    counts = counts + PRIOR_FRAMES * predicted.mean(axis=0, dtype=np.float64)
    return counts / counts.sum(axis=1, keepdims=True)


def fit_emissions(frames: Sequence[LabelledFrame], model: Model) -> list[list[float]] | None:
    """None where the frames cannot tell: they hold fewer than two kinds of region."""
    placed = [frame for frame in frames if frame.regions and frame.usable is not False]
    placed = placed[:: len(placed) // MOST_FRAMES + 1]
    if len({frame.regions for frame in placed}) < 2:
        return None
    scores = score_stills([frame.path for frame in placed], model, Procedure.COLONOSCOPY)
    allowed = np.array([one_hot(frame.regions, list(Region)) for frame in placed])
    return confusion_rates(allowed, np.array([score.region for score in scores])).round(5).tolist()
