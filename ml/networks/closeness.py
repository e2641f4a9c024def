"""How close a picture lies to real bowel, in a network's feature space."""

import torch
from torch import Tensor, nn

SHRINKAGE = 0.03  # of the correlations, towards none
STEEPNESS = 8.0  # log odds for each unit of log distance
UNFITTED_LIMIT = 100.0


class Closeness(nn.Module):
    """The Mahalanobis distance from bowel. A classifier knows only the other things that it was
    shown, but whatever is unlike bowel lies far away."""

    centre: Tensor
    whitening: Tensor
    limit: Tensor  # the log distance at which the odds are even

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("whitening", torch.eye(width))
        self.register_buffer("limit", torch.tensor(UNFITTED_LIMIT))

    def fit(self, features: Tensor) -> None:
        samples = features.double()
        spread = samples.std(dim=0)
        spread += 0.05 * spread.mean()  # a feature may be constant
        values, axes = torch.linalg.eigh(torch.cov((samples / spread).T))
        self.centre.copy_(samples.mean(dim=0))
        self.whitening.copy_(axes / (values + SHRINKAGE).sqrt() / spread[:, None])

    def log_distance(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):  # half precision overflows
            whitened = (features.float() - self.centre) @ self.whitening
            return (whitened.square().mean(dim=1) + 1e-6).log()

    def forward(self, log_distance: Tensor) -> Tensor:
        return STEEPNESS * (self.limit - log_distance)
