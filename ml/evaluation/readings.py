"""The bundle's own scores for what raters scored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ml.capsule.curve import bands
from ml.errors import InputError
from ml.evaluation.consensus import ADEQUACY, with_adequacy
from ml.findings import CapsuleFindings, Findings, Procedure, Verdict
from ml.runtime.model import Model
from ml.segments import Landmarks
from ml.stills import score_stills
from ml.training.datasets.files import is_picture
from ml.training.datasets.ratings import SCORE, TOTAL, Rated, Scores

Examine = Callable[[Path, Procedure, Landmarks | None], Findings]  # the caller may know DICOM


@dataclass(frozen=True)
class Reading:
    item: Rated
    scores: Scores  # what the bundle could not tell is absent
    reason: str = ""  # why there is no verdict


def read_with_bundle(items: Sequence[Rated], model: Model, examine: Examine) -> Iterator[Reading]:
    for procedure in Procedure:
        stills = [item for item in items if item.procedure is procedure and is_picture(item.path)]
        scored = score_stills([item.path for item in stills], model, procedure) if stills else ()
        for item, still in zip(stills, scored, strict=True):
            score = bands(np.array([still.visibility]))[0] if still.bbps is None else still.bbps
            yield Reading(item, with_adequacy({SCORE: int(score)}))

    @cache  # the clips of one recording share its analysis
    def findings(path: Path, procedure: Procedure, landmarks: Landmarks | None) -> Findings | str:
        try:
            return examine(path, procedure, landmarks)
        except InputError as problem:
            return f"Not analysed: {problem}"

    videos = [item for item in items if not is_picture(item.path)]
    for item in tqdm(videos, "Analysing recordings", leave=False, disable=None):
        found = findings(item.path, item.procedure, item.landmarks_s)
        yield Reading(item, {}, found) if isinstance(found, str) else reading_of(item, found)


def reading_of(item: Rated, findings: Findings) -> Reading:
    if findings.skip_reason:
        return Reading(item, {}, findings.skip_reason)
    found = {name.value: segment.score for name, segment in (findings.segments or {}).items()}
    found[TOTAL] = findings.total
    if isinstance(findings, CapsuleFindings):
        if item.clip:
            return _clip_reading(item, item.clip, findings.clips)
        found[SCORE] = findings.score
    scores = {part: score for part, score in found.items() if score is not None}
    if findings.verdict is Verdict.INDETERMINATE:
        return Reading(item, scores, " ".join(findings.reasons))
    return Reading(item, {**scores, ADEQUACY: int(findings.verdict is Verdict.ADEQUATE)})


def _clip_reading(item: Rated, clip: int, clips: list[int | None]) -> Reading:
    if clip > len(clips):
        return Reading(item, {}, f"The recording ends with clip {len(clips)}.")
    if (score := clips[clip - 1]) is None:
        return Reading(item, {}, "No frame of the clip is usable.")
    return Reading(item, with_adequacy({SCORE: score}))
