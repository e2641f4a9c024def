import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from ml.networks.fast import ScoreHead
from ml.training.anatomy_rules import confusion_rates
from ml.training.examples import SIDE, Example, hidden_share, one_hot
from ml.training.fast.agreement import COVER, agreeing_mask
from ml.training.fast.augment import augment
from ml.training.fast.composite import composite
from ml.training.loop import Schedule, fit, warm_then_cool
from ml.training.losses import any_of_loss, patch_loss

EVERYWHERE = np.ones((SIDE, SIDE), bool)
SEEDS = st.integers(0, 10**6)


def half_covered():
    """Bright content on the left of a dark wall."""
    pixels, content = np.full((SIDE, SIDE, 3), 50, np.uint8), np.zeros((64, 64), np.float32)
    pixels[:, : SIDE // 2], content[:, :32] = 210, 1
    return Example(pixels, EVERYWHERE, content=content, content_weight=1.0)


def test_patch_loss_sees_only_labelled_patches():
    logits = torch.zeros(1, 4, 4, requires_grad=True)
    dirty, labelled = torch.zeros(1, 4, 4), torch.zeros(1, 4, 4)
    dirty[0, :2, :2] = labelled[0, :2] = 1
    loss = patch_loss(logits, dirty, labelled)
    loss.backward()
    assert loss.item() == pytest.approx(np.log(2))
    assert logits.grad.sign()[0].tolist() == [[-1, -1, 1, 1]] * 2 + [[0] * 4] * 2


def test_a_two_grade_label_accepts_either_grade():
    logits = torch.tensor([[0.3, 0.5, 0.1, 0.1], [1, 1, 1, 1]]).log()
    allowed = torch.tensor([[1.0, 1, 0, 0], [0, 0, 0, 0]])
    assert any_of_loss(logits, allowed).item() == pytest.approx(-np.log(0.8))


def test_more_content_never_makes_a_clean_score_likelier():
    burden = torch.linspace(-6, 1, 50)[:, None].expand(-1, 3)
    probabilities = ScoreHead(4)(burden).exp().detach()
    assert probabilities.sum(dim=1) == pytest.approx(torch.ones(50), abs=1e-5)
    assert (probabilities.cumsum(dim=1)[:, :3].diff(dim=0) >= -1e-6).all()


@given(SEEDS)
def test_augmentation_moves_the_mask_with_the_picture(seed):
    drawn = augment(half_covered(), 64, np.random.default_rng(seed))
    light = drawn["pictures"].mean(axis=2).reshape(16, 4, 16, 4).mean(axis=(1, 3))
    content, wall = ((drawn["seen"] == 1) & (drawn["content"] == side) for side in (1, 0))
    if content.sum() > 20 and wall.sum() > 20:
        assert np.median(light[content]) > np.median(light[wall]) + 15


def test_a_composite_has_an_exact_mask_and_a_dirty_label():
    wall = np.zeros((SIDE, SIDE, 3), np.uint8)
    clean = Example(wall, EVERYWHERE, bbps=one_hot(3, range(4)), content_weight=1.0)
    made = [composite(clean, half_covered(), np.random.default_rng(seed)) for seed in range(6)]
    for mixed in made:
        changed = mixed.pixels[2::4, 2::4, 0] > 0.3 * mixed.pixels[..., 0].max()
        assert (changed == (mixed.content > 0.4)).mean() > 0.93
    assert max(made, key=hidden_share).bbps.tolist() == [1, 1, 0, 0]


def test_labels_correct_the_teacher():
    logits = np.random.default_rng(0).normal(0, 1, (64, 64)).astype(np.float32)
    numbers = np.repeat([1, 2], 32)[np.newaxis].repeat(64, axis=0)
    limits = np.array([(0, 1), COVER["clean"], COVER["dirty"]])
    mask = agreeing_mask(logits, np.ones((64, 64)), numbers, limits, None)
    assert mask[:, :32].mean() < 0.1 < 0.6 < mask[:, 32:].mean()


def test_regions_that_were_never_told_apart_give_no_evidence():
    cecum, other = [1, 0, 0, 0, 0, 0], [0, 1, 1, 1, 1, 1]
    allowed = np.array([cecum] * 20 + [other] * 80, float)
    rates = confusion_rates(allowed, allowed / allowed.sum(axis=1, keepdims=True))
    assert rates[0, 0] > 0.9
    assert rates[1:] == pytest.approx(np.tile(rates[1], (5, 1)))


def test_an_interrupted_run_ends_where_an_unbroken_one_does(tmp_path):
    def run(checkpoint, stop_at=None):
        torch.manual_seed(0)
        network = nn.Sequential(nn.Linear(3, 8), nn.Dropout(0.3), nn.Linear(8, 1))

        def after_step(step):
            if step == stop_at:
                raise KeyboardInterrupt

        fit(
            network,
            torch.optim.AdamW(network.parameters(), 0.05),
            lambda random: {"x": random.random(3, np.float32)},
            lambda batch: (network(batch["x"]) - batch["x"].sum(1, keepdim=True)).square().mean(),
            Schedule(12, 4, warm_then_cool),
            tmp_path / checkpoint,
            after_step,
        )
        return network[0].weight

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ml.training.loop.CHECKPOINT_EVERY_S", 0)
        with pytest.raises(KeyboardInterrupt):
            run("broken", stop_at=7)
        assert torch.equal(run("broken", stop_at=3), run("unbroken"))
