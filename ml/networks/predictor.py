"""The form in which every network is exported and run: bytes in, probabilities out."""

from torch import Tensor, nn

EXCLUSIVE_CLASSES = ("bbps", "site", "region")


class Predictor(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        logits = self.network(pictures.permute(0, 3, 1, 2).float() * (1 / 255))
        return {
            name: values.softmax(dim=1) if name in EXCLUSIVE_CLASSES else values.sigmoid()
            for name, values in logits.items()
        }
