"""Rewrite an exported graph's backbone in 8-bit integers, which run about twice as fast.

ONNX Runtime's own tool gives a whole tensor one scale, and changes one frame score in fifteen.
Here each channel has its own, folded into the weights on either side of it, and each weight's
rounding error is made up for by the weights after it (GPTQ, Frantar et al. 2022).
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnxscript import optimizer
from torch import Tensor
from torch.nn import functional

from ml.bundles.manifest import Network
from ml.runtime.onnx_runner import RGBA_INPUT, OnnxRunner, open_session
from ml.training.fast.integer_nodes import Coding, IntegerNodes, IntegerWeights

logger = logging.getLogger(__name__)

# Without VNNI, x86 adds two products in 16 bits, and larger weights would overflow them.
LARGEST_WEIGHT = 63
NARROWEST_RANGE = 1 / 32  # of the widest channel's: one that was silent may not stay so
DAMPING = 1e-4
BATCH, BATCHES_FOR_MOMENTS = 8, 16
LARGEST_DIFFERENCE = 0.01  # of any output's probabilities, on average

Pictures = NDArray[np.uint8]


def with_integer_graph(network: Network, folder: Path, pictures: Pictures) -> Network:
    """Unchanged, if its answers would change. `pictures` should be as varied as anything that it
    will see. A fifth of them are held back for the comparison."""
    held_back, used = np.split(pictures, [len(pictures) // 5])
    graph = folder / network.graph
    written = graph.with_suffix(".int8.onnx")
    onnx.save(_in_integers(onnx.load(graph), used), written)
    before, after = (OnnxRunner(each)(held_back) for each in (graph, written))
    difference = np.max([np.abs(after[name] - before[name]).mean() for name in before])
    if difference < LARGEST_DIFFERENCE:
        return network.model_copy(update={"graph": written.name})
    written.unlink()
    logger.warning("The network stays in floating point: 8 bits move it by %.3f.", difference)
    return network


def _in_integers(model: ModelProto, pictures: Pictures) -> ModelProto:
    graph = model.graph
    weights = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
    layers = _backbone(model)
    normalised, first_kernel = layers[0].input[:2]
    weights[first_kernel] = _taking_bytes(model, normalised, weights[first_kernel], pictures[0])
    codings, moments = _observe(model, layers, pictures)
    codings[normalised] = Coding(torch.ones(4), 0)
    written = IntegerNodes(codings)
    written.channels_first(RGBA_INPUT, normalised)
    for node in layers:
        if node.op_type == "Conv":
            rounded = _rounded(node, weights, codings[node.input[0]], moments[node.name])
            written.convolution(node, rounded)
        elif node.op_type == "Add":
            written.sum(node)
        else:
            written.relu(node)
        written.as_floats(node)
    means = [n for n in graph.node if n.op_type == "AveragePool" and n.input[0] in codings]
    for node in means:
        written.mean(node)
    kept = [node for node in graph.node if node not in layers and node not in means]
    del graph.node[:], graph.value_info[:]
    graph.node.extend([*written.nodes, *kept])
    graph.initializer.extend(written.constants)
    shape = ["batch", *pictures.shape[1:3], 4]
    graph.input.append(helper.make_tensor_value_info(RGBA_INPUT, TensorProto.UINT8, shape))
    optimizer.remove_unused_nodes(model)
    return model


def _backbone(model: ModelProto) -> list[NodeProto]:
    """From the first convolution on, up to any other kind of operation."""
    nodes, constants = model.graph.node, {each.name for each in model.graph.initializer}
    reached, layers = {next(n for n in nodes if n.op_type == "Conv").input[0]}, []
    for node in nodes:
        if node.op_type in ("Conv", "Add", "Relu") and set(node.input) - constants <= reached:
            layers.append(node)
            reached.add(node.output[0])
    return layers


def _values(model: ModelProto, names: list[str], pictures: Pictures) -> Iterator[dict[str, Tensor]]:
    opened = deepcopy(model)
    opened.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = open_session(opened.SerializeToString())
    for start in range(0, len(pictures), BATCH):
        batch = pictures[start : start + BATCH]
        values = [batch, *session.run(names, {"pictures": batch})]
        yield dict(zip(["pictures", *names], map(torch.from_numpy, values), strict=True))


def _taking_bytes(model: ModelProto, normalised: str, kernel: Tensor, like: Pictures) -> Tensor:
    """The first kernel, with the normalisation folded in. A fourth channel of 255 carries the
    offset, which so stays out of the padding. Four channels also suit the processor's vectors."""
    extremes = np.stack([np.full_like(like, level) for level in (0, 255)])
    black, white = next(_values(model, [normalised], extremes))[normalised][..., :1, :1]
    return torch.cat([kernel * (white - black), (kernel * black).sum(1, keepdim=True)], 1) / 255


