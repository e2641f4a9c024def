"""Turn patch labels into whole masks, with a small head on a strong frozen encoder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from ml.anatomy import Region
from ml.datasets.frame import LabelledFrame
from ml.training.examples import MAP_SIDE, UNKNOWN, Example, ExampleStore, inside_map, make_example
from ml.training.fast.agreement import COVER, agreeing_mask
from ml.training.fast.encoder import WIDTH, Encoder
from ml.training.loop import Batch, Schedule, fit, warm_then_cool
from ml.training.losses import patch_loss, weighted_mean
from ml.video.pictures.field import resize

TOKEN_FEATURES = 32
SUMMARY_FEATURES = 64
LIKENESS_SPREAD = 4.0  # against 1 for each other summary feature
MOST_PATCHES = 63
USUAL_COVER = {"clean": 0.0, "partial": 0.28, "dirty": 0.85}
PASSES = 18
BATCH = 16


class MaskHead(nn.Module):
    """The encoder says what is where, coarsely. Each pixel's colour then draws the edges."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.2)
        self.tokens = nn.Sequential(nn.Linear(WIDTH, 96), nn.GELU(), nn.Linear(96, 24))
        self.colour = nn.Linear(7, 24)
        self.decide = nn.Sequential(nn.ReLU(), nn.Linear(24, 16), nn.ReLU(), nn.Linear(16, 1))

    def forward(self, batch: Batch) -> Tensor:
        tokens = batch["tokens"].float()
        coarse = self.tokens(tokens * self.dropout(torch.ones_like(tokens[:, :1, :1])))
        fine = functional.interpolate(coarse.permute(0, 3, 1, 2), MAP_SIDE, mode="bilinear")
        return self.decide(fine.permute(0, 2, 3, 1) + self.colour(batch["colour"]))[..., 0]


def colour_features(example: Example) -> NDArray[np.float32]:
    red, green, blue = np.log(resize(example.pixels, MAP_SIDE, MAP_SIDE) + 8.0).transpose(2, 0, 1)
    colour = np.stack([4 * (red - green) - 2, 4 * (green - blue) - 1, red - 5], axis=-1)
    inside = inside_map(example)
    typical = np.median(colour[inside >= inside.max()], axis=0)
    procedure = np.full((MAP_SIDE, MAP_SIDE, 1), example.capsule)
    return np.concatenate([colour, 2 * (colour - typical), procedure], axis=-1).astype(np.float32)


def has_content_labels(frame: LabelledFrame) -> bool:
    return bool(frame.patches or frame.mask) or frame.hidden_share is not None


def lesson(frame: LabelledFrame, encoder: Encoder) -> dict[str, NDArray]:
    example, places = make_example(frame)
    numbers = np.zeros((MAP_SIDE, MAP_SIDE), np.uint8)
    covers = np.full(MOST_PATCHES + 1, UNKNOWN, np.float32)
    for number, patch, place in zip(range(1, len(covers)), frame.patches, places, strict=False):
        numbers[place], covers[number] = number, USUAL_COVER[patch.label]
    return {
        "key": np.array(encoder.remember(example.pixels)),
        "colour": colour_features(example).astype(np.float16),
        "inside": inside_map(example) > 0.5,
        "dirty": example.content > 0.5 if frame.mask else example.dirty > 0,
        "labelled": (example.labelled > 0) | bool(frame.mask),
        "numbers": numbers,
        "covers": covers,
        "share": np.array(UNKNOWN if frame.hidden_share is None else frame.hidden_share, "f4"),
    }


def as_input(taught: dict[str, NDArray], encoder: Encoder) -> dict[str, NDArray]:
    arrays = {name: v.astype(np.float32) for name, v in taught.items() if name != "key"}
    return arrays | {"tokens": encoder.recall(taught["key"].item())}


def _loss(logits: Tensor, batch: Batch) -> Tensor:
    """Patch Loss alone paints whole patches, so the hidden share of each is fitted too."""
    inside, covers = batch["inside"], batch["covers"]
    hidden = logits.sigmoid() * inside
    numbers = batch["numbers"].long().flatten(1)
    hidden_in, area_of = (
        torch.zeros_like(covers).scatter_add(1, numbers, values.flatten(1))
        for values in (hidden, inside)
    )
    share = hidden.sum(dim=(1, 2)) / inside.sum(dim=(1, 2)).clamp(min=1)
    return (
        0.3 * patch_loss(logits, batch["dirty"], batch["labelled"] * inside)
        + _share_loss(hidden_in / area_of.clamp(min=1), covers.where(area_of > 20, UNKNOWN))
        + _share_loss(share, batch["share"])
    )


