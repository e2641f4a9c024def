"""Black out writing. No picture leaves labelling without having passed the text detector."""

from collections.abc import Iterable, Iterator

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


def blanked(frames: Iterable[Image], field: Field) -> Iterator[Picture]:
    """The endoscope picture of each frame, without its own text or that of the frames beside it.

    A line that the detector misses in one frame is mostly found in the next.
    """

    def search(frame: Image) -> tuple[Picture, Mask]:
        # Before the field's mask, which may hide half of a word and leave the rest legible.
        whole = cut_out(frame, Field(field.box, WHOLE_FRAME.mask), CLIP_SIDE)
        inside = whole.inside & field.inside(*whole.inside.shape)
        return Picture(whole.pixels, inside), find_text(whole.pixels)

    searched = in_order(search, frames)
    before = current = next(searched, None)
    while before and current:
        after = next(searched, None)
        text = np.any([each[1] for each in (before, current, after) if each], axis=0)
        yield masked(current[0].pixels, current[0].inside & ~text)
        before, current = current, after
