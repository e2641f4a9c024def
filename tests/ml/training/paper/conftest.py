import numpy as np
import pytest
import timm
import torch
from PIL import Image

from ml.anatomy import Region
from ml.datasets.frame import LabelledFrame, Patch
from ml.findings import Procedure
from ml.networks.paper import encoders, transunet
from ml.training.job import TrainingJob

MUCOSA, STOOL = (200, 90, 90), (170, 160, 30)


@pytest.fixture
def tiny_encoders(monkeypatch):
    """timm's own miniatures, with random weights, so that nothing is downloaded."""

    def miniature(name, pretrained, **options):
        if name == encoders.VIT_B16:
            return timm.create_model("test_vit", num_classes=0, depth=1, **options)
        return timm.create_model("test_resnet", num_classes=0, stem_type="", channels=(8,) * 4)

    monkeypatch.setattr(encoders, "_headless", miniature)
    monkeypatch.setattr(transunet, "DECODER_WIDTHS", (8, 8, 4, 4, 4))


@pytest.fixture(scope="session")
def frames(tmp_path_factory):
    """Synthetic: pink pictures, of which every other has a yellow top left quarter."""
    folder, random, made = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0), []
    for n, split in enumerate(["train"] * 4 + ["validation"] * 2):
        dirty, path = bool(n % 2), folder / f"{n}.png"
        pixels = np.full((128, 128, 3), MUCOSA) + random.integers(-9, 9, (128, 128, 1))
        pixels[:64, :64] += dirty * np.subtract(STOOL, MUCOSA)
        Image.fromarray(pixels.astype(np.uint8)).save(path)
        origin = {"path": path, "group": str(n), "source": "synthetic", "split": split}
        patches = (
            Patch((16, 16, 48, 48), "dirty" if dirty else "clean"),
            Patch((80, 80, 112, 112), "clean"),
            Patch((48, 0, 80, 32), "partial"),
        )
        made += [
            LabelledFrame(procedure=Procedure.CAPSULE, patches=patches, **origin),
            LabelledFrame(procedure=Procedure.COLONOSCOPY, usable=not dirty, **origin),
            LabelledFrame(
                procedure=Procedure.COLONOSCOPY,
                bbps=frozenset({0, 1} if dirty else {3}),
                regions=frozenset({Region.CECUM} if dirty else set(Region) - {Region.CECUM}),
                **origin,
            ),
        ]
    return made


@pytest.fixture
def job(frames, tmp_path):
    work = tmp_path / "work"
    return TrainingJob(frames, work / "bundle", work, tmp_path, None, torch.device("cpu"), 2, 2, 0)
