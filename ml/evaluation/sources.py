"""Evaluate a bundle on whatever the user points at: labelled frames, rater sheets or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ml.datasets.frame import LabelledFrame
from ml.datasets.ratings import Rated, is_rater_sheet, read_ratings
from ml.datasets.reading import read_sources
from ml.datasets.sheets import SHEET_SUFFIXES, read_sheet
from ml.datasets.splits import assign_splits
from ml.errors import LabelError
from ml.evaluation.cases import ranked_cases
from ml.evaluation.frames import frame_sections
from ml.evaluation.observations import observe_once
from ml.evaluation.predictions import Examine, predict
from ml.evaluation.raters import Panel, rater_sections
from ml.evaluation.results import Evaluation
from ml.findings import Procedure
from ml.runtime.model import Model


@dataclass(frozen=True)
class Cases:
    frames: list[LabelledFrame]
    rated: list[Rated]
    scope: str


def read_cases(
    sources: Sequence[Path],
    procedure: Procedure | None = None,
    images: Path | None = None,
    split: str | None = None,
    seed: int = 0,
) -> Cases:
    sheets = [source for source in dict.fromkeys(sources) if _holds_ratings(source)]
    rated = [item for sheet in sheets for item in read_ratings(sheet, procedure, images)]
    if len({(item.path, item.clip) for item in rated}) < len(rated):
        raise LabelError("two rater sheets score the same file: join them, with a rater column")
    frames = read_sources([source for source in sources if source not in sheets], procedure, images)
    if split is None:
        return Cases(frames, rated, "Every case given. Any that training saw flatter the figures.")
    if any(item.split is None for item in rated):
        raise LabelError("--split needs a split in every row of a rater sheet")
    frames = [frame for frame in assign_splits(frames, seed) if frame.split == split]
    rated = [item for item in rated if item.split == split]
    if not frames and not rated:
        raise LabelError(f"nothing is in the {split} split")
    scope = f"The {split} split, as training divides these same sources with seed {seed}."
    return Cases(frames, rated, scope)


def evaluate(cases: Cases, model: Model, panel: Panel, examine: Examine, kept: Path) -> Evaluation:
    """`kept` is the file that remembers what the bundle made of single images."""
    raters = {name for item in cases.rated for name in item.scores}
    if strangers := sorted(set(panel.members) - raters):
        known = ", ".join(sorted(raters)) or "none"
        raise LabelError(f"no rater is called {strangers[0]}; the raters are: {known}")
    for procedure in {item.procedure for item in cases.rated} | {f.procedure for f in cases.frames}:
        model.bundle.network(procedure)  # fail now, not after hours of video
    sections = frame_sections(observe_once(cases.frames, model, kept))
    predictions = list(predict(cases.rated, model, examine, kept))
    sections += rater_sections(predictions, panel)
    if not sections:
        raise LabelError("these cases have no label that the bundle can be measured against")
    return Evaluation(
        bundle=model.bundle.identity,
        scope=cases.scope,
        sections=sections,
        cases=ranked_cases(predictions, panel),
    )


def _holds_ratings(source: Path) -> bool:
    is_sheet = source.suffix.lower() in SHEET_SUFFIXES and source.is_file()
    return is_sheet and source.stem.lower() != "frames" and is_rater_sheet(read_sheet(source))
