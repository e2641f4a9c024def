"""Pictures of the public data sets, recognised by the names and folders they download with."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ml.anatomy import Region, Site
from ml.datasets.cells import REGIONS, score_range, slug
from ml.datasets.frame import LabelledFrame
from ml.findings import Procedure

NERTHUS, HYPERKVASIR, KVASIR_CAPSULE, CAS_COLON = (
    "Nerthus",
    "HyperKvasir",
    "Kvasir-Capsule",
    "CAS-Colon",
)
_HYPERKVASIR_CATEGORIES = {
    "anatomical-landmarks",
    "pathological-findings",
    "quality-of-mucosal-views",
    "therapeutic-interventions",
}
_HYPERKVASIR_SITES = {"lower-gi-tract": Site.LOWER_GI, "upper-gi-tract": Site.UPPER_GI}
_KVASIR_CAPSULE_OBSCURED = {
    "normal": False,
    "normal-clean-mucosa": False,
    "reduced-mucosal-view": True,
}


def public_frames(pictures: list[Path]) -> dict[Path, LabelledFrame]:
    frames = {
        path: frame
        for path in pictures
        if (frame := _nerthus(path) or _hyperkvasir(path) or _capsule(path) or _cas_colon(path))
    }
    return frames | _overlaps([frame for frame in frames.values() if frame.source == CAS_COLON])


def _nerthus(path: Path) -> LabelledFrame | None:
    name = re.fullmatch(r"(bowel_\d+)_score_\d-\d+_\d+", path.stem)
    # The folder holds the class: in some copies the score in the name disagrees with it.
    if not name or path.parent.name not in ("0", "1", "2", "3"):
        return None
    bbps = score_range(path.parent.name)
    return LabelledFrame(
        path, Procedure.COLONOSCOPY, name[1], NERTHUS, bbps=bbps, site=Site.LOWER_GI
    )


def _hyperkvasir(path: Path) -> LabelledFrame | None:
    tract, category, finding = ("", "", *path.parent.parts)[-3:]
    if tract not in _HYPERKVASIR_SITES or category not in _HYPERKVASIR_CATEGORIES:
        return None
    # `impacted-stool` is not a BBPS grade, and its pictures may show very little stool.
    bbps = score_range(finding[-3:]) if finding in ("bbps-0-1", "bbps-2-3") else None
    return LabelledFrame(
        path,
        Procedure.COLONOSCOPY,
        group=str(path),
        group_known=False,
        source=HYPERKVASIR,
        bbps=bbps,
        usable=True if bbps else None,
        site=_HYPERKVASIR_SITES[tract],
        regions=REGIONS.get(finding),
    )


def _capsule(path: Path) -> LabelledFrame | None:
    # The official splits share seven videos, so they are not read: the video is the group.
    name = re.fullmatch(r"([0-9a-f]{16})_\d+", path.stem)
    obscured = _KVASIR_CAPSULE_OBSCURED.get(slug(path.parent.name)) if name else None
    if not name or obscured is None:
        return None
    hidden = None if obscured else 0.0
    return LabelledFrame(
        path, Procedure.CAPSULE, name[1], KVASIR_CAPSULE, obscured=obscured, hidden_share=hidden
    )


def _cas_colon(path: Path) -> LabelledFrame | None:
    name = re.fullmatch(r"(\d+)_([A-Za-z]+)_\d+s", path.stem)
    if not name or slug(name[2]) not in {*REGIONS, "terminal-ileum"}:
        return None
    # The ileum gets no region: it is not the cecum, yet it proves that the cecum was reached.
    regions = REGIONS.get(slug(name[2]))
    group = f"cas-colon-{name[1]}"
    return LabelledFrame(
        path, Procedure.COLONOSCOPY, group, CAS_COLON, site=Site.LOWER_GI, regions=regions
    )


def _overlaps(frames: list[LabelledFrame]) -> dict[Path, LabelledFrame]:
    """Where two intervals overlap, CAS-Colon holds the same second under both regions."""

    def moment(frame: LabelledFrame) -> tuple[str, str]:
        return frame.group, frame.path.stem.rpartition("_")[2]

    regions: dict[tuple[str, str], frozenset[Region]] = defaultdict(frozenset)
    for frame in frames:
        regions[moment(frame)] |= frame.regions or frozenset()
    return {frame.path: replace(frame, regions=regions[moment(frame)] or None) for frame in frames}
