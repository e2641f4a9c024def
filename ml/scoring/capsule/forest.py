"""Score a clip with a random forest that is stored as plain numbers."""

from collections.abc import Sequence

import numpy as np

from ml.bundles.manifest import Tree
from ml.findings import ScoreShares


def forest_score(forest: Sequence[Tree], shares: ScoreShares) -> int:
    features = np.array(shares, np.float32).tolist()  # scikit-learn splits on single precision
    return int(np.sum([_leaf(tree, features) for tree in forest], axis=0).argmax())


def _leaf(tree: Tree, features: Sequence[float]) -> Sequence[float]:
    node = 0
    while tree.left[node] > node:
        goes_left = features[tree.feature[node]] <= tree.threshold[node]
        node = tree.left[node] if goes_left else tree.right[node]
    return tree.probabilities[node]
