"""TransUNet: ResNet-50's first three stages feed ViT-B/16, and a U-Net decoder follows."""

from typing import cast

import torch
from timm.layers import ConvNormAct
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.normalise import Normalise
from ml.networks.paper.encoders import PaperNetwork, resnet50, vit_b16

INPUT_SIZE = 256
STAGES = [0, 1, 2, 3]  # the stem and three stages: a half of the input's size down to a 16th
DECODER_WIDTHS = (512, 256, 128, 64, 16)  # from a 16th of the input's size up to all of it


class _Enlarge(nn.Module):
    def __init__(self, coarse: int, skipped: int, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            ConvNormAct(coarse + skipped, width, 3), ConvNormAct(width, width, 3)
        )

    def forward(self, coarse: Tensor, skipped: list[Tensor]) -> Tensor:
        enlarged = functional.interpolate(coarse, scale_factor=2, mode="bilinear")
        return self.mix(torch.cat([enlarged, *skipped], dim=1))


class TransUNet(PaperNetwork):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.resnet = resnet50(pretrained)
        self.resnet.prune_intermediate_layers(STAGES)
        *fine, deepest = (cast(int, self.resnet.feature_info[n]["num_chs"]) for n in STAGES)
        vit = vit_b16(pretrained, INPUT_SIZE)
        assert vit.pos_embed is not None
        self.embed = nn.Conv2d(deepest, vit.embed_dim, 1)
        self.positions = nn.Parameter(vit.pos_embed.detach()[:, 1:].clone())  # no class token
        self.transformer = nn.Sequential(*vit.blocks, vit.norm)
        self.narrow = ConvNormAct(vit.embed_dim, DECODER_WIDTHS[0], 3)
        skips = [*reversed(fine), 0]
        self.decoder = nn.ModuleList(map(_Enlarge, DECODER_WIDTHS, skips, DECODER_WIDTHS[1:]))
        self.head = nn.Conv2d(DECODER_WIDTHS[-1], 1, 3, padding=1)

    def encoders(self) -> list[nn.Module]:
        return [self.resnet, self.transformer]

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        stages = self.resnet.forward_intermediates(
            self.normalise(pictures), indices=STAGES, intermediates_only=True
        )
        *fine, deepest = cast(list[Tensor], stages)
        tokens = self.embed(deepest).flatten(2).transpose(1, 2) + self.positions
        features = self.transformer(tokens).transpose(1, 2).unflatten(2, deepest.shape[2:])
        features = self.narrow(features)
        for enlarge in self.decoder:
            features = enlarge(features, [fine.pop()] if fine else [])
        return {"content": self.head(features)[:, 0]}