def _share_loss(found: Tensor, labelled: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy(
        found.clamp(1e-4, 1 - 1e-4), labelled.clamp(min=0), reduction="none"
    )
    return weighted_mean(losses, (labelled >= 0).float())


def train_head(
    frames: Sequence[LabelledFrame], lessons: Sequence[dict], encoder: Encoder, checkpoint: Path
) -> MaskHead:
    weights = np.array([3.0 if f.patches else float(has_content_labels(f)) for f in frames])
    torch.manual_seed(0)
    head = MaskHead().to(encoder.device)
    fit(
        head,
        torch.optim.AdamW(head.parameters(), 3e-3, weight_decay=0.1),
        lambda random: as_input(
            lessons[random.choice(len(lessons), p=weights / weights.sum())], encoder
        ),
        lambda batch: _loss(head(batch), batch),
        Schedule(
            max(20, PASSES * sum(map(has_content_labels, frames)) // BATCH), BATCH, warm_then_cool
        ),
        checkpoint,
    )
    return head


@torch.no_grad()
def predict(head: MaskHead, arrays: dict[str, NDArray]) -> NDArray[np.float32]:
    device = next(head.parameters()).device
    batch = {name: torch.from_numpy(arrays[name][None]).to(device) for name in ("tokens", "colour")}
    return head(batch)[0].cpu().numpy()


def teach(store: ExampleStore, indices: Sequence[int], encoder: Encoder, work: Path) -> None:
    """Give these examples a whole mask, and the encoder's features for the student to copy."""
    frames = [store.frames[index] for index in indices]
    lessons = [lesson(frame, encoder) for frame in tqdm(frames, "encoder", mininterval=2)]
    head = train_head(frames, lessons, encoder, work / "teacher.safetensors")
    some_tokens, means = [], []
    for number, taught in enumerate(lessons):
        seen = _seen_tokens(encoder.recall(taught["key"].item()), taught["inside"])
        means.append(seen.mean(axis=0))
        some_tokens.append(seen[number % 29 :: 29])
    narrow_tokens = _Narrowing(np.concatenate(some_tokens), TOKEN_FEATURES)
    pooled = np.array(means)
    summaries = _Narrowing(pooled, SUMMARY_FEATURES)(pooled)
    summaries[:, -1] = LIKENESS_SPREAD * cecum_likeness(frames, pooled)
    for index, taught, summary in zip(indices, lessons, summaries, strict=True):
        arrays, example = as_input(taught, encoder), store[index]
        if not example.content_weight and example.bowel:
            frame = store.frames[index]
            limits = np.array([(0, 1), *(COVER[patch.label] for patch in frame.patches)], float)
            inside, numbers = taught["inside"], taught["numbers"]
            content = agreeing_mask(
                predict(head, arrays), inside, numbers, limits, frame.hidden_share
            )
            example = replace(example, content=content, content_weight=1.0)
        tokens = narrow_tokens(arrays["tokens"])
        store[index] = replace(example, tokens=tokens, summary=summary)


def cecum_likeness(frames: Sequence[LabelledFrame], pooled: NDArray) -> NDArray:
    """How like the cecum the encoder finds each frame, in standard deviations. Few frames show
    the cecum, but every frame can teach this."""
    cecum = np.array([frame.regions == {Region.CECUM} for frame in frames])
    other = np.array([Region.CECUM not in (frame.regions or set(Region)) for frame in frames])
    if not (cecum.any() and other.any()):
        return np.zeros(len(frames))
    features = scale(pooled.astype(np.float64))
    probe = LogisticRegression(C=0.01, class_weight="balanced")
    probe.fit(features[cecum | other], cecum[cecum | other])
    return np.asarray(scale(probe.decision_function(features)))


def _seen_tokens(tokens: NDArray, inside: NDArray) -> NDArray[np.float32]:
    share = resize(inside.astype(np.float32), len(tokens), len(tokens))
    return tokens[share >= 0.9 * share.max()].astype(np.float32)


class _Narrowing:
    """The main directions of the features, scaled to unit spread, padded if the data are few."""

    def __init__(self, samples: NDArray[np.float32], width: int) -> None:
        pca = PCA(min(width, len(samples)), random_state=0).fit(samples)
        self._mean, self._axes = pca.mean_, np.zeros((WIDTH, width), np.float32)
        self._axes[:, : pca.n_components_] = pca.components_.T / np.sqrt(
            pca.explained_variance_ + 0.1 * pca.explained_variance_.mean()
        )

    def __call__(self, features: NDArray) -> NDArray[np.float32]:
        return ((features - self._mean) @ self._axes).astype(np.float32)
