"""EndoClean's three colonoscopy networks, run as one."""

from timm.layers.cbam import CbamModule
from timm.models import ResNet
from torch import Tensor, nn
from torch.nn import functional

from ml.anatomy import Region
from ml.findings import ADEQUATE_SCORE
from ml.networks.normalise import Normalise
from ml.networks.paper.encoders import PaperNetwork, resnet18, resnet50, undecided

INPUT_SIZE = 224
MAP_SIDE = INPUT_SIZE // 4


class FrameClassifier(PaperNetwork):
    """Each logit is the mean of its class's activation map."""

    def __init__(self, encoder: ResNet, classes: int, attention: bool = False) -> None:
        super().__init__()
        self.normalise, self.encoder = Normalise(), encoder
        self.attention = CbamModule(encoder.num_features) if attention else nn.Identity()
        self.head = undecided(nn.Conv2d(encoder.num_features, classes, 1))

    def encoders(self) -> list[nn.Module]:
        return [self.encoder]

    def activation_maps(self, pictures: Tensor) -> Tensor:
        return self.head(self.attention(self.encoder.forward_features(self.normalise(pictures))))

    def forward(self, pictures: Tensor) -> Tensor:
        logits = self.activation_maps(pictures).mean(dim=(2, 3))
        return logits[:, 0] if self.head.out_channels == 1 else logits


class EndoClean(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.selection = FrameClassifier(resnet18(pretrained), 1)
        self.anatomy = FrameClassifier(resnet50(pretrained), len(Region))
        self.scoring = FrameClassifier(resnet50(pretrained), 4, attention=True)

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        maps = self.scoring.activation_maps(pictures)
        return {
            "usable": self.selection(pictures),
            "region": self.anatomy(pictures),
            "bbps": maps.mean(dim=(2, 3)),
            "content": _evidence_of_poor_preparation(maps),
        }


def _evidence_of_poor_preparation(maps: Tensor) -> Tensor:
    """The log odds of BBPS 0-1 at each place. This is a 7 x 7 CAM, not a segmentation."""
    poor, adequate = maps.split(ADEQUATE_SCORE, dim=1)
    odds = poor.logsumexp(dim=1, keepdim=True) - adequate.logsumexp(dim=1, keepdim=True)
    return functional.interpolate(odds, MAP_SIDE, mode="bilinear")[:, 0]
