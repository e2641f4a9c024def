"""Tell a capsule recording from a colonoscopy by its picture."""

from collections.abc import Sequence

from ml.findings import Procedure
from ml.runtime.model import Model
from ml.video.pictures.field import Field, Image
from ml.video.pictures.picture import are_blank, masked, stacked

LARGEST_CAPSULE_SIDE = 720
# How sure the network must be to overrule the shape of the frame.
OVERRULING_PROBABILITY = 0.85


def detect_procedure(previews: Sequence[Image], field: Field, model: Model) -> Procedure:
    networks = model.bundle.manifest.networks
    height, width = previews[0].shape[:2]
    is_capsule = width <= LARGEST_CAPSULE_SIDE and abs(width / height - 1) < 0.1
    procedure = next(iter(networks))
    side = model.input_size(procedure)
    inside = field.inside(side, side)
    pixels, insides = stacked([masked(field.crop(preview, side), inside) for preview in previews])
    if len(seen := pixels[~are_blank(pixels, insides)]):
        votes = model.run(procedure, seen).get("capsule")
        if votes is not None and max(votes.mean(), 1 - votes.mean()) > OVERRULING_PROBABILITY:
            is_capsule = bool(votes.mean() > 0.5)
    return Procedure.CAPSULE if is_capsule else Procedure.COLONOSCOPY
