"""Black out writing. No picture leaves labelling without having passed the text detector."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

import numpy as np

from ml.video import (
    CLIP_SIDE,
    WHOLE_FRAME,
    Field,
    Image,
    Mask,
    Picture,
    cut_out,
    find_text,
    in_order,
    masked,
)

LONGEST_RUN = 50  # so that a frozen recording still gives way to a waiting study


def blanked(frames: Iterable[Image], field: Field) -> Iterator[Picture]:
    """The endoscope picture of each frame, without its own text or that of the frames beside it.

    A line that the detector misses in one frame is mostly found in the next.
    """

    def search(run: tuple[Image, int]) -> Iterator[tuple[Picture, Mask]]:
        frame, count = run
        # Before the field's mask, which may hide half of a word and leave the rest legible.
        whole = cut_out(frame, Field(field.box, WHOLE_FRAME.mask), CLIP_SIDE)
        inside = whole.inside & field.inside(*whole.inside.shape)
        return repeat((Picture(whole.pixels, inside), find_text(whole.pixels)), count)

    searched = chain.from_iterable(in_order(search, _runs(frames)))
    before = current = next(searched, None)
    while before and current:
        after = next(searched, None)
        text = np.any([each[1] for each in (before, current, after) if each], axis=0)
        yield masked(current[0].pixels, current[0].inside & ~text)
        before, current = current, after


def _runs(frames: Iterable[Image]) -> Iterator[tuple[Image, int]]:
    """Each frame, and how often in a row it comes with every pixel the same."""
    remaining = iter(frames)
    first, count = next(remaining, None), 1
    while first is not None:
        frame = next(remaining, None)
        if frame is not None and count < LONGEST_RUN and np.array_equal(frame, first):
            count += 1
        else:
            yield first, count
            first, count = frame, 1
