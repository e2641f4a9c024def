"""Losses for labels that are weak, partial or missing."""

import torch
from torch import Tensor
from torch.nn import functional


def patch_loss(logits: Tensor, dirty: Tensor, labelled: Tensor) -> Tensor:
    """The capsule paper's Patch Loss: every pixel of a labelled patch takes the patch's label.

    `dirty` and `labelled` are maps like `logits`. The paper sums over a patch; this takes the
    mean, which only scales it.
    """
    losses = functional.binary_cross_entropy_with_logits(logits, dirty, reduction="none")
    return weighted_mean(losses, labelled)


def any_of_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """For a label such as "BBPS 0 or 1". A row that allows nothing is not labelled."""
    labelled = allowed.any(dim=1)
    log_likelihoods = logits.log_softmax(dim=1).masked_fill(allowed == 0, -1e4)
    return weighted_mean(-torch.logsumexp(log_likelihoods, dim=1), labelled.float())


def soft_label_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy. Each row of `target` sums to that example's weight."""
    return -(target * logits.log_softmax(dim=1)).sum() / target.sum().clamp(min=1)


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
