"""The networks that a manifest may name.

Each is built as `cls(pretrained)`, takes RGB pictures (N, 3, side, side) in 0..1 and returns
logits: `content` (N, h, w); for colonoscopy also `usable` (N), `bbps` (N, 4) and `region` (N, 6);
and optionally `site` (N, 3), `capsule` (N), and the gate: `bowel`, `enhanced` and `therapy` (N).
"""

from collections.abc import Callable

from safetensors.torch import load_file
from torch import nn

from ml.bundles.bundle import Bundle
from ml.errors import BundleError
from ml.findings import Procedure
from ml.networks.fast import FastNetwork, GatedNetwork
from ml.networks.paper.endoclean import EndoClean
from ml.networks.paper.patch_classifiers import NoordaPatches, ResNetPatches, VitPatches
from ml.networks.paper.transunet import TransUNet

KINDS: dict[str, Callable[[bool], nn.Module]] = {
    "fast": FastNetwork,
    "fast-gated": GatedNetwork,
    "endoclean": EndoClean,
    "transunet": TransUNet,
    "noorda": NoordaPatches,
    "resnet50": ResNetPatches,
    "vit": VitPatches,
}


def load_network(bundle: Bundle, procedure: Procedure) -> nn.Module:
    entry = bundle.network(procedure)
    if entry.kind not in KINDS:
        raise BundleError(f"This release knows no network of the kind {entry.kind!r}.")
    network = KINDS[entry.kind](False)
    network.load_state_dict(load_file(bundle.folder / entry.weights))
    return network
