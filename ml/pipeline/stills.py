"""Score single images."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ml.findings import Procedure
from ml.pipeline.frame_scores import FrameScore, score_pictures
from ml.runtime.model import Model
from ml.track import frame_scores
from ml.video.parallel import batched, in_order
from ml.video.pictures.field import Field, Image, Mask
from ml.video.pictures.images import checked, read_image
from ml.video.pictures.picture import Picture, picture_of_still

STILLS_IN_A_BATCH = 8  # reading them takes longer than any network on a GPU


@dataclass(frozen=True, repr=False, eq=False)
class StillScore:
    path: Path | None  # None for an image that was given in memory
    size: tuple[int, int]  # height, width
    found_field: Field
    frame: FrameScore

    def __repr__(self) -> str:
        return (
            f"StillScore(path={self.path!r}, usable={self.usable}, "
            f"visibility={self.visibility:.3f}, bbps={self.bbps})"
        )

    @property
    def usable(self) -> bool:
        return self.frame.usable

    @property
    def visibility(self) -> float:
        return self.frame.visibility

    @property
    def bbps(self) -> int | None:
        return int(frame_scores(self.frame.bbps)) if self.frame.bbps.size else None

    @property
    def bbps_probabilities(self) -> tuple[float, ...] | None:
        return tuple(self.frame.bbps.tolist()) or None

    @property
    def site(self) -> tuple[float, ...] | None:
        return tuple(self.frame.site.tolist()) or None

    @property
    def region(self) -> tuple[float, ...] | None:
        return tuple(self.frame.region.tolist()) or None

    def mask(self) -> Mask:
        """At the image's size: true where content hides the mucosa."""
        return self.frame.mask(self.found_field, *self.size)

    def field(self) -> Mask:
        return self.found_field.in_frame(*self.size)


def score_stills(
    sources: Iterable[Path | Image], model: Model, procedure: Procedure
) -> Iterator[StillScore]:
    side = model.input_size(procedure)

    def prepare(source: Path | Image) -> tuple[Path | None, tuple[int, int], Picture, Field]:
        path, image = (
            (source, read_image(source)) if isinstance(source, Path) else (None, checked(source))
        )
        return path, (image.shape[0], image.shape[1]), *picture_of_still(image, side)

    def score(some: list[Path | Image]) -> list[StillScore]:
        batch = list(map(prepare, some))
        scores = score_pictures([picture for _, _, picture, _ in batch], model, procedure)
        return [
            StillScore(path, size, field, score)
            for (path, size, _, field), score in zip(batch, scores, strict=True)
        ]

    for scores in in_order(score, batched(sources, STILLS_IN_A_BATCH)):
        yield from scores
