"""What is measured on labelled frames: which cases count for each question, and how."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ml.anatomy import Region, Site
from ml.datasets.frame import LabelKind, LabelledFrame
from ml.evaluation.observations import Observation
from ml.evaluation.results import MeasureSet
from ml.evaluation.statistics import measures, points
from ml.evaluation.statistics.counts import Array
from ml.evaluation.statistics.intervals import GroupedSample
from ml.findings import ADEQUATE_SCORE
from ml.pipeline.frame_scores import GATE_THRESHOLD

Cases = Iterator[tuple[LabelKind, tuple[Any, ...]]]
DIRTY_PATCH = 0.5
DIRTY_FRAME = 0.25  # hidden share


@dataclass(frozen=True)
class Topic:
    key: str
    title: str
    note: str
    cases: Callable[[Observation], Cases]  # who labelled each case, and its values
    measure: Callable[
        ..., MeasureSet
    ]  # takes a GroupedSample, then an array for each of those values


def _is_judged(frame: LabelledFrame) -> bool:
    return frame.usable is not False and frame.site in (None, Site.LOWER_GI)


def _is_poor(bbps: frozenset[int] | None) -> bool:
    return bbps is not None and max(bbps) < ADEQUATE_SCORE


def _two_grade_cases(seen: Observation) -> Cases:
    bbps = seen.frame.bbps
    decided = bbps and (_is_poor(bbps) or min(bbps) >= ADEQUATE_SCORE)
    if decided and seen.bbps is not None and _is_judged(seen.frame):
        called = seen.bbps < ADEQUATE_SCORE
        yield seen.frame.bbps_kind, (_is_poor(bbps), called, seen.dirty_probability, seen.usable)


def _two_grades(
    sample: GroupedSample, dirty: Array, called: Array, chance: Array, kept: Array
) -> MeasureSet:
    return measures.joined(
        measures.two_classes(sample, dirty, called, chance, ("2-3", "0-1")),
        measures.calibration(sample, dirty, chance),
        MeasureSet(measures={"dirty_dropped": sample.share(~kept, among=dirty)}),
    )


def _four_grade_cases(seen: Observation) -> Cases:
    bbps = seen.frame.bbps
    if bbps and len(bbps) == 1 and seen.bbps is not None and _is_judged(seen.frame):
        yield seen.frame.bbps_kind, (min(bbps), seen.bbps)


def _is_dirty(frame: LabelledFrame) -> bool:
    return bool(_is_poor(frame.bbps) or frame.obscured or (frame.hidden_share or 0) >= DIRTY_FRAME)


def _usability_cases(seen: Observation) -> Cases:
    frame = seen.frame
    if frame.usable is not None:
        usable = frame.usable and not frame.enhanced
        yield frame.content_kind, (usable, seen.usable, _is_dirty(frame))


def _gate_cases(seen: Observation, output: str) -> Cases:
    """Whether this output should keep the frame, whether it does, and whether it is dirty."""
    if (label := getattr(seen.frame, output)) is not None:
        keeps = output == "bowel"
        called = getattr(seen, output) > GATE_THRESHOLD
        yield seen.frame.content_kind, (label == keeps, called == keeps, _is_dirty(seen.frame))


def _usability(
    sample: GroupedSample,
    usable: Array,
    kept: Array,
    dirty: Array,
    names: tuple[str, str] = ("usable", "unusable"),
) -> MeasureSet:
    dropped = sample.share(~kept, among=usable & dirty)
    return MeasureSet(
        measures={**measures.detection(sample, ~usable, ~kept), "dirty_dropped": dropped},
        charts=[measures.confusion_chart(~usable, ~kept, names)],
    )


def _patch_cases(seen: Observation, left_out: str = "") -> Cases:
    for patch, share in zip(seen.frame.patches, seen.patch_shares, strict=True):
        if patch.label != left_out:
            yield patch.kind or seen.frame.content_kind, (patch.label == "dirty", share)


def _patches(sample: GroupedSample, dirty: Array, share: Array) -> MeasureSet:
    called = share >= DIRTY_PATCH
    return measures.joined(
        MeasureSet(measures={"f1": sample.estimate(points.f1, dirty, called)}),
        measures.two_classes(sample, dirty, called, share, ("clean", "dirty")),
    )


def _outline_cases(seen: Observation) -> Cases:
    if seen.overlap:
        yield seen.frame.content_kind, (seen.overlap[:2], seen.overlap[2:])


def _outlines(sample: GroupedSample, common: Array, either: Array) -> MeasureSet:
    classes = {"iou": [0, 1], "content_iou": [0], "mucosa_iou": [1]}
    return MeasureSet(
        measures={
            key: sample.estimate(points.pooled_iou, common[:, chosen], either[:, chosen])
            for key, chosen in classes.items()
        }
    )


def _hidden_share_cases(seen: Observation) -> Cases:
    if seen.frame.hidden_share is not None and _is_judged(seen.frame):
        yield seen.frame.content_kind, (seen.frame.hidden_share, seen.hidden_share)


def _obscured_cases(seen: Observation) -> Cases:
    if seen.frame.obscured is not None:
        yield seen.frame.content_kind, (seen.frame.obscured, seen.hidden_share)


def _obscured(sample: GroupedSample, obscured: Array, share: Array) -> MeasureSet:
    return measures.two_classes(sample, obscured, share >= DIRTY_FRAME, share, ("clean", "dirty"))


def _anatomy_kind(frame: LabelledFrame) -> LabelKind:
    return frame.anatomy_kind or frame.content_kind


def _site_cases(seen: Observation) -> Cases:
    if seen.frame.site and seen.site is not None:
        yield _anatomy_kind(seen.frame), (list(Site).index(seen.frame.site), seen.site)


def _region_cases(seen: Observation) -> Cases:
    regions = seen.frame.regions
    if regions and len(regions) == 1 and seen.region is not None:
        yield _anatomy_kind(seen.frame), (list(Region).index(min(regions)), seen.region)


def _places(sample: GroupedSample, place: Array, called: Array, names: list[str]) -> MeasureSet:
    accuracy = MeasureSet(measures={"accuracy": sample.share(place == called)})
    return measures.joined(accuracy, measures.classes(sample, place, called, names))


def _cecum_cases(seen: Observation) -> Cases:
    regions = seen.frame.regions
    decided = regions and (regions == {Region.CECUM} or Region.CECUM not in regions)
    if decided and seen.cecum_probability is not None:
        case = regions == {Region.CECUM}, seen.is_cecum, seen.cecum_probability
        yield _anatomy_kind(seen.frame), case


_PATCH_NOTE = "Positive is dirty. The bundle calls a patch dirty when half of it is masked. "
TOPICS = (
    Topic(
        "bbps-two-grades",
        "Frame BBPS, 0-1 against 2-3",
        "Positive is BBPS 0-1. Frames that the bundle finds unusable are scored too.",
        _two_grade_cases,
        _two_grades,
    ),
    Topic(
        "bbps",
        "Frame BBPS, four grades",
        "A positive bias means that the bundle calls the colon cleaner than its label.",
        _four_grade_cases,
        partial(measures.scores, highest=3),
    ),
    Topic(
        "usability",
        "Usable frames",
        "Positive is unusable. A dirty frame is BBPS 0-1, or at least a quarter hidden.",
        _usability_cases,
        _usability,
    ),
    Topic(
        "bowel",
        "Bowel or not",
        "Positive is not bowel. Blur, darkness and red-out in the gut are bowel.",
        partial(_gate_cases, output="bowel"),
        partial(_usability, names=("bowel", "not bowel")),
    ),
    Topic(
        "enhanced",
        "Narrow-band light",
        "Positive is narrow-band or similar light.",
        partial(_gate_cases, output="enhanced"),
        partial(_usability, names=("white light", "enhanced")),
    ),
    Topic(
        "therapy",
        "Therapy",
        "Positive is dye, a lifted polyp, a resection site or an instrument.",
        partial(_gate_cases, output="therapy"),
        partial(_usability, names=("inspection", "therapy")),
    ),
    Topic(
        "patches",
        "Patches, partial counted as clean",
        _PATCH_NOTE + "Partly covered patches count as clean, as in the capsule paper.",
        _patch_cases,
        _patches,
    ),
    Topic(
        "clear-cut-patches",
        "Patches, partial left out",
        _PATCH_NOTE + "Leaving out the partly covered patches makes this the easier test.",
        partial(_patch_cases, left_out="partial"),
        _patches,
    ),
    Topic(
        "outlines",
        "Masks against outlines",
        "Pixels are pooled over frames, inside the endoscope picture.",
        _outline_cases,
        _outlines,
    ),
    Topic(
        "hidden-share",
        "Share of the view hidden",
        "On a scale of 0 to 1. A negative bias means that the bundle misses content.",
        _hidden_share_cases,
        measures.errors,
    ),
    Topic(
        "obscured",
        "Clean against reduced view",
        "Positive is a reduced view. The bundle calls it so when a quarter is masked.",
        _obscured_cases,
        _obscured,
    ),
    Topic(
        "site",
        "Outside the body, upper or lower GI",
        "The most probable site of each frame. A site without frames is not tested.",
        _site_cases,
        partial(_places, names=list(Site)),
    ),
    Topic(
        "cecum",
        "Cecum recognition",
        "Positive is the cecum: single frames, at the bundle's own threshold.",
        _cecum_cases,
        partial(measures.two_classes, names=("elsewhere", "cecum")),
    ),
    Topic(
        "region",
        "Region of the colon",
        "The most probable region of each frame, unsmoothed. One without frames is not tested.",
        _region_cases,
        partial(_places, names=list(Region)),
    ),
)
