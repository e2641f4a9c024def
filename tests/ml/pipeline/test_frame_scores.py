import cv2
import numpy as np
import pytest
from sklearn.datasets import load_sample_images

from ml.anatomy import OUTSIDE, cecum_probability
from ml.findings import Procedure
from ml.pipeline.frame_scores import score_pictures
from ml.pipeline.stills import score_stills
from ml.runtime.model import Model
from ml.synthetic.bowel import draw_capsule_view, draw_colon
from ml.synthetic.rooms import draw_outside
from ml.synthetic.therapy import draw_dye
from ml.track import frame_scores
from ml.video.pictures.field import resize
from ml.video.pictures.picture import masked
from tests.needs import shared

SIDE = 192
FAULTS = {
    "grey": lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2),
    "BGR": lambda pixels: pixels[..., ::-1],
    "GRB": lambda pixels: pixels[..., [1, 0, 2]],
    "YCbCr": lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]],
}


def score(images, model, procedure=Procedure.COLONOSCOPY):
    inside = np.ones(images[0].shape[:2], bool)
    pictures = [masked(np.ascontiguousarray(image), inside) for image in images]
    return score_pictures(pictures, model, procedure)


def drawn(procedure, side=SIDE):
    random = np.random.default_rng(3)
    if procedure is Procedure.CAPSULE:
        return [draw_capsule_view(random, side, share).pixels for share in (0.02, 0.6)]
    return [draw_colon(random, side, bbps).pixels for bbps in range(4)]


def test_drawn_colon_is_bowel_with_its_scores_and_its_cecum(model):
    cecum = draw_colon(np.random.default_rng(3), SIDE, 3, cecum=True).pixels
    scores = score([*drawn(Procedure.COLONOSCOPY), cecum], model)
    assert scores.usable.all()
    assert scores.therapy.max() < 0.5
    assert frame_scores(scores.bbps).tolist() == [0, 1, 2, 3, 3]
    assert (cecum_probability(scores.site, scores.region) > 0.5).tolist() == [0, 0, 0, 0, 1]


@pytest.mark.parametrize("procedure", Procedure)
@pytest.mark.parametrize("fault", FAULTS)
def test_false_colours_are_never_usable(model, procedure, fault):
    assert score(drawn(procedure), model, procedure).usable.all()
    assert not score(list(map(FAULTS[fault], drawn(procedure))), model, procedure).usable.any()


@pytest.mark.parametrize("procedure", Procedure)
def test_rooms_and_photographs_are_not_bowel(model, procedure):
    rooms = [draw_outside(np.random.default_rng(seed), SIDE) for seed in range(4)]
    photographs = [resize(image, SIDE, SIDE) for image in load_sample_images().images]
    scores = score(rooms + photographs, model, procedure)
    assert scores.bowel.max() < 0.5
    assert procedure is Procedure.CAPSULE or scores.site[:4, OUTSIDE].min() > 0.5


def test_dye_is_therapy_in_a_colonoscopy_only(model):
    dyed = [draw_dye(np.random.default_rng(0), drawn(Procedure.COLONOSCOPY)[3])]
    assert score(dyed, model).therapy[0] > 0.5
    assert score(dyed, model, Procedure.CAPSULE).therapy[0] == 0


def test_a_bundle_without_a_gate_obeys_the_shipped_one(model):
    class Ungated(Model):
        """It takes larger pictures, and finds every one usable."""

        def run(self, procedure, pictures):
            outputs = model.run(procedure, pictures[:, :SIDE, :SIDE].copy())
            kept = {name: outputs[name] for name in ("content", "bbps", "region")}
            return kept | {"usable": np.ones(len(pictures), np.float32)}

    clean = drawn(Procedure.COLONOSCOPY, 224)[3]
    scores = score([clean, FAULTS["BGR"](clean)], Ungated(model.bundle, "cpu"))
    assert scores.usable.tolist() == [True, False]


@pytest.mark.parametrize("folder", ["nerthus/0", "by-class/impacted-stool", "by-class/bbps-0-1"])
def test_real_stool_is_neither_rejected_nor_therapy(model, folder):
    paths = sorted(shared(f"data/colon/{folder}").iterdir())
    for still in score_stills(paths, model, Procedure.COLONOSCOPY):
        assert max(1 - still.frame.bowel, still.frame.enhanced, still.frame.therapy) < 0.5
