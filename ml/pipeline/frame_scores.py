"""Turn a network's outputs into what is recorded about each frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.anatomy import OUTSIDE
from ml.findings import ADEQUATE_SCORE, Procedure
from ml.runtime.model import Model
from ml.video.pictures.field import Field, Mask, resize
from ml.video.pictures.picture import Picture, are_blank, stacked

MASK_SMOOTHING = 0.4  # Gaussian sigma, from the capsule paper
MASK_THRESHOLD = 0.5
GATE_THRESHOLD = 0.5
# Dropping a dirty frame makes a colon look cleaner, so that takes five times more certainty.
DIRTY_FRAME_LENIENCY = 0.8

Probabilities = NDArray[np.float32]


@dataclass(frozen=True)
class FrameScore:
    usable: bool
    visibility: float
    content: Probabilities  # a smoothed map over the field's box, 0 outside the picture
    bbps: Probabilities  # this and the next two are empty for a capsule frame
    site: Probabilities
    region: Probabilities
    bowel: float
    enhanced: float
    therapy: float

    def mask(self, field: Field, height: int, width: int) -> Mask:
        return field.place(self.content, height, width) > MASK_THRESHOLD


@dataclass(frozen=True)
class FrameScores:
    """The same for a batch, a row for each frame."""

    usable: Mask
    visibility: Probabilities
    content: Probabilities
    bbps: Probabilities
    site: Probabilities
    region: Probabilities
    # The inside of the gut, in its natural colours or in narrow-band light.
    bowel: Probabilities
    # Narrow-band or similar light, in which stool cannot be judged. 0 for a capsule.
    enhanced: Probabilities
    # Dye, a lifted polyp, a resection site or an instrument. 0 for a capsule.
    therapy: Probabilities

    def __getitem__(self, row: int) -> FrameScore:
        maps = (self.content, self.bbps, self.site, self.region)
        # Copies, since a view would hold the whole batch.
        content, bbps, site, region = (each[row].copy() for each in maps)
        return FrameScore(
            usable=bool(self.usable[row]),
            visibility=float(self.visibility[row]),
            content=content,
            bbps=bbps,
            site=site,
            region=region,
            bowel=float(self.bowel[row]),
            enhanced=float(self.enhanced[row]),
            therapy=float(self.therapy[row]),
        )

    def __iter__(self) -> Iterator[FrameScore]:
        return map(self.__getitem__, range(len(self.usable)))


def score_pictures(pictures: Sequence[Picture], model: Model, procedure: Procedure) -> FrameScores:
    pixels, inside = stacked(pictures)
    outputs = model.run(procedure, pixels)
    smooth = (cv2.GaussianBlur(each, (3, 3), MASK_SMOOTHING) for each in outputs["content"])
    content = np.stack([resize(each, *inside.shape[1:]) for each in smooth])
    content *= inside
    area = _counts(inside)
    visibility = ((area - _counts(content > MASK_THRESHOLD)) / np.maximum(area, 1)).astype("f4")
    if "bowel" not in outputs:
        outputs = model.run_shipped(pixels) | outputs
    bowel, enhanced, therapy = outputs["bowel"], outputs["enhanced"], outputs["therapy"]
    if procedure is Procedure.CAPSULE:
        enhanced, therapy = np.zeros((2, len(pictures)), np.float32)
    usable = ~are_blank(pixels, inside) & (bowel >= GATE_THRESHOLD) & (enhanced <= GATE_THRESHOLD)
    if procedure is Procedure.CAPSULE:
        none = np.zeros((len(pictures), 0), np.float32)
        return FrameScores(usable, visibility, content, none, none, none, bowel, enhanced, therapy)
    bbps, site = outputs["bbps"], outputs["site"]
    dirty = bbps[:, :ADEQUATE_SCORE].sum(axis=1)
    bar = model.bundle.manifest.colonoscopy.usable_probability * (1 - DIRTY_FRAME_LENIENCY * dirty)
    usable &= outputs["usable"] * (1 - site[:, OUTSIDE]) >= bar
    return FrameScores(
        usable, visibility, content, bbps, site, outputs["region"], bowel, enhanced, therapy
    )


def _counts(masks: Mask) -> NDArray[np.int64]:
    return np.array([np.count_nonzero(mask) for mask in masks])  # far quicker than along axes
