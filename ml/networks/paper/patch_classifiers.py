"""The capsule paper's baselines. Each sees one patch at a time, and tiles make its content map."""

from itertools import pairwise

from timm.layers import ConvNormAct
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.normalise import Normalise
from ml.networks.paper.encoders import PaperNetwork, resnet50, undecided, vit_b16

PATCH_SIDE = 64
NOORDA_WIDTHS = (32, 32, 64, 64)
NOORDA_SUMMARY = 128


class PatchClassifier(PaperNetwork):
    def __init__(self, encoder: nn.Module, width: int) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.encoder, self.head = encoder, undecided(nn.Linear(width, 1))

    def encoders(self) -> list[nn.Module]:
        return [self.encoder]

    def classify(self, patches: Tensor) -> Tensor:
        """The logit that each patch is dirty."""
        return self.head(self.encoder(self.scale(patches)))[:, 0]

    def scale(self, patches: Tensor) -> Tensor:
        return self.normalise(patches)

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        across = pictures.shape[-1] // PATCH_SIDE
        grid = pictures.reshape(-1, 3, across, PATCH_SIDE, across, PATCH_SIDE)
        tiles = grid.permute(0, 2, 4, 1, 3, 5).reshape(-1, 3, PATCH_SIDE, PATCH_SIDE)
        logits = self.classify(tiles).reshape(-1, 1, across, across)
        return {"content": functional.interpolate(logits, scale_factor=PATCH_SIDE)[:, 0]}


class NoordaPatches(PatchClassifier):
    """A light CNN from scratch, after Noorda et al. The layer sizes are ours."""

    def __init__(self, pretrained: bool) -> None:
        blocks = [
            nn.Sequential(
                ConvNormAct(inputs, width, 3, act_layer=nn.LeakyReLU),
                ConvNormAct(width, width, 3, act_layer=nn.LeakyReLU),
                nn.MaxPool2d(2),
            )
            for inputs, width in pairwise((3, *NOORDA_WIDTHS))
        ]
        features = NOORDA_WIDTHS[-1] * (PATCH_SIDE // 2 ** len(blocks)) ** 2
        summary = nn.Flatten(), nn.Linear(features, NOORDA_SUMMARY), nn.LeakyReLU(), nn.Dropout()
        super().__init__(nn.Sequential(*blocks, *summary), NOORDA_SUMMARY)

    def encoders(self) -> list[nn.Module]:
        return []


class ResNetPatches(PatchClassifier):
    def __init__(self, pretrained: bool) -> None:
        encoder = resnet50(pretrained)
        super().__init__(encoder, encoder.num_features)


class VitPatches(PatchClassifier):
    def __init__(self, pretrained: bool) -> None:
        encoder = vit_b16(pretrained, PATCH_SIDE)
        super().__init__(encoder, encoder.num_features)

    def scale(self, patches: Tensor) -> Tensor:
        return 2 * patches - 1  # as these weights were trained
