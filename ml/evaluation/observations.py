"""Run a bundle over labelled frames, keeping only the few numbers that the measures need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from ml.anatomy import cecum_probability
from ml.datasets.files import read_outline
from ml.datasets.frame import LabelledFrame
from ml.errors import LabelError
from ml.evaluation.statistics.counts import Array
from ml.findings import Procedure
from ml.pipeline.stills import StillScore, score_stills
from ml.runtime.model import Model


@dataclass(frozen=True)
class Observation:
    frame: LabelledFrame
    usable: bool
    hidden_share: float
    bowel: float = 1.0  # this and the next two are probabilities
    enhanced: float = 0.0
    therapy: float = 0.0
    bbps: int | None = None
    dirty_probability: float | None = None  # of BBPS 0 or 1
    site: int | None = None  # position in Site
    region: int | None = None  # position in Region
    cecum_probability: float | None = None
    is_cecum: bool = False
    patch_shares: tuple[float, ...] = ()  # masked, of each of the frame's patches
    overlap: tuple[int, int, int, int] | None = None  # content and mucosa: common, then either


def observe(frames: Sequence[LabelledFrame], model: Model) -> Iterator[Observation]:
    threshold = model.bundle.manifest.colonoscopy.cecum_probability
    for procedure in Procedure:
        if chosen := [frame for frame in frames if frame.procedure is procedure]:
            scores = score_stills([frame.path for frame in chosen], model, procedure)
            shown = tqdm(chosen, f"Scoring {procedure} frames", leave=False, disable=None)
            for frame, score in zip(shown, scores, strict=True):
                yield _observation(frame, score, threshold)


def _observation(frame: LabelledFrame, score: StillScore, cecum_threshold: float) -> Observation:
    shares: tuple[float, ...] = ()
    overlap = None
    if frame.patches or frame.mask:
        mask, field = score.mask(), score.field()
        shares = tuple(masked_share(mask, field, patch.box) for patch in frame.patches)
        if frame.mask:
            outline = read_outline(frame.mask)
            if outline.shape != mask.shape:
                raise LabelError(f"{frame.mask} does not have the size of its picture")
            overlap = outline_overlap(mask, field, outline)
    grades, region = score.bbps_probabilities, score.region
    cecum = None
    if region and score.site:
        cecum = float(cecum_probability(np.array(score.site), np.array(region)))
    return Observation(
        frame,
        usable=bool(score.usable),
        hidden_share=1 - float(score.visibility),
        bowel=score.frame.bowel,
        enhanced=score.frame.enhanced,
        therapy=score.frame.therapy,
        bbps=score.bbps,
        dirty_probability=None if grades is None else float(grades[0] + grades[1]),
        site=None if score.site is None else int(np.argmax(score.site)),
        region=None if region is None else int(np.argmax(region)),
        cecum_probability=cecum,
        is_cecum=cecum is not None and cecum > cecum_threshold,
        patch_shares=shares,
        overlap=overlap,
    )


def masked_share(mask: Array, field: Array, box: tuple[int, int, int, int]) -> float:
    """Of the part of the box that lies in the endoscope picture."""
    left, top, right, bottom = box
    inside = field[top:bottom, left:right]
    return float((mask[top:bottom, left:right] & inside).sum() / max(inside.sum(), 1))


def outline_overlap(mask: Array, field: Array, outline: Array) -> tuple[int, int, int, int]:
    """Black corners are not mucosa, but content outlined beyond our field still counts."""
    area = int((field | outline).sum())
    common, either = int((mask & outline).sum()), int(((mask & field) | outline).sum())
    return common, area - either, either, area - common
