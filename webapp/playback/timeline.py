"""What the timeline reads: a track as whole numbers, which compress well, and the annotations."""

from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ml.findings import Corrections, Mark
from ml.scoring import BAND_EDGES, CLIP_S, grades
from ml.track import Track

UNUSABLE = -1


def steps(values: NDArray, unit: float = 1) -> list[int]:
    """Differences, from 0 on. Rounding comes first, so that their sum does not drift."""
    return np.diff(np.rint(values / unit).astype(np.int64), prepend=0).tolist()


def curve_of(track: Track) -> dict[str, object]:
    scores = grades(track.bbps, track.visibility)
    return {
        "timeStepsMs": steps(track.time_s, 1e-3),
        "spansMs": np.rint(track.span_s * 1000).astype(int).tolist(),
        "recordings": track.recording.tolist(),
        "frameSteps": steps(track.frame_number),
        "scores": np.where(track.usable, scores, UNUSABLE).tolist(),
        "visiblePercent": np.rint(track.visibility * 100).astype(int).tolist(),
        "bandEdges": BAND_EDGES,
        "clipS": CLIP_S,
    }


MARK_KINDS = {
    kind: kind.replace("-", " ").capitalize()
    for kind in get_args(Mark.model_fields["kind"].annotation)
}


def annotations_of(corrections: Corrections) -> dict[str, Any]:
    return corrections.model_dump(mode="json", include={"marks", "end_s"})
