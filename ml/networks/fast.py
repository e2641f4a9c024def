"""The `fast` architecture: one small backbone, and one head per output."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.anatomy import Region, Site
from ml.networks.closeness import Closeness
from ml.networks.normalise import Normalise

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
INPUT_SIZE = 192
DECODER_WIDTHS = (64, 32, 16)  # at a 16th, an 8th and a quarter of the input's size
SUMMARY_WIDTH = 256
LEAST_SATURATION = 0.06  # half that of the palest real frame
FRAME_OUTPUTS = {"usable": 1, "capsule": 1, "site": len(Site), "region": len(Region)}


def _convolution(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _average(maps: Tensor) -> Tensor:
    """Unlike a mean, pooling spares ONNX Runtime a change of memory layout."""
    return functional.avg_pool2d(maps, maps.shape[2:]).flatten(1)


class _Refine(nn.Module):
    """Doubles the resolution, and mixes in the backbone's features of that size."""

    def __init__(self, coarse: int, fine: int, width: int) -> None:
        super().__init__()
        self.coarse, self.fine = nn.Conv2d(coarse, width, 1), nn.Conv2d(fine, width, 1)
        self.mix = nn.Sequential(_convolution(width, width, 3, width), _convolution(width, width))

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        enlarged = functional.interpolate(self.coarse(coarse), scale_factor=2, mode="bilinear")
        return self.mix(enlarged + self.fine(fine))


class ScoreHead(nn.Module):
    """BBPS from the content mask, so that it cannot learn the hospital in place of the stool.

    It asks three questions in turn: below 3? then below 2? then 0? Each is answered from the
    share of the picture that is hidden, with every pixel weighed by how bad its content looks.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.severity = nn.Conv2d(width, 3, 1)
        nn.init.zeros_(self.severity.weight)
        self.slope = nn.Parameter(torch.tensor([2.0, 3.0, 3.0]))
        self.midpoint = nn.Parameter(torch.tensor([0.02, 0.14, 0.45]).log())

    def burden(self, features: Tensor, content: Tensor, inside: Tensor) -> Tensor:
        weighed = 2 * self.severity(features).sigmoid() * content.sigmoid() * inside
        return (weighed.mean(dim=(2, 3)) / (inside.mean(dim=(2, 3)) + 1e-3) + 0.003).log()

    def forward(self, burden: Tensor) -> Tensor:
        odds = self.slope * (burden - self.midpoint)
        # softplus, because the exported log-sigmoid overflows
        yes, no = (-functional.softplus(-odds)).cumsum(dim=1), -functional.softplus(odds)
        return torch.stack([yes[:, 2], yes[:, 1] + no[:, 2], yes[:, 0] + no[:, 1], no[:, 0]], 1)


class FastNetwork(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.backbone = timm.create_model(
            BACKBONE, pretrained=pretrained, features_only=True, out_indices=(1, 2, 3, 4)
        )
        *fine, deepest = self.backbone.feature_info.channels()  # type: ignore[union-attr, operator]
        widths = (2 * DECODER_WIDTHS[0], *DECODER_WIDTHS)
        self.narrow = _convolution(deepest, widths[0])
        self.summarise = nn.Sequential(nn.Linear(deepest, SUMMARY_WIDTH), nn.ReLU())
        self.context = nn.Linear(SUMMARY_WIDTH, widths[0])
        self.decoder = nn.ModuleList(map(_Refine, widths, reversed(fine), widths[1:]))
        self.content = nn.Conv2d(widths[-1], 1, 1)
        nn.init.constant_(self.content.bias, -2.0)  # type: ignore[arg-type]
        self.score = ScoreHead(widths[-1])
        self.dropout = nn.Dropout(0.2)
        self.heads = nn.ModuleDict(
            {name: nn.Linear(SUMMARY_WIDTH, size) for name, size in FRAME_OUTPUTS.items()}
        )

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        return self.explain(pictures)[0]

    def explain(self, pictures: Tensor) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The logits, and the inner features that distillation and calibration work on."""
        *fine, deepest = stages = self.backbone(self.normalise(pictures))
        summary = self.summarise(_average(deepest))
        # The whole view tells what colour its mucosa is, and so what differs from it.
        maps = [self.narrow(deepest) + self.context(summary)[..., None, None]]
        for refine, skipped in zip(self.decoder, reversed(fine), strict=True):
            maps.append(refine(maps[-1], skipped))
        content = self.content(maps[-1])
        inside = (pictures[:, :1, 2::4, 2::4] > 0).to(content.dtype)
        burden = self.score.burden(maps[-1], content, inside)
        logits = {name: head(self.dropout(summary)) for name, head in self.heads.items()}
        logits = {name: row[:, 0] if row.shape[1] == 1 else row for name, row in logits.items()}
        logits |= {"content": content[:, 0], "bbps": self.score(burden)}
        features = {"summary": summary, "tokens": maps[1], "burden": burden}
        self._gate(pictures, stages, logits, features)
        return logits, features

    def _gate(
        self,
        pictures: Tensor,
        stages: list[Tensor],
        logits: dict[str, Tensor],
        features: dict[str, Tensor],
    ) -> None:
        """Add the gate's outputs and features. This network has none."""


def _has_colour(pictures: Tensor) -> Tensor:
    """Log odds. Stool does not show in grey, however like bowel the picture is."""
    some = pictures[..., 8::16, 8::16].flatten(2)
    brightest, dimmest = some.amax(dim=1).mean(dim=1), some.amin(dim=1).mean(dim=1)
    return 200 * ((brightest - dimmest) / (brightest + 1e-3) - LEAST_SATURATION)


class GatedNetwork(FastNetwork):
    """Also says whether a picture is bowel, in what light, and whether it shows therapy."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained)
        *fine, deepest = self.backbone.feature_info.channels()  # type: ignore[union-attr, operator]
        self.gate = nn.Linear(sum(fine) + SUMMARY_WIDTH, 2)
        self.closeness = Closeness(sum(fine))
        self.therapy = nn.Conv2d(deepest, 1, 1)
        nn.init.constant_(self.therapy.bias, -6.0)  # type: ignore[arg-type]

    def _gate(
        self,
        pictures: Tensor,
        stages: list[Tensor],
        logits: dict[str, Tensor],
        features: dict[str, Tensor],
    ) -> None:
        *fine, deepest = stages
        # The early stages keep colour and texture, which the summary learns to overlook.
        pooled = torch.cat([_average(each) for each in fine], dim=1)
        bowel, logits["enhanced"] = self.gate(torch.cat([pooled, features["summary"]], 1)).unbind(1)
        distance = self.closeness.log_distance(pooled)
        logits["bowel"] = bowel.minimum(self.closeness(distance)).minimum(_has_colour(pictures))
        # An instrument is small, so one place in the picture is enough.
        logits["therapy"] = self.therapy(deepest).flatten(1).logsumexp(dim=1)
        features |= {"pooled": pooled, "distance": distance}
