from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from ml.errors import BundleError, LabelError
from ml.findings import Procedure
from ml.pipeline.stills import score_stills
from ml.runtime.model import load_model
from ml.runtime.torch_runner import TorchRunner
from ml.training.export import write_manifest
from ml.training.paper.recipe import train

pytestmark = pytest.mark.usefixtures("tiny_encoders")


def bundle_of(job):
    trained = train(job)
    facts = {"name": "tiny", "version": "1", "architecture": "paper"}
    return write_manifest(job.out, trained.networks, **facts), "".join(trained.notes.values())


def assert_graph_matches_weights(bundle, procedure):
    model = load_model(bundle, "cpu")
    side = model.input_size(procedure)
    pictures = np.random.default_rng(0).integers(0, 255, (3, side, side, 3), np.uint8)
    exported = model.run(procedure, pictures)
    for name, values in TorchRunner(bundle, procedure, "cpu")(pictures).items():
        np.testing.assert_allclose(exported[name], values, atol=1e-4)


def test_a_bundle_scores_frames_and_new_labels_change_only_their_network(
    job, frames, tmp_path, monkeypatch
):
    bundle, notes = bundle_of(job)

    assert [entry.kind for entry in bundle.manifest.networks.values()] == ["endoclean", "transunet"]
    assert "not a segmentation" in notes
    for procedure in Procedure:
        assert_graph_matches_weights(bundle, procedure)
        (still,) = score_stills([frames[0].path], load_model(bundle, "cpu"), procedure)
        assert still.mask().shape == (128, 128)

    selection_only = [frame for frame in frames if frame.usable is not None]
    exported = []  # a second export would only take time
    monkeypatch.setattr(
        "ml.training.paper.recipe.export_network",
        lambda network, *rest: exported.append(network) or bundle.network(Procedure.COLONOSCOPY),
    )
    later = train(replace(job, frames=selection_only, base=bundle, work=tmp_path / "later"))

    before, after = load_file(job.out / "colonoscopy.safetensors"), exported[0].state_dict()
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"selection"}
    assert "The BBPS network stays as it was" in "".join(later.notes.values())

    fast = replace(bundle, manifest=bundle.manifest.model_copy(update={"architecture": "fast"}))
    with pytest.raises(BundleError, match="cannot start from it"):
        train(replace(job, base=fast))
    with pytest.raises(LabelError, match="train no `paper` network"):
        train(replace(job, frames=frames[1:2], base=bundle, work=tmp_path / "few"))


def test_a_baseline_is_exported_as_a_capsule_network(job, frames):
    capsule = [frame for frame in frames if frame.procedure is Procedure.CAPSULE]
    bundle, _ = bundle_of(replace(job, frames=capsule, capsule_network="noorda"))

    assert bundle.network(Procedure.CAPSULE).kind == "noorda"
    assert_graph_matches_weights(bundle, Procedure.CAPSULE)


@pytest.mark.parametrize(
    ("strip", "message"),
    [
        (lambda f: replace(f, usable=None), "frame selection .* train split has no unusable"),
        (lambda f: replace(f, regions=None), "anatomy .* no cecum frames"),
        (
            lambda f: replace(f, bbps=frozenset({3})) if f.bbps and f.split != "train" else f,
            "BBPS .* validation split has no frames of BBPS 0-1",
        ),
        (lambda f: replace(f, patches=f.patches[1:]), "TransUNet .* no dirty patches"),
    ],
)
def test_missing_labels_are_named_before_anything_trains(strip, message, job):
    with pytest.raises(LabelError, match=message):
        train(replace(job, frames=[strip(frame) for frame in job.frames]))
    assert not list(job.work.glob("*.safetensors"))
