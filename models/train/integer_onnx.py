"""Writes a stack of ReLU convolutions and a linear head as an ONNX graph that is integer inside.

Sums of integers do not depend on their order, so x86 and ARM give the same bits and a recording replays anywhere.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

# AVX2 adds two uint8 × int8 products in a saturating int16, which 7-bit weights cannot overflow.
LARGEST_WEIGHT = 63
GROUP = 4  # channels: onnxruntime's fast convolution takes a multiple of this


class Layer(NamedTuple):
    """An unpadded convolution and its ReLU. Activations above `ceiling` are clipped."""

    weights: Floats  # (outputs, inputs, rows, columns)
    bias: Floats
    stride: int
    ceiling: float


class IntegerLayer(NamedTuple):
    weights: NDArray[np.int8]
    scales: Floats  # of each output's weights
    bias: NDArray[np.int32]
    stride: int
    output_scale: np.float32


def quantise(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integer weights, and the scale of each output channel."""
    rows = weights.reshape(len(weights), -1)
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-4) / LARGEST_WEIGHT
    return np.rint(rows / scales[:, None]).astype(np.int8).reshape(weights.shape), scales.astype(np.float32)


def export(layers: Sequence[Layer], head: Floats, side: int, zero: int, scale: float) -> bytes:
    """A network from uint8 (n, 1, side, side), read as (level − zero) × scale, to float32 (n, len(head)).

    The first layer must be 4×4 with a stride of 2, and the last must leave one pixel. `head` (outputs, channels) has no
    bias, since onnxruntime would fuse it into a multiply-add that rounds differently on different processors.
    """
    graph = Graph(side, zero, scale)
    for layer in layers:
        weights, scales = quantise(layer.weights)
        bias = np.rint(layer.bias / (scales * scale)).astype(np.int32)
        scale = layer.ceiling / 255
        graph.add(IntegerLayer(weights, scales, bias, layer.stride, np.float32(scale)))
    weights, scales = quantise(head)
    return graph.finish(weights, scales * np.float32(scale))


class Graph:
    """Lays the layers out as onnxruntime runs them fastest, which halves the finder's time and changes no sum.

    Between nodes the channels come last, so that reshaping is free. onnxruntime drops the transposes.
    """

    def __init__(self, side: int, zero: int, scale: float) -> None:
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        self._input = helper.make_tensor_value_info("crops", TensorProto.UINT8, ["n", 1, side, side])
        self._last, self._side, self._scale, self._zero = "crops", side, np.float32(scale), np.uint8(zero)

    def add(self, layer: IntegerLayer) -> None:
        outputs, inputs, kernel, _ = layer.weights.shape
        side, self._side = self._side, (self._side - kernel) // layer.stride + 1
        if inputs == 1:
            # GROUP pixels count as one, with as many channels. Each step then gives two neighbouring outputs.
            self._reshape(-1, side, side // GROUP, GROUP)
            pair = np.stack([np.pad(layer.weights[:, 0], ((0, 0), (0, 0), (x, GROUP - x))) for x in (0, layer.stride)])
            weights = pair.reshape(2 * outputs, kernel, 2, GROUP).transpose(0, 3, 1, 2)
            doubled = layer._replace(weights=weights, scales=np.tile(layer.scales, 2), bias=np.tile(layer.bias, 2))
            self._convolve(doubled, strides=[layer.stride, 1], pads=[0, 0, 0, 1])
            self._reshape(-1, self._side, self._side + 1, outputs)  # the next layer's stride skips the spare column
        elif self._side == 1:
            # Each crop counts as one pixel of a single picture, so that the weights are read once for all of them.
            self._reshape(1, -1, 1, inputs * kernel * kernel)
            self._convolve(layer._replace(weights=layer.weights.transpose(0, 2, 3, 1).reshape(outputs, -1, 1, 1)))
        else:
            self._convolve(layer, strides=[layer.stride] * 2)

    def finish(self, head: NDArray[np.int8], scales: Floats) -> bytes:
        self._reshape(-1, head.shape[1])
        self._node("MatMulInteger", head.T)
        self._node("DequantizeLinear", scales, axis=1)
        self._nodes[-1].output[0] = "outputs"
        output = helper.make_tensor_value_info("outputs", TensorProto.FLOAT, ["n", len(head)])
        graph = helper.make_graph(self._nodes, "network", [self._input], [output], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        return bytes(model.SerializeToString())

    def _convolve(self, layer: IntegerLayer, **attributes: list[int]) -> None:
        source, self._scale, self._zero = (self._scale, self._zero), layer.output_scale, np.uint8(0)
        # A zero point of 0 makes the saturation to uint8 the ReLU.
        constants = *source, layer.weights, layer.scales, np.int8(0), self._scale, self._zero, layer.bias
        self._node("Transpose", perm=[0, 3, 1, 2])
        self._node("QLinearConv", *constants, **attributes)
        self._node("Transpose", perm=[0, 2, 3, 1])

    def _reshape(self, *shape: int) -> None:
        self._node("Reshape", np.array(shape, np.int64))

    def _node(self, kind: str, *constants: np.generic | NDArray[np.generic], **attributes: Any) -> None:
        inputs, self._last = [self._last], f"node{len(self._nodes)}"
        for value in constants:
            inputs.append(f"constant{len(self._constants)}")
            self._constants.append(numpy_helper.from_array(np.asarray(value), inputs[-1]))
        self._nodes.append(helper.make_node(kind, inputs, [self._last], **attributes))
