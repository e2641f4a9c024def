import shutil

import numpy as np
import onnx
import pytest

from ml.bundles.bundle import SHIPPED, load_bundle
from ml.findings import Procedure
from ml.networks.catalogue import load_network
from ml.networks.fast import INPUT_SIZE
from ml.runtime.onnx_runner import OnnxRunner
from ml.runtime.torch_runner import TorchRunner
from ml.synthetic.bowel import draw_colon
from ml.training.export import export_network
from ml.training.fast.quantisation import quantise
from ml.video.pictures.images import read_image
from ml.video.pictures.picture import picture_of_still
from tests.needs import shared

COLONOSCOPY = Procedure.COLONOSCOPY


def drawn(count, seed):
    random = np.random.default_rng(seed)
    return np.stack([draw_colon(random, INPUT_SIZE, n % 4).pixels for n in range(count)])


def in_torch(pictures):
    return TorchRunner(load_bundle(), COLONOSCOPY, "cpu")(pictures)


def integer_kernels(graph):
    model = onnx.load(graph)
    names = {node.input[3] for node in model.graph.node if node.op_type == "QLinearConv"}
    return [onnx.numpy_helper.to_array(e) for e in model.graph.initializer if e.name in names]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder, network = tmp_path_factory.mktemp("float"), load_network(load_bundle(), COLONOSCOPY)
    return folder / export_network(network, "fast-gated", INPUT_SIZE, folder, "fast").graph


@pytest.fixture
def graph(exported, tmp_path):
    return shutil.copy(exported, tmp_path / "fast.onnx")


def test_the_exported_graph_agrees_with_torch(exported):
    pictures = drawn(5, 0)
    found, expected = OnnxRunner(exported)(pictures), in_torch(pictures)
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=2e-3)


def test_a_quantised_graph_gives_the_same_answers_on_other_pictures(graph):
    quantise(graph, drawn(120, 0))
    assert len(integer_kernels(graph)) > 40
    pictures = drawn(23, 1)
    found, expected = OnnxRunner(graph)(pictures), in_torch(pictures)
    assert found.keys() == expected.keys()
    for name in expected:
        assert np.abs(found[name] - expected[name]).mean() < 0.01, name


def test_a_graph_whose_answers_would_change_is_left_alone(graph, exported, caplog):
    pictures = drawn(20, 0)
    pictures[4:] = 0  # only those that are held back show anything
    quantise(graph, pictures)
    assert graph.read_bytes() == exported.read_bytes()
    assert list(graph.parent.iterdir()) == [graph]
    assert "stays in floating point" in caplog.text


def test_the_shipped_weights_cannot_overflow_a_processor_without_vnni():
    largest = max(np.abs(each.astype(int)).max() for each in integer_kernels(SHIPPED / "fast.onnx"))
    assert 2 * 255 * largest < 2**15


def test_the_shipped_graph_scores_real_frames_as_its_weights_do():
    folders = [shared("data/colon") / name for name in ("cvc-clinicdb", "nerthus", "by-class")]
    paths = [path for folder in folders for path in sorted(folder.rglob("*.jpg"))[::2]]
    pictures = np.stack([picture_of_still(read_image(p), INPUT_SIZE)[0].pixels for p in paths])
    found, expected = OnnxRunner(SHIPPED / "fast.onnx")(pictures), in_torch(pictures)
    assert len(pictures) > 100
    assert np.mean(found["bbps"].argmax(axis=1) == expected["bbps"].argmax(axis=1)) >= 0.97
    for name in expected:
        assert np.abs(found[name] - expected[name]).mean() < 0.01, name
