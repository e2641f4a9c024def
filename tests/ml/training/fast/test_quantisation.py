import shutil

import numpy as np
import onnx
import pytest

from ml.bundles.bundle import SHIPPED, load_bundle
from ml.findings import Procedure
from ml.networks.fast import INPUT_SIZE
from ml.runtime.onnx_runner import OnnxRunner
from ml.synthetic.bowel import draw_colon
from ml.training.fast.quantisation import with_integer_graph
from ml.video.pictures.images import read_image
from ml.video.pictures.picture import picture_of_still
from tests.needs import shared

COLONOSCOPY = Procedure.COLONOSCOPY


def drawn(count, seed):
    random = np.random.default_rng(seed)
    return np.stack([draw_colon(random, INPUT_SIZE, n % 4).pixels for n in range(count)])


def in_floats(pictures):
    return OnnxRunner(SHIPPED / "fast.onnx")(pictures)


def integer_kernels(graph):
    model = onnx.load(graph)
    names = {node.input[3] for node in model.graph.node if node.op_type == "QLinearConv"}
    return [onnx.numpy_helper.to_array(e) for e in model.graph.initializer if e.name in names]


@pytest.fixture
def network(tmp_path):
    shutil.copy(SHIPPED / "fast.onnx", tmp_path)
    return load_bundle().network(COLONOSCOPY)


def test_an_integer_graph_gives_the_same_answers_on_other_pictures(network, tmp_path):
    graph = tmp_path / with_integer_graph(network, tmp_path, drawn(120, 0)).graph
    assert len(integer_kernels(graph)) > 40
    pictures = drawn(23, 1)
    found, expected = OnnxRunner(graph)(pictures), in_floats(pictures)
    assert found.keys() == expected.keys()
    for name in expected:
        assert np.abs(found[name] - expected[name]).mean() < 0.01, name


def test_an_integer_graph_whose_answers_differ_is_dropped(network, tmp_path, caplog):
    pictures = drawn(20, 0)
    pictures[4:] = 0  # only those that are held back show anything
    assert with_integer_graph(network, tmp_path, pictures) == network
    assert [path.name for path in tmp_path.iterdir()] == ["fast.onnx"]
    assert "stays in floating point" in caplog.text


def test_the_shipped_weights_cannot_overflow_a_processor_without_vnni():
    kernels = integer_kernels(SHIPPED / "fast.int8.onnx")
    assert 2 * 255 * max(np.abs(each.astype(int)).max() for each in kernels) < 2**15


def test_real_capsule_frames_keep_their_visibility_and_colonoscopy_stays_in_floats(model):
    paths = sorted(shared("data/capsule").rglob("*.jpg"))[::8]
    pictures = np.stack([picture_of_still(read_image(p), INPUT_SIZE)[0].pixels for p in paths])
    found, expected = model.run(Procedure.CAPSULE, pictures), in_floats(pictures)
    ours, theirs = ((each["content"] > 0.5).mean(axis=(1, 2)) for each in (found, expected))
    assert len(pictures) > 100
    assert 0 < np.abs(ours - theirs).mean() < 0.005
    assert abs((ours - theirs).mean()) < 0.002
    assert np.mean((found["bowel"] > 0.5) == (expected["bowel"] > 0.5)) > 0.99
    np.testing.assert_array_equal(
        model.run(COLONOSCOPY, pictures[:8])["bbps"], expected["bbps"][:8]
    )