def _observe(
    model: ModelProto, layers: list[NodeProto], pictures: Pictures
) -> tuple[dict[str, Coding], dict[str, Tensor]]:
    """Each tensor's coding, and the second moments of what each convolution multiplies."""
    # What only a sum or a ReLU reads is written in that one's coding.
    readers = Counter(name for node in model.graph.node for name in node.input)
    coded_as = {node.output[0]: node.output[0] for node in layers}
    for node in reversed(layers):
        if node.op_type != "Conv":
            own = [name for name in node.input if readers[name] == 1]
            coded_as |= dict.fromkeys(own, coded_as[node.output[0]])
    relus = {node.output[0]: node.input[0] for node in layers if node.op_type == "Relu"}
    names = [name for name in coded_as if name not in relus.values()]
    ranges: dict[str, Tensor] = defaultdict(lambda: torch.tensor(1e-6))
    moments: dict[str, Tensor] = defaultdict(lambda: torch.tensor(0.0))
    for turn, values in enumerate(_values(model, names, pictures)):
        for name in names:
            key = coded_as[name]
            ranges[key] = values[name].abs().amax(dim=(0, 2, 3)).maximum(ranges[key])
        if turn < BATCHES_FOR_MOMENTS:
            rgba = functional.pad(values["pictures"], (0, 1), value=255)
            values[layers[0].input[0]] = rgba.permute(0, 3, 1, 2).float()
            for node in (node for node in layers if node.op_type == "Conv"):
                moments[node.name] = moments[node.name] + _moments(node, values[node.input[0]])

    def coding(key: str) -> Coding:
        zero, widths = 0 if key in relus else 128, ranges[key]
        return Coding(widths.clamp(min=NARROWEST_RANGE * widths.max()) / (255 - zero), zero)

    codings = {key: coding(key) for key in ranges}
    return {name: codings[key] for name, key in coded_as.items()}, moments


def _moments(convolution: NodeProto, maps: Tensor) -> Tensor:
    """For each group. A last entry of 1 in each patch stands for the bias."""
    given = {each.name: helper.get_attribute_value(each) for each in convolution.attribute}
    size, stride = given["kernel_shape"], given["strides"]
    patches = functional.unfold(maps, size, padding=given["pads"][:2], stride=stride)
    patches = patches.permute(1, 0, 2).flatten(1).unflatten(0, (given["group"], -1))
    patches = functional.pad(patches, (0, 0, 0, 1), value=1)
    return (patches @ patches.mT).double()


def _rounded(
    node: NodeProto, weights: Mapping[str, Tensor], before: Coding, moments: Tensor
) -> IntegerWeights:
    kernel, groups = weights[node.input[1]].double(), len(moments)
    bias = weights[node.input[2]] if node.input[2:] else torch.zeros(len(kernel))
    steps = before.steps.repeat_interleave(kernel[0, 0].numel()).view(groups, 1, -1)
    steps = functional.pad(steps, (0, 1), value=1).double()
    # Groups x outputs x inputs, of which the last is the bias.
    rows = torch.cat([kernel.flatten(1), bias[:, None]], 1).unflatten(0, (groups, -1)) * steps
    scales = (rows[..., :-1].abs().amax(dim=2) / LARGEST_WEIGHT).clamp(min=1e-12)
    scales = scales.maximum(rows[..., -1].abs() / 2**24)  # the bias has 32 bits, not more
    whole = _compensated(rows / scales[..., None], moments / steps / steps.mT).flatten(0, 1)
    return IntegerWeights(whole[:, :-1].view(kernel.shape), whole[:, -1], scales.flatten())


def _compensated(rows: Tensor, moments: Tensor) -> Tensor:
    """Round column by column, and pass each error on to the columns that best stand in for it."""
    spread = moments.diagonal(dim1=1, dim2=2)
    damped = moments + torch.diag_embed(DAMPING * (spread + spread.mean(dim=1, keepdim=True)))
    upper = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True)
    for column in range(rows.shape[2] - 1):
        exact = rows[..., column]
        error = exact - exact.round().clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        shares = upper[:, column, column:] / upper[:, column, column, None]
        rows[..., column:] -= error[..., None] * shares[:, None]
    return rows.round()
