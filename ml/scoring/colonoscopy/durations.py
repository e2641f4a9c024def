"""How a withdrawal's time is shared among the six regions.

Each region takes a share of the time that is left, so a long stay in one pushes the rest back.
The logit of that share is taken as normal.
"""

import numpy as np
from numpy.typing import NDArray

# Mean and standard deviation, cecum to sigmoid; the rectum takes what is left. From `fit` on the
# 78 withdrawals of CAS-Colon, with both flexures counted as transverse, as BBPS counts them.
PRIOR = np.array([(-2.82, 0.73), (-1.96, 0.71), (-0.43, 0.79), (-0.83, 0.79), (0.17, 0.66)])


def fit(durations_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """Take one row per withdrawal and one column per region."""
    later_s = np.cumsum(durations_s[:, ::-1], axis=1)[:, -2::-1]
    logits = np.log(durations_s[:, :-1] / later_s)
    return np.stack([logits.mean(axis=0), logits.std(axis=0, ddof=1)], axis=1)
