"""Writes a stack of ReLU convolutions and a linear head as an ONNX graph that is integer inside.

Sums of integers do not depend on their order, so x86 and ARM give the same bits and a recording replays anywhere.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

# AVX2 adds two uint8 × int8 products in a saturating int16, which 7-bit weights cannot overflow.
LARGEST_WEIGHT = 63


class Layer(NamedTuple):
    """An unpadded convolution and its ReLU. Activations above `ceiling` are clipped."""

    weights: Floats  # (outputs, inputs, rows, columns)
    bias: Floats
    stride: int
    ceiling: float


def quantise(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integer weights, and the scale of each output channel."""
    rows = weights.reshape(len(weights), -1)
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-4) / LARGEST_WEIGHT
    return np.rint(rows / scales[:, None]).astype(np.int8).reshape(weights.shape), scales.astype(np.float32)


def export(layers: Sequence[Layer], head: Floats, side: int, zero: int, scale: float) -> bytes:
    """A network from uint8 (n, 1, side, side), read as (level − zero) × scale, to float32 (n, len(head)).

    The last layer must leave one pixel. `head` (outputs, channels) has no bias, since onnxruntime would fuse it into a
    multiply-add that rounds differently on different processors.
    """
    constants: list[TensorProto] = []

    def constant(value: np.generic | NDArray[np.generic]) -> str:
        name = f"constant{len(constants)}"
        constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    nodes = []
    source = ["crops", constant(np.float32(scale)), constant(np.uint8(zero))]
    for index, layer in enumerate(layers):
        weights, scales = quantise(layer.weights)
        bias = np.rint(layer.bias / (scales * scale)).astype(np.int32)
        scale = layer.ceiling / 255
        # A zero point of 0 makes the saturation to uint8 the ReLU.
        target = [f"layer{index}", constant(np.float32(scale)), constant(np.uint8(0))]
        inputs = [*source, constant(weights), constant(scales), constant(np.int8(0)), *target[1:], constant(bias)]
        nodes.append(helper.make_node("QLinearConv", inputs, target[:1], strides=[layer.stride] * 2))
        source = target
    weights, scales = quantise(head)
    nodes += [
        helper.make_node("Flatten", source[:1], ["features"]),
        helper.make_node("MatMulInteger", ["features", constant(weights.T)], ["sums"]),
        helper.make_node("DequantizeLinear", ["sums", constant(scales * np.float32(scale))], ["outputs"], axis=1),
    ]
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("crops", TensorProto.UINT8, ["n", 1, side, side])],
        [helper.make_tensor_value_info("outputs", TensorProto.FLOAT, ["n", len(head)])],
        constants,
    )
    return bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
    )
