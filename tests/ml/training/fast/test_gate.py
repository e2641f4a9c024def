from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.anatomy import Region, Site
from ml.datasets.frame import LabelledFrame, Patch
from ml.findings import Procedure
from ml.networks.closeness import Closeness
from ml.networks.fast import FastNetwork, GatedNetwork
from ml.synthetic.bowel import draw_colon
from ml.training.examples import SIDE, Example, hidden_share, one_hot
from ml.training.fast import recipe
from ml.training.fast.augment import augment
from ml.training.fast.calibration import fit_gate
from ml.training.fast.colours import false_colours, narrow_band
from ml.training.fast.composite import pool_of_fluid
from ml.training.fast.sampler import SHARES, Sampler
from ml.training.job import TrainingJob
from ml.video.pictures.field import resize

SEEDS = st.integers(0, 10**6)
CLEAN = Example(
    draw_colon(np.random.default_rng(0), SIDE, 3).pixels,
    np.ones((SIDE, SIDE), bool),
    capsule=0.0,
    bowel=1.0,
    bbps=one_hot(3, range(4)),
    content_weight=1.0,
)
PLAIN = LabelledFrame(Path("a.png"), Procedure.COLONOSCOPY, "p", "here", "train")
EVERY_LABEL = [
    replace(PLAIN, bbps=frozenset({3}), usable=True, enhanced=False, therapy=False),
    replace(PLAIN, bbps=frozenset({0}), patches=(Patch((0, 0, 9, 9), "dirty"),)),
    replace(PLAIN, usable=False, enhanced=True, therapy=True, site=Site.UPPER_GI),
    *(replace(PLAIN, regions=frozenset({region})) for region in (Region.CECUM, Region.RECTUM)),
    replace(PLAIN, procedure=Procedure.CAPSULE),
    replace(PLAIN, site=Site.OUTSIDE),
]


class Store(list):
    frames = (PLAIN,)


def test_closeness_notices_a_direction_in_which_bowel_never_varies():
    torch.manual_seed(0)
    closeness = Closeness(3)
    closeness.fit(torch.randn(500, 1) * torch.tensor([5.0, 5, 0]) + 0.1 * torch.randn(500, 3))
    along, across = closeness.log_distance(torch.tensor([[8.0, 8, 0], [4, -4, 0]]))
    assert across > along + 1


def test_what_lies_far_from_the_fitted_bowel_is_rejected_whatever_the_classifier_says(monkeypatch):
    monkeypatch.setattr("ml.training.fast.calibration.CLOSENESS_EXAMPLES", 30)
    torch.manual_seed(0)
    network = GatedNetwork(pretrained=False)
    network.gate.weight.data[:], network.gate.bias.data[:] = 0, 9
    fit_gate(network, lambda random: augment(CLEAN, 192, random), Store([CLEAN]), [0])
    near = torch.from_numpy(resize(CLEAN.pixels, 192, 192)).permute(2, 0, 1) / 255
    bowel = network(torch.stack([near, torch.rand(3, 192, 192).round()]))["bowel"]
    assert bowel[0] > 0 > bowel[1]


@settings(max_examples=40)
@given(SEEDS)
def test_false_colours_are_never_those_of_bowel(seed):
    made = false_colours(CLEAN, np.random.default_rng(seed))
    red, green, blue = made.pixels.mean(axis=(0, 1))
    assert made.bowel == 0
    assert not red > green + 10 > blue + 10


def test_narrow_band_light_is_bowel_without_a_score():
    made = narrow_band(CLEAN, np.random.default_rng(0))
    assert (made.bowel, made.enhanced, made.bbps.any(), made.content_weight) == (1, 1, False, 0)


def test_only_opaque_fluid_lowers_the_score_below_2():
    pools = [pool_of_fluid(CLEAN, np.random.default_rng(seed)) for seed in range(12)]
    assert {(hidden_share(pool) > 0, bool(pool.bbps[:2].any())) for pool in pools} == {
        (False, False),
        (True, True),
    }


@pytest.mark.parametrize("kind", SHARES)
def test_one_clean_frame_is_enough_for_every_kind_of_example(monkeypatch, kind):
    monkeypatch.setattr("ml.training.fast.sampler.SHARES", {kind: 1.0})
    random = np.random.default_rng(0)
    drawn = augment(Sampler(Store([CLEAN]), [0], {0: 0.0}).draw(random), 64, random)
    assert drawn["bowel"] == (kind not in ("room", "photograph", "operation", "false colours"))


@pytest.mark.parametrize(("frames", "gated"), [(EVERY_LABEL, True), (EVERY_LABEL[:-1], False)])
def test_an_older_network_gains_a_gate_only_from_every_label(monkeypatch, model, frames, gated):
    older = FastNetwork(pretrained=False)
    monkeypatch.setattr(recipe, "load_network", lambda bundle, procedure: older)
    job = TrainingJob(frames, Path(), Path(), Path(), model.bundle, torch.device("cpu"), 1, 2, 0)
    network = recipe._student(job, recipe.learnable_outputs(frames)).network
    assert isinstance(network, GatedNetwork) == gated
    assert torch.equal(network.content.weight, older.content.weight)
