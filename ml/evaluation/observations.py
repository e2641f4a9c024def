"""Run a bundle over labelled frames, keeping only the few numbers that the measures need."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ml.anatomy import cecum_probability
from ml.datasets.files import read_outline
from ml.datasets.frame import LabelledFrame
from ml.errors import LabelError
from ml.evaluation.statistics.counts import Array
from ml.findings import Procedure
from ml.pipeline.outputs import maker_of
from ml.pipeline.stills import StillScore, score_stills
from ml.runtime.model import Model
from ml.sheets.writing import replacing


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


def observe_once(frames: Sequence[LabelledFrame], model: Model, kept: Path) -> list[Observation]:
    """The numbers are kept in that file, so a run with other labels scores no picture again."""
    maker, known = maker_of(model.bundle.identity), dict[str, dict[str, Any]]()
    with suppress(OSError, ValueError, KeyError, TypeError):
        known = json.loads(kept.read_bytes())[maker]
    keys = {frame: _key(frame) for frame in frames}
    if new := [frame for frame, key in keys.items() if key not in known]:
        names = [each.name for each in fields(Observation) if each.name != "frame"]
        try:
            for seen in observe(new, model):
                known[keys[seen.frame]] = {name: getattr(seen, name) for name in names}
        finally:  # a damaged picture, or Ctrl-C, does not cost the others
            kept.parent.mkdir(parents=True, exist_ok=True)
            with replacing(kept) as file:
                file.write(json.dumps({maker: known}).encode())
    return [_restored(frame, known[keys[frame]]) for frame in frames]


def _key(frame: LabelledFrame) -> str:
    """Of all that an observation depends on, besides the bundle."""
    stats = [(str(file.resolve()), file.stat()) for file in (frame.path, frame.mask) if file]
    versions = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    key = repr((versions, str(frame.procedure), [patch.box for patch in frame.patches]))
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def _restored(frame: LabelledFrame, numbers: dict[str, Any]) -> Observation:
    tuples: dict[str, Any] = {k: tuple(v) for k, v in numbers.items() if isinstance(v, list)}
    return Observation(frame, **numbers | tuples)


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
