"""Score single images."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ml.findings import Procedure
from ml.pipeline.frame_scores import FrameScore, score_pictures
from ml.runtime.model import Model
from ml.track import frame_scores
from ml.video.parallel import batched, in_order
from ml.video.pictures.field import Field, Mask
from ml.video.pictures.images import read_image
from ml.video.pictures.picture import Picture, picture_of_still

STILLS_IN_A_BATCH = 8  # reading them takes longer than any network on a GPU


@dataclass(frozen=True)
class StillScore:
    path: Path
    size: tuple[int, int]  # height, width
    found_field: Field
    frame: FrameScore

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
        return self.frame.mask(self.found_field, *self.size)

    def field(self) -> Mask:
        return self.found_field.in_frame(*self.size)


def score_stills(paths: Iterable[Path], model: Model, procedure: Procedure) -> Iterator[StillScore]:
    side = model.input_size(procedure)

    def prepare(path: Path) -> tuple[Path, tuple[int, int], Picture, Field]:
        image = read_image(path)
        return path, (image.shape[0], image.shape[1]), *picture_of_still(image, side)

    def score(some: list[Path]) -> list[StillScore]:
        batch = [prepare(path) for path in some]
        scores = score_pictures([picture for _, _, picture, _ in batch], model, procedure)
        return [
            StillScore(path, size, field, score)
            for (path, size, _, field), score in zip(batch, scores, strict=True)
        ]

    for scores in in_order(score, batched(paths, STILLS_IN_A_BATCH)):
        yield from scores
