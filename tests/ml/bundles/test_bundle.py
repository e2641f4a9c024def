import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from ml.bundles.bundle import SHIPPED, load_bundle
from ml.errors import BundleError, InputError
from ml.findings import Procedure
from ml.runtime.model import choose_device
from ml.runtime.torch_runner import TorchRunner
from ml.synthetic.bowel import draw_colon


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "bundle")


def test_the_shipped_bundle_is_small_and_its_card_describes_it():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 25e6
    assert load_bundle().identity.digest[:12] in (SHIPPED / "MODEL_CARD.md").read_text()


@pytest.mark.parametrize("name", ["fast.onnx", "fast.int8.onnx", "fast.safetensors"])
def test_an_altered_or_missing_file_is_refused(copy, name):
    with (copy / name).open("ab") as file:
        file.write(b"\0")
    with pytest.raises(BundleError, match=f"{name} does not match"):
        load_bundle(copy)
    (copy / name).unlink()
    with pytest.raises(BundleError, match=f"Cannot read .*{name}"):
        load_bundle(copy)


def test_a_manifest_cannot_name_a_file_outside_its_folder(copy):
    manifest = copy / "manifest.json"
    manifest.write_text(manifest.read_text().replace("fast.onnx", "../fast.onnx"))
    with pytest.raises(BundleError, match="not valid"):
        load_bundle(copy)


@pytest.fixture
def pictures(model):
    random = np.random.default_rng(0)
    side = model.input_size(Procedure.COLONOSCOPY)
    return np.stack([draw_colon(random, side, n % 4).pixels for n in range(5)])


def test_half_precision_hardly_changes_the_answer(model, pictures):
    runner = TorchRunner(model.bundle, Procedure.COLONOSCOPY, choose_device("auto"), True)
    found, expected = runner(pictures[:2]), model.run(Procedure.COLONOSCOPY, pictures[:2])
    for name in expected:
        assert np.abs(found[name] - expected[name]).mean() < 0.005


def test_running_out_of_memory_shrinks_the_batch_and_goes_on(model, pictures):
    runner = TorchRunner(model.bundle, Procedure.COLONOSCOPY, "cpu")
    expected, sizes = runner(pictures), []

    def fit_two(_, inputs):
        sizes.append(len(inputs[0]))
        if sizes[-1] > 2:
            raise torch.OutOfMemoryError

    runner._predictor.register_forward_pre_hook(fit_two)
    np.testing.assert_allclose(runner(pictures)["bbps"], expected["bbps"], atol=1e-4)
    assert sizes == [5, 2, 2, 1]


def test_the_exported_graph_agrees_with_torch(model, pictures):
    expected = TorchRunner(model.bundle, Procedure.COLONOSCOPY, "cpu")(pictures)
    found = model.run(Procedure.COLONOSCOPY, pictures)
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=2e-3)


def test_asking_for_cuda_without_a_gpu_says_so():
    if choose_device("auto") == "cuda":
        pytest.skip("this machine has a GPU")
    with pytest.raises(InputError, match="needs an NVIDIA GPU"):
        choose_device("cuda")


def test_running_on_the_cpu_loads_no_torch_and_starts_no_telemetry(tmp_path):
    """With telemetry on, ONNX Runtime stores a device identifier under the home folder."""
    script = (
        "import os, sys, numpy\n"
        "from ml.bundles.bundle import load_bundle\n"
        "from ml.runtime.model import load_model\n"
        "load_model(load_bundle(), 'cpu').run('capsule', numpy.zeros((1, 192, 192, 3), 'uint8'))\n"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["False", "1"]
    assert not list(tmp_path.iterdir())
