"""Keep the 8-bit graph's rounding from tipping a frame's score or its gate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.runtime.runner import Outputs, Runner

# From even odds. On 1,965 training and validation frames, no score differed beyond this.
MARGIN = 0.03
GATES = ("bowel", "enhanced", "therapy")


@dataclass(frozen=True)
class CloseCallRunner:
    """Runs every picture in 8 bits, and those near a decision again in floating point."""

    in_integers: Runner
    in_floats: Runner
    scores_bbps: bool

    def __call__(self, pictures: NDArray[np.uint8]) -> Outputs:
        outputs = self.in_integers(pictures)
        if (close := self._close_calls(outputs)).any():
            for name, values in self.in_floats(pictures[close]).items():
                outputs[name][close] = values
        return outputs

    def _close_calls(self, outputs: Outputs) -> NDArray[np.bool_]:
        decided = [outputs[name] for name in GATES if name in outputs]
        if self.scores_bbps:
            decided.append(outputs["bbps"].cumsum(axis=1))  # a score is the median
        if not decided:
            return np.zeros(len(outputs["content"]), bool)
        return np.asarray((np.abs(np.column_stack(decided) - 0.5) < MARGIN).any(axis=1))
