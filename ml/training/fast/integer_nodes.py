"""Write the ONNX nodes of 8-bit layers whose channels each have a step of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor


@dataclass(frozen=True)
class Coding:
    """A value is (byte - zero) times its channel's step."""

    steps: Tensor
    zero: int

    @property
    def unit(self) -> tuple[np.float32, np.uint8]:
        """The scale and zero point that ONNX is told of. The steps lie in the weights' scales."""
        return np.float32(1), np.uint8(self.zero)


@dataclass(frozen=True)
class IntegerWeights:
    kernel: Tensor
    bias: Tensor
    scales: Tensor  # for each output channel, the value of a product of 1


class IntegerNodes:
    """Each method takes a node of the float graph, and writes its 8-bit form."""

    def __init__(self, codings: Mapping[str, Coding]) -> None:
        self._codings = codings
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def channels_first(self, source: str, name: str) -> None:
        self._add("Transpose", [source], _bytes(name), perm=[0, 3, 1, 2])

    def convolution(self, node: NodeProto, weights: IntegerWeights) -> None:
        name = node.output[0]
        self._convolve(node.input[0], weights, self._codings[name], name)
        self.nodes[-1].attribute.extend(node.attribute)

    def relu(self, node: NodeProto) -> None:
        """The convolution before it has already clipped at zero."""
        self._add("Identity", [_bytes(node.input[0])], _bytes(node.output[0]))

    def sum(self, node: NodeProto) -> None:
        """ONNX Runtime fuses the last four nodes into one."""
        name, terms = node.output[0], []
        coding = self._codings[name]
        for position, term in enumerate(node.input):
            label, source = f"{name}_term_{position}", term
            if (own := self._codings[term]) is not coding:
                count, source = len(own.steps), label
                copy = IntegerWeights(torch.ones(count, 1, 1, 1), torch.zeros(count), own.steps)
                self._convolve(term, copy, coding, label, group=count)
            terms.append(self._add("DequantizeLinear", [_bytes(source), *coding.unit], label))
        total = self._add("Add", terms, f"{name}_sum")
        self._add("QuantizeLinear", [total, *coding.unit], _bytes(name))

    def as_floats(self, node: NodeProto) -> None:
        """Its output, under its former name, for the layers that stay in floating point."""
        name = node.output[0]
        coding = self._codings[name]
        levels = self._add("DequantizeLinear", [_bytes(name), *coding.unit], _levels(name))
        self._add("Mul", [levels, coding.steps.view(-1, 1, 1)], name)

    def mean(self, node: NodeProto) -> None:
        """Of the whole map, since the network pools nothing less."""
        [source], [name] = node.input, node.output
        levels = self._add("ReduceMean", [_levels(source), np.array([2, 3])], _levels(name))
        self._add("Mul", [levels, self._codings[source].steps.view(-1, 1, 1)], name)

    def _convolve(
        self, source: str, weights: IntegerWeights, after: Coding, name: str, **attributes: int
    ) -> None:
        inputs = [
            *(_bytes(source), *self._codings[source].unit),
            *(weights.kernel.to(torch.int8), (weights.scales / after.steps).float(), np.int8(0)),
            *(*after.unit, weights.bias.int()),
        ]
        self._add("QLinearConv", inputs, _bytes(name), **attributes)

    def _add(self, kind: str, inputs: Sequence[object], output: str, **attributes: Any) -> str:
        """An input is a name or a constant."""
        names: list[str] = []
        for each in inputs:
            names.append(each if isinstance(each, str) else f"{output}_input_{len(names)}")
            if not isinstance(each, str):
                self.constants.append(numpy_helper.from_array(np.asarray(each), names[-1]))
        self.nodes.append(helper.make_node(kind, names, [output], output, **attributes))
        return output


def _bytes(name: str) -> str:
    return f"{name}_bytes"


def _levels(name: str) -> str:
    return f"{name}_levels"
