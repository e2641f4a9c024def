"""The `fast` network in training, and its loss."""

from collections.abc import Collection
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.fast import DECODER_WIDTHS, SUMMARY_WIDTH, FastNetwork
from ml.networks.predictor import EXCLUSIVE_CLASSES
from ml.training.fast.teacher import SUMMARY_FEATURES, TOKEN_FEATURES
from ml.training.loop import Batch
from ml.training.losses import any_of_loss, patch_loss, soft_label_loss, weighted_mean
from ml.training.precision import mixed_precision

WEIGHTS = {"content": 3.0, "bbps": 0.4, "usable": 0.6, "site": 0.6, "region": 1.0, "capsule": 0.2}
GATE_WEIGHTS = {"bowel": 1.0, "enhanced": 0.6, "therapy": 0.6}
PATCH_LOSS_SHARE = 0.15
FEATURE_WEIGHT = 1.0
MEMORY_WEIGHT = 2.0
FIRST_LAYERS = ("conv_stem", "bn1", "blocks.0")
LEAST_OBSCURED = 0.4  # of a frame that is labelled only as "reduced mucosal view"


class Student(nn.Module):
    def __init__(
        self, network: FastNetwork, remembered: Collection[str] | None, quick: bool = False
    ) -> None:
        """When going on from a bundle, `remembered` names the outputs that have no labels to
        learn from. They are held to what the bundle said, or they would drift.

        `quick` is for a backbone that already knows bowel. It keeps the layers whose gradients
        cost most, and trains the rest in half precision.
        """
        super().__init__()
        self.network, self._remembered = network, remembered
        self.former = deepcopy(network).requires_grad_(False) if remembered is not None else None
        self._quick = quick
        for name, parameter in network.backbone.named_parameters():
            is_depthwise = parameter.ndim == 4 and parameter.shape[1] == 1
            if quick and (is_depthwise or name.startswith(FIRST_LAYERS)):
                parameter.requires_grad_(False)
        self.tokens = nn.Conv2d(DECODER_WIDTHS[0], TOKEN_FEATURES, 1)
        self.summary = nn.Linear(SUMMARY_WIDTH, SUMMARY_FEATURES)

    def loss(self, batch: Batch) -> Tensor:
        if self.former:
            # A site's own mix of frames must not shift the statistics that every output rests on.
            self.eval()
        pictures = batch["pictures"].permute(0, 3, 1, 2).float() / 255
        with mixed_precision(pictures.device, allowed=self._quick):
            explained = self.network.explain(pictures)
        logits, features = ({name: v.float() for name, v in part.items()} for part in explained)
        losses = _label_losses(logits, batch)
        drift: Tensor | float = 0.0
        if self.former and self._remembered is not None:
            with torch.no_grad():
                before, features_before = self.former.explain(pictures)
            if "distance" in features:  # what counts as close to bowel is not fitted again
                drift = functional.mse_loss(features["distance"], features_before["distance"])
            for name in self._remembered:
                losses[name] = MEMORY_WEIGHT * _drift(name, logits[name], before[name])
        total = sum((WEIGHTS | GATE_WEIGHTS)[name] * loss for name, loss in losses.items())
        return total + MEMORY_WEIGHT * drift + FEATURE_WEIGHT * self._feature_loss(features, batch)

    def _feature_loss(self, features: dict[str, Tensor], batch: Batch) -> Tensor:
        tokens = self.tokens(features["tokens"]).permute(0, 2, 3, 1)
        seen = functional.avg_pool2d(batch["seen"], 4) > 0.9
        return weighted_mean(
            (tokens - batch["tokens"]).square().mean(dim=3), seen * batch["taught"][:, None, None]
        ) + weighted_mean(
            (self.summary(features["summary"]) - batch["summary"]).square().mean(dim=1),
            batch["taught"],
        )


def _label_losses(logits: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    content, seen = logits["content"], batch["seen"]
    hidden = (content.sigmoid() * seen).sum(dim=(1, 2)) / seen.sum(dim=(1, 2)).clamp(min=1)
    return {
        "content": PATCH_LOSS_SHARE * patch_loss(content, batch["dirty"], batch["labelled"])
        + patch_loss(content, batch["content"], batch["content_weight"])
        + weighted_mean((LEAST_OBSCURED - hidden).clamp(min=0), batch["obscured"]),
        "bbps": any_of_loss(logits["bbps"], batch["bbps"]),
        "site": soft_label_loss(logits["site"], batch["site"]),
        "region": soft_label_loss(logits["region"], batch["region"]),
    } | {
        name: _yes_no_loss(logits[name], batch[name])
        for name in ("usable", "capsule", *GATE_WEIGHTS)
        if name in logits
    }


def _yes_no_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return patch_loss(logits, labels.clamp(min=0), (labels >= 0).float())


def _drift(name: str, logits: Tensor, before: Tensor) -> Tensor:
    if name in EXCLUSIVE_CLASSES:
        return functional.cross_entropy(logits, before.softmax(dim=1))
    return functional.binary_cross_entropy_with_logits(logits, before.sigmoid())
