"""The ImageNet encoders that the papers start from."""

from typing import Any, TypeVar, cast

import timm
from timm.models import ResNet, VisionTransformer
from torch import nn

RESNET18 = "resnet18.a1_in1k"
RESNET50 = "resnet50.a1_in1k"
VIT_B16 = "vit_base_patch16_224.augreg2_in21k_ft_in1k"

Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)


class PaperNetwork(nn.Module):
    def encoders(self) -> list[nn.Module]:
        """The parts that are pretrained, and so may be frozen."""
        return []


def resnet18(pretrained: bool) -> ResNet:
    return cast(ResNet, _headless(RESNET18, pretrained))


def resnet50(pretrained: bool) -> ResNet:
    return cast(ResNet, _headless(RESNET50, pretrained))


def vit_b16(pretrained: bool, side: int) -> VisionTransformer:
    """timm resamples the position embedding to the side."""
    return cast(VisionTransformer, _headless(VIT_B16, pretrained, img_size=side))


def undecided(head: Layer) -> Layer:
    """A head that starts at zero treats alike all classes that its labels never tell apart."""
    for values in head.parameters():
        nn.init.zeros_(values)
    return head


def _headless(name: str, pretrained: bool, **options: Any) -> nn.Module:
    return timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
