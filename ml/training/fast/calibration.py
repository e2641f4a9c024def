"""Make the network's probabilities mean what they say, on frames that training never saw.

The corrections are folded into the heads' own weights, so the bundle needs no extra step.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate

from ml.findings import ADEQUATE_SCORE
from ml.networks.fast import INPUT_SIZE, FastNetwork, GatedNetwork
from ml.training.examples import ExampleStore
from ml.training.loop import Draw
from ml.video.pictures.field import Image, resize

EXPERT_WEIGHT = 4.0  # against one model-labelled frame
PRIOR_STRENGTH = 4.0  # keeps a small validation set from moving anything far
DIRTY_BALANCE = 0.62  # 0 keeps the validation split's own mix, and 1 weighs both halves alike
MOST_FRAMES = 3000
CLOSENESS_EXAMPLES = 2000
# The limit lies this far beyond nearly all validation frames: other hospitals lie further out.
USUAL_SHARE, CLOSENESS_MARGIN = 0.99, 0.25
# Real narrow-band light looks less certain than the simulated kind that teaches it.
ENHANCED_MARGIN = 2.3  # log odds beyond nearly all validation frames in white light


def calibrate(
    network: FastNetwork, store: ExampleStore, indices: Sequence[int], outputs: Collection[str]
) -> None:
    indices = indices[:: len(indices) // MOST_FRAMES + 1]
    if not indices:
        return
    network.cpu().eval()
    seen = default_collate([_observe(network, store, index) for index in indices])
    if "bbps" in outputs:
        _calibrate_scores(network, seen)
    for name in {"usable", "site", "region"} & set(outputs):
        scale = _temperature(seen[f"{name} logits"], seen[name])
        for parameter in network.heads[name].parameters():
            parameter.data *= scale


@torch.no_grad()
def fit_gate(
    network: GatedNetwork, draw: Draw, store: ExampleStore, indices: Sequence[int]
) -> None:
    """Bowel is described by training examples, and the limits are set on the frames named."""
    network.cpu().eval()
    random = np.random.default_rng(0)
    drawn = (draw(random) for _ in range(CLOSENESS_EXAMPLES))
    pictures = (np.asarray(each["pictures"]) for each in drawn if each["bowel"] == 1)
    network.closeness.fit(torch.cat([_explain(network, each)[1]["pooled"] for each in pictures]))
    bowel = [index for index in indices if store.frames[index].bowel][:MOST_FRAMES]
    distances, white_light = [], []
    for index in bowel:
        logits, features = _explain(network, store[index].pixels)
        distances.append(features["distance"])
        if store.frames[index].enhanced is False:
            white_light.append(logits["enhanced"])
    network.closeness.limit.copy_(torch.cat(distances).quantile(USUAL_SHARE) + CLOSENESS_MARGIN)
    if white_light:
        network.gate.bias[1] -= torch.cat(white_light).quantile(USUAL_SHARE) + ENHANCED_MARGIN


def _explain(network: FastNetwork, pixels: Image) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    scaled = torch.from_numpy(resize(pixels, INPUT_SIZE, INPUT_SIZE))
    return network.explain(scaled.permute(2, 0, 1)[None] / 255)


@torch.no_grad()
def _observe(network: FastNetwork, store: ExampleStore, index: int) -> dict[str, Tensor]:
    example = store[index]
    logits, features = _explain(network, example.pixels)
    usable = [example.usable == 0, example.usable == 1] if example.capsule != 1 else [0, 0]
    return {
        "burden": features["burden"][0],
        "bbps": torch.from_numpy(example.bbps),
        "weight": torch.tensor(EXPERT_WEIGHT if store.frames[index].bbps_kind == "expert" else 1.0),
        "usable": torch.tensor(usable).float(),
        "usable logits": torch.cat([torch.zeros(1), logits["usable"]]),
        "site": torch.from_numpy(example.site),
        "site logits": logits["site"][0],
        "region": torch.from_numpy(example.region),
        "region logits": logits["region"][0],
    }


def _calibrate_scores(network: FastNetwork, seen: dict[str, Tensor]) -> None:
    """Collections are mostly clean frames. That must not teach that doubt means clean, so the
    dirty and the clean half are brought most of the way towards equal weight."""
    allowed, head = seen["bbps"], network.score
    dirty = allowed[:, :ADEQUATE_SCORE].any(dim=1)
    weights = seen["weight"] * allowed.any(dim=1)
    odds = (weights[~dirty].sum() + 1) / (weights[dirty].sum() + 1)
    weights = torch.where(dirty, weights * odds**DIRTY_BALANCE, weights)
    slope, midpoint = head.slope.detach().clone(), head.midpoint.detach().clone()

    def loss() -> Tensor:
        likelihood = head(seen["burden"]).masked_fill(allowed == 0, -1e4).logsumexp(dim=1)
        moved = (head.slope - slope).square().sum() + 4 * (head.midpoint - midpoint).square().sum()
        return PRIOR_STRENGTH * moved - (weights * likelihood).sum()

    _minimise(loss, [head.slope, head.midpoint])


def _temperature(logits: Tensor, target: Tensor) -> float:
    log_scale = torch.zeros((), requires_grad=True)

    def loss() -> Tensor:
        fit = -(target * (logits * log_scale.exp()).log_softmax(dim=1)).sum()
        return fit + 4 * PRIOR_STRENGTH * log_scale.square()

    _minimise(loss, [log_scale])
    return float(np.exp(log_scale.item()))


def _minimise(loss: Callable[[], Tensor], parameters: list[Tensor]) -> None:
    optimiser = torch.optim.LBFGS(parameters, max_iter=100, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        value.backward()
        return value

    optimiser.step(step)
