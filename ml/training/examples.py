"""A labelled frame as arrays, cropped as the analysis would crop it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ml.anatomy import Region, Site
from ml.datasets.files import read_outline
from ml.datasets.frame import LabelledFrame
from ml.findings import Procedure
from ml.video.pictures.field import Field, Image, Mask, resize
from ml.video.pictures.images import read_image
from ml.video.pictures.picture import picture_of_still

SIDE = 256
MAP_SIDE = 64
UNKNOWN = -1.0
Floats = NDArray[np.float32]


def _zeros(*shape: int) -> Callable[[], Floats]:
    return lambda: np.zeros(shape, np.float32)


@dataclass(frozen=True)
class Example:
    """A vector of zeros means not labelled."""

    pixels: Image
    inside: Mask
    capsule: float = UNKNOWN
    usable: float = UNKNOWN
    bowel: float = UNKNOWN
    enhanced: float = UNKNOWN
    therapy: float = UNKNOWN
    bbps: Floats = field(default_factory=_zeros(4))  # 1 for each score that the label allows
    site: Floats = field(default_factory=_zeros(len(Site)))
    region: Floats = field(
        default_factory=_zeros(len(Region))
    )  # spread evenly over the regions allowed
    dirty: Floats = field(default_factory=_zeros(MAP_SIDE, MAP_SIDE))  # Patch Loss: the label,
    labelled: Floats = field(default_factory=_zeros(MAP_SIDE, MAP_SIDE))  # and where there is one
    content: Floats = field(
        default_factory=_zeros(MAP_SIDE, MAP_SIDE)
    )  # a whole mask: exact, or a teacher's
    content_weight: float = 0.0
    obscured: bool = False  # much is hidden, but nobody said where
    tokens: Floats = field(default_factory=_zeros(0))  # a teacher's features: a map,
    summary: Floats = field(default_factory=_zeros(0))  # and one vector for the frame


def one_hot(chosen: object, options: Sequence[object]) -> Floats:
    members = chosen if isinstance(chosen, frozenset) else {chosen}
    return np.array([option in members for option in options], np.float32)


def patch_slices(
    frame: LabelledFrame, found: Field, height: int, width: int
) -> list[tuple[slice, slice]]:
    """The rows and columns of each patch on a map of the field."""
    left, top, right, bottom = found.pixel_box(height, width)
    boxes = np.array([patch.box for patch in frame.patches]).reshape(-1, 4)
    scaled = (boxes - (left, top) * 2) / ((right - left, bottom - top) * 2) * MAP_SIDE
    corners = np.rint(scaled).clip(0, MAP_SIDE).astype(int).tolist()
    return [(slice(y0, y1), slice(x0, x1)) for x0, y0, x1, y1 in corners]


def make_example(frame: LabelledFrame) -> tuple[Example, list[tuple[slice, slice]]]:
    image = read_image(frame.path)
    picture, found = picture_of_still(image, SIDE)
    dirty, labelled, content = np.zeros((3, MAP_SIDE, MAP_SIDE), np.float32)
    places = patch_slices(frame, found, image.shape[0], image.shape[1])
    for patch, place in zip(frame.patches, places, strict=True):
        dirty[place], labelled[place] = patch.label == "dirty", patch.label != "partial"
    if frame.mask:
        outline = np.where(read_outline(frame.mask), 255, 0).astype(np.uint8)
        content[:] = found.crop(outline, MAP_SIDE) / 255
    elif frame.hidden_share == 0 and not frame.patches:
        labelled[:] = 1
    region = one_hot(frame.regions, list(Region))
    example = Example(
        pixels=picture.pixels,
        inside=picture.inside,
        capsule=UNKNOWN
        if frame.site is Site.OUTSIDE
        else float(frame.procedure is Procedure.CAPSULE),
        usable=_answer(frame.usable),
        bowel=_answer(frame.bowel),
        enhanced=_answer(frame.enhanced),
        therapy=_answer(frame.therapy),
        bbps=one_hot(frame.bbps, range(4)),
        site=one_hot(site_of(frame), list(Site)),
        region=region / max(region.sum(), 1),
        dirty=dirty,
        labelled=labelled,
        content=content,
        content_weight=float(bool(frame.mask) or frame.hidden_share == 0),
        obscured=bool(frame.obscured),
    )
    return example, places


def _answer(label: bool | None) -> float:
    return UNKNOWN if label is None else float(label)


def site_of(frame: LabelledFrame) -> Site | None:
    return frame.site or (Site.LOWER_GI if frame.bbps or frame.regions else None)


def inside_map(example: Example) -> Floats:
    return resize(example.inside.astype(np.float32), MAP_SIDE, MAP_SIDE)


def hidden_share(example: Example) -> float:
    inside = inside_map(example)
    return float((example.content * inside).sum() / max(inside.sum(), 1))


class ExampleStore:
    """Examples on disk, since a public data set does not fit in memory."""

    def __init__(self, folder: Path, frames: Sequence[LabelledFrame]) -> None:
        self._folder, self.frames = folder, frames
        folder.mkdir(parents=True, exist_ok=True)
        missing = [index for index in range(len(frames)) if not self._path(index).exists()]
        for index in tqdm(missing, "pictures", mininterval=2, disable=not missing):
            self[index] = make_example(frames[index])[0]

    def __getitem__(self, index: int) -> Example:
        with np.load(self._path(index)) as saved:
            return Example(**{name: v if v.ndim else v.item() for name, v in saved.items()})

    def __setitem__(self, index: int, example: Example) -> None:
        unfinished = self._folder / "unfinished.npz"
        np.savez(unfinished, **vars(example))
        unfinished.replace(self._path(index))

    def _path(self, index: int) -> Path:
        return self._folder / f"{index}.npz"
