"""Turn a network's outputs into what is recorded about each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.anatomy import OUTSIDE, Site
from ml.findings import ADEQUATE_SCORE, Procedure
from ml.runtime.model import Model
from ml.video.field import Field, Mask, resize
from ml.video.picture import Picture

MASK_SMOOTHING = 0.4  # Gaussian sigma, from the capsule paper
MASK_THRESHOLD = 0.5
# Dropping a dirty frame makes a colon look cleaner, so that takes five times more certainty.
DIRTY_FRAME_LENIENCY = 0.8
INSIDE_COLON = np.array([site is Site.LOWER_GI for site in Site], np.float32)

Probabilities = NDArray[np.float32]


@dataclass(frozen=True)
class FrameScore:
    usable: bool
    visibility: float
    content: Probabilities  # a smoothed map over the field's box, 0 outside the picture
    bbps: Probabilities  # this and the next two are empty for a capsule frame
    site: Probabilities
    region: Probabilities

    def mask(self, field: Field, height: int, width: int) -> Mask:
        return field.place(self.content, height, width) > MASK_THRESHOLD


def score_pictures(
    pictures: Sequence[Picture], model: Model, procedure: Procedure
) -> list[FrameScore]:
    outputs = model.run(procedure, np.stack([picture.pixels for picture in pictures]))
    usable_from = model.bundle.manifest.colonoscopy.usable_probability
    scores = []
    for n, picture in enumerate(pictures):
        smooth = cv2.GaussianBlur(outputs["content"][n], (3, 3), MASK_SMOOTHING)
        content = resize(smooth, *picture.inside.shape) * picture.inside
        area = np.count_nonzero(picture.inside)
        visibility = 1 - np.count_nonzero(content > MASK_THRESHOLD) / area if area else 0.0
        if procedure is Procedure.CAPSULE:
            none = np.zeros(0, np.float32)
            scores.append(
                FrameScore(not picture.is_blank, float(visibility), content, none, none, none)
            )
            continue
        bbps = outputs["bbps"][n]
        site = outputs["site"][n] if "site" in outputs else INSIDE_COLON
        bar = usable_from * (1 - DIRTY_FRAME_LENIENCY * bbps[:ADEQUATE_SCORE].sum())
        usable = outputs["usable"][n] * (1 - site[OUTSIDE]) >= bar and not picture.is_blank
        scores.append(
            FrameScore(bool(usable), float(visibility), content, bbps, site, outputs["region"][n])
        )
    return scores
