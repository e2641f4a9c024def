import pytest
import torch

from ml.networks.catalogue import KINDS


def millions(module):
    return round(sum(values.numel() for values in module.parameters()) / 1e6)


def test_endoclean_is_a_resnet18_and_two_resnet50s():
    with torch.device("meta"):
        network = KINDS["endoclean"](False)
        outputs = network(torch.zeros(2, 3, 224, 224))

    assert [millions(part.encoder) for part in network.children()] == [11, 24, 24]
    shapes = {name: values.shape[1:] for name, values in outputs.items()}
    assert shapes == {"usable": (), "region": (6,), "bbps": (4,), "content": (56, 56)}


@pytest.mark.parametrize(
    ("kind", "encoders"), [("transunet", [9, 85]), ("resnet50", [24]), ("vit", [86])]
)
def test_capsule_networks_have_full_size_encoders_and_maps(kind, encoders):
    with torch.device("meta"):
        network = KINDS[kind](False)
        content = network(torch.zeros(2, 3, 256, 256))["content"]

    assert [millions(encoder) for encoder in network.encoders()] == encoders
    assert content.shape == (2, 256, 256)


@torch.no_grad()
def test_each_tile_of_a_baseline_map_is_that_patch_classified_alone():
    torch.manual_seed(0)
    network = KINDS["noorda"](False).eval()
    network.head.weight.normal_(0, 1000)
    pictures = torch.rand(2, 3, 256, 256)

    content = network(pictures)["content"]

    alone = network.classify(pictures[1:, :, 64:128, 192:])
    assert torch.allclose(content[1, 64:128, 192:], alone, atol=1e-3)
    assert not torch.allclose(content[1, 192:, 64:128], alone, atol=1e-3)
