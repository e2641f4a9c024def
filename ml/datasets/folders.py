"""Frames labelled by the folders that they lie in."""

import logging
import os
import re
from pathlib import Path
from typing import Any

from ml.anatomy import Site
from ml.datasets import cells
from ml.datasets.files import files_under, is_picture, picture_size
from ml.datasets.frame import LabelledFrame
from ml.datasets.public import public_frames
from ml.errors import LabelError
from ml.findings import Procedure

log = logging.getLogger(__name__)


def read_folder(folder: Path, procedure: Procedure | None) -> list[LabelledFrame]:
    pictures = list(filter(is_picture, files_under(folder)))
    if not pictures:
        raise LabelError(f"{folder} holds no pictures and no frames.csv; unpack any archives first")
    public = public_frames(pictures)
    shared_depth = len(Path(os.path.commonpath([path.parent for path in pictures])).parts)
    frames = []
    for path in pictures:
        if frame := public.get(path) or _in_class_folder(path, folder, shared_depth, procedure):
            picture_size(path)
            frames.append(frame)
        elif not public:
            raise LabelError(
                f"{path} is in no class folder such as 0, 1, 2, 3, bbps-0-1, cecum, upper-gi, "
                "unusable or clean; move it, or add a frames.csv"
            )
    if left_out := len(pictures) - len(frames):
        log.warning("%s: %d pictures have no label of use here and are left out", folder, left_out)
    return frames


def _meaning(folder_name: str) -> dict[str, Any]:
    name = cells.slug(folder_name)
    if grade := re.fullmatch(r"(?:(?:bbps|score)-?)?([0-3]|0-1|1-2|2-3)", name):
        return {"bbps": cells.score_range(grade[1])}
    if name in cells.REGIONS:
        return {"regions": cells.REGIONS[name], "site": Site.LOWER_GI}
    if name in cells.SITES:
        return {"site": cells.SITES[name]}
    if name in cells.SPLITS:
        return {"split": cells.SPLITS[name]}
    if name in ("usable", "unusable"):
        return {"usable": name == "usable"}
    if name in ("clean", "dirty"):
        return {"obscured": False, "hidden_share": 0.0} if name == "clean" else {"obscured": True}
    return {"procedure": Procedure(name)} if name in list(Procedure) else {}


def _in_class_folder(
    path: Path, root: Path, shared_depth: int, procedure: Procedure | None
) -> LabelledFrame | None:
    """Folders that are no class name the patient, unless every picture lies in them."""
    labels: dict[str, Any] = {}
    patient = []
    for depth, name in list(enumerate(path.parent.parts))[len(root.parts) :]:
        meaning = _meaning(name)
        if any(labels.setdefault(key, value) != value for key, value in meaning.items()):
            raise LabelError(
                f"{path.parent}: these folders give two labels; "
                "if one is a patient, rename it, as in patient-1"
            )
        if not meaning and depth >= shared_depth:
            patient.append(cells.identifier(name))
    procedure = labels.pop("procedure", procedure)
    if not labels.keys() - {"split"}:
        return None
    if labels.keys() & {"bbps", "site"}:
        procedure = procedure or Procedure.COLONOSCOPY
    if procedure is None:
        if labels.keys() - {"split"} != {"usable"}:
            raise LabelError(f"{path.parent}: colonoscopy or capsule? Pass --procedure")
        procedure = Procedure.COLONOSCOPY  # only its network has a usability output
    if procedure is Procedure.CAPSULE and "bbps" in labels:
        raise LabelError(f"{path.parent}: a capsule frame has no BBPS; use clean and dirty")
    group = patient[0] if patient else str(path)
    return LabelledFrame(path, procedure, group, root.name, group_known=bool(patient), **labels)
