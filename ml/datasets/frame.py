"""One picture and what is known about it. `None` means not labelled."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ml.anatomy import Region, Site
from ml.findings import Procedure

LabelKind = Literal["expert", "model-labelled"]
Split = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class Patch:
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the file's pixels
    # dirty: content that could hide a lesion covers over half. partial: a tenth to a half.
    label: Literal["clean", "partial", "dirty"]
    kind: LabelKind | None = None  # None: the frame's content_kind


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    procedure: Procedure
    group: str  # the patient or video; a group never spans two splits
    source: str  # the data set or hospital
    split: Split | None = None  # None: assigned by group
    bbps: frozenset[int] | None = None  # {0, 1} where a data set has two grades only
    bbps_kind: LabelKind = "expert"
    usable: bool | None = None
    site: Site | None = None
    regions: frozenset[Region] | None = None  # several where only "not the cecum" is known
    hidden_share: float | None = None  # of the picture; 0 makes every patch clean
    patches: tuple[Patch, ...] = ()
    mask: Path | None = None  # an outline image, non-zero where content hides the mucosa
    content_kind: LabelKind = "expert"  # who set usable, hidden_share, patches and mask
    obscured: bool | None = None  # content hides much of the view, but nobody measured how much
    anatomy_kind: LabelKind | None = None  # who set site and regions; None: as content_kind
    group_known: bool = True  # False: no patient id, so the group is a set of look-alike pictures
    # Both are of the kind `content_kind`.
    enhanced: bool | None = None  # narrow-band or similar light
    therapy: bool | None = None  # dye, a lifted polyp, a resection site or an instrument
    study_key: str | None = None  # see ml.bundles.seen

    @property
    def bowel(self) -> bool | None:
        """An unusable frame without a site may be from outside the body."""
        if self.site is None and self.usable is False:
            return None
        return self.site is not Site.OUTSIDE
