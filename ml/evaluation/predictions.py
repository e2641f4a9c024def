"""The bundle's own scores for what raters scored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ml.datasets.files import is_picture
from ml.datasets.frame import LabelledFrame
from ml.datasets.ratings import SCORE, TOTAL, Rated, Scores
from ml.errors import InputError
from ml.evaluation.consensus import ADEQUACY, with_adequacy
from ml.evaluation.observations import observe_once
from ml.findings import CapsuleFindings, Findings, Procedure, Verdict
from ml.runtime.model import Model
from ml.scoring.capsule.curve import bands
from ml.scoring.segments import Landmarks

Examine = Callable[[Path, Procedure, Landmarks | None], Findings]  # the caller may know DICOM


@dataclass(frozen=True)
class Prediction:
    item: Rated
    scores: Scores  # what the bundle could not tell is absent
    reason: str = ""  # why there is no verdict


def predict(
    items: Sequence[Rated], model: Model, examine: Examine, kept: Path
) -> Iterator[Prediction]:
    stills = [item for item in items if is_picture(item.path)]
    frames = [LabelledFrame(item.path, item.procedure, group="", source="") for item in stills]
    for item, seen in zip(stills, observe_once(frames, model, kept), strict=True):
        score = bands(np.array([1 - seen.hidden_share]))[0] if seen.bbps is None else seen.bbps
        yield Prediction(item, with_adequacy({SCORE: int(score)}))

    @cache  # the clips of one recording share its analysis
    def findings(path: Path, procedure: Procedure, landmarks: Landmarks | None) -> Findings | str:
        try:
            return examine(path, procedure, landmarks)
        except InputError as problem:
            return f"Not analysed: {problem}"

    videos = [item for item in items if not is_picture(item.path)]
    for item in tqdm(videos, "Analysing recordings", leave=False, disable=None):
        found = findings(item.path, item.procedure, item.landmarks_s)
        yield Prediction(item, {}, found) if isinstance(found, str) else prediction_of(item, found)


def prediction_of(item: Rated, findings: Findings) -> Prediction:
    if findings.skip_reason:
        return Prediction(item, {}, findings.skip_reason)
    found = {name.value: segment.score for name, segment in (findings.segments or {}).items()}
    found[TOTAL] = findings.total
    if isinstance(findings, CapsuleFindings):
        if item.clip:
            return _clip_prediction(item, item.clip, findings.clips)
        found[SCORE] = findings.score
    scores = {part: score for part, score in found.items() if score is not None}
    if findings.verdict is Verdict.INDETERMINATE:
        return Prediction(item, scores, " ".join(findings.reasons))
    return Prediction(item, {**scores, ADEQUACY: int(findings.verdict is Verdict.ADEQUATE)})


def _clip_prediction(item: Rated, clip: int, clips: list[int | None]) -> Prediction:
    if clip > len(clips):
        return Prediction(item, {}, f"The recording ends with clip {len(clips)}.")
    if (score := clips[clip - 1]) is None:
        return Prediction(item, {}, "No frame of the clip is usable.")
    return Prediction(item, with_adequacy({SCORE: score}))
