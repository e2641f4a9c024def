"""The real frames and time lines that the scripts draw on."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path

from ml.anatomy import Region, Site
from ml.datasets.frame import LabelledFrame
from ml.datasets.reading import read_frames
from ml.findings import ADEQUATE_SCORE, Procedure

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
CLEAN_CAPSULE, DIRTY_CAPSULE = 0.15, 0.35  # the share that is hidden
SEGMENT_OF = {
    "terminal_ileum": "ileum", "cecum": "cecum", "ascending": "right",
    "hepatic_flexure": "transverse", "transverse": "transverse", "splenic_flexure": "transverse",
    "descending": "left", "sigmoid": "left", "rectum": "left", "anal_canal": "left",
}  # fmt: skip

Stills = dict[str, list[Path]]  # by kind; neighbours in a list come from one video


def read_stills(split: str) -> Stills:
    stills: Stills = defaultdict(list)
    frames = read_frames(ROOT / "labels", images=DATA)
    for frame in sorted(frames, key=lambda each: (each.source, each.group, each.path)):
        kind = _kind(frame)
        if kind and frame.split == split:
            stills[kind].append(frame.path.resolve())
    stills["ileum"] = sorted((DATA / "colon/by-class/ileum").iterdir())  # too few to split
    return stills


def _kind(frame: LabelledFrame) -> str | None:
    if frame.procedure is Procedure.CAPSULE:
        if frame.hidden_share is None or CLEAN_CAPSULE < frame.hidden_share < DIRTY_CAPSULE:
            return None
        return "clean capsule" if frame.hidden_share <= CLEAN_CAPSULE else "dirty capsule"
    if frame.site is Site.UPPER_GI:
        return "upper"
    if "dyed" in frame.path.parent.name:
        return "dyed"
    if frame.usable is False:
        return "unusable"
    if not frame.bbps or not frame.regions:
        return None
    dirty = max(frame.bbps) < ADEQUATE_SCORE
    if frame.regions in ({Region.CECUM}, {Region.RECTUM}):
        return None if dirty else next(iter(frame.regions)).value
    return "dirty" if dirty else "clean"


@cache
def withdrawals() -> list[dict[str, int]]:
    """The seconds that each of CAS-Colon's withdrawals spent in each part."""
    videos: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    with (DATA / "colon/cas-colon/intervals.csv").open() as file:
        for row in csv.DictReader(file):
            seconds = int(row["end_s"]) - int(row["start_s"]) + 1
            videos[row["video"]][SEGMENT_OF[row["segment"]]] += seconds
    return list(videos.values())


def transits() -> list[tuple[int, int]]:
    """For each of Galar's examinations, its frames before the colon and in it."""
    before: dict[str, int] = defaultdict(int)
    colon: dict[str, int] = defaultdict(int)
    with (DATA / "motion/capsule/galar-sections.csv").open() as file:
        for row in csv.DictReader(file):
            frames = int(row["end_frame"]) - int(row["start_frame"]) + 1
            (colon if row["section"] == "colon" else before)[row["video"]] += frames
    return [(frames, colon[video]) for video, frames in before.items()]
