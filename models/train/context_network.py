"""The context network: a small U-Net in torch, and the same as an ONNX graph that is integer throughout."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn import functional

from edge.kernels.context import INPUT_CHANNELS
from edge.kernels.sizes import OUTPUT_UNIT, PATCH_OUTPUTS
from edge.skin.context import INPUT_SHAPE, OUTPUT_SHAPE
from edge.skin.table import PARTNER_KEY, SkinTable
from models.train.convolution import Convolution, Tensor
from models.train.integer_onnx import quantise

INPUT_SCALE = 1 / 40  # of a byte, about 128
# Name, sources, channels, kernel and stride. Of two sources the first is doubled in size, and they are joined.
LAYERS = (
    ("stem", ("planes",), 32, 3, 2),
    ("down8", ("stem",), 48, 3, 2),
    ("deep8", ("down8",), 48, 3, 1),
    ("across8", ("deep8",), 48, 3, 1),
    ("down16", ("across8",), 64, 3, 2),
    ("across16", ("down16",), 64, 3, 1),
    ("down32", ("across16",), 96, 3, 2),
    ("across32", ("down32",), 96, 3, 1),
    ("join16", ("across32", "across16"), 64, 1, 1),
    ("up16", ("join16",), 64, 3, 1),
    ("join8", ("up16", "across8"), 48, 1, 1),
    ("up8", ("join8",), 32, 3, 1),
    ("join4", ("up8", "stem"), 32, 1, 1),
    ("up4", ("join4",), 16, 3, 1),
)
LIMIT = 127 / OUTPUT_UNIT  # of an output, to fit a byte
CHANNELS_FIRST = 0, 3, 1, 2
CHANNELS_LAST = 0, 2, 3, 1


class ContextNetwork(nn.Module):  # type: ignore[misc]
    """From `NetworkInput`'s bytes (n, rows/2, columns/2, INPUT_CHANNELS) to (n, PATCH_OUTPUTS, rows/4, columns/4)."""

    def __init__(self) -> None:
        super().__init__()
        self.layers, widths = nn.ModuleDict(), {"planes": INPUT_CHANNELS}
        for name, sources, widths[name], kernel, stride in LAYERS:
            inputs = sum(widths[source] for source in sources)
            self.layers[name] = Convolution(
                inputs, widths[name], kernel, stride, padding=kernel // 2, gain=1.0, momentum=0.02
            )
        self.head = nn.Conv2d(widths[name], PATCH_OUTPUTS, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def activations(self, planes: Tensor) -> dict[str, Tensor]:
        found = {"planes": planes.permute(0, 3, 1, 2).float().sub_(128).mul_(INPUT_SCALE)}
        for name, sources, *_ in LAYERS:
            x, *skip = (found[source] for source in sources)
            if skip:
                x = torch.cat([functional.interpolate(x, scale_factor=2.0), *skip], dim=1)
            found[name] = self.layers[name](x)
        return found

    def forward(self, planes: Tensor) -> Tensor:
        return self.head(self.activations(planes)[LAYERS[-1][0]]).float().clamp(-LIMIT, LIMIT)


class IntegerLayer(NamedTuple):
    levels: NDArray[np.int8]  # (outputs, inputs, rows, columns)
    scales: NDArray[np.float32]  # of each output channel
    bias: NDArray[np.int32]


def export_network(network: ContextNetwork, planes: Tensor, table: SkinTable) -> bytes:
    """`planes` set the range of each channel. It is folded into the weights, so that layers can be joined as bytes."""
    layers = {}
    with torch.no_grad():
        activations = network.eval().activations(planes)
        steps = {"planes": torch.full((INPUT_CHANNELS,), INPUT_SCALE)}
        for name, sources, *_ in LAYERS:
            # Evening the ranges out only halfway keeps the next layer's few weight levels in use too.
            peaks = activations[name].amax(dim=(0, 2, 3))
            steps[name] = (peaks.clamp(min=0.1 * peaks.max()) * peaks.max()).sqrt() / 255
            source_steps = torch.cat([steps[each] for each in sources])
            layers[name] = _integers(*network.layers[name].folded(source_steps, steps[name]))
        weights = network.head.weight * steps[name][:, None, None] * OUTPUT_UNIT
        layers["head"] = _integers(weights, network.head.bias * OUTPUT_UNIT)
    return _graph(layers, table)


def _integers(weights: Tensor, bias: Tensor) -> IntegerLayer:
    levels, scales = quantise(weights.contiguous().numpy())
    return IntegerLayer(levels, scales, np.rint(bias.numpy() / scales).astype(np.int32))


def _graph(layers: dict[str, IntegerLayer], table: SkinTable) -> bytes:
    """ONNX convolves with the channels first and onnxruntime with them last, so it cancels every Transpose here."""
    constants: list[Any] = []
    nodes: list[Any] = []

    def constant(value: Any) -> str:
        constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(constants)}"))
        return str(constants[-1].name)

    def node(operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        nodes.append(helper.make_node(operator, inputs, [output or f"value{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    one, zero, middle = constant(np.float32(1)), constant(np.uint8(0)), constant(np.uint8(128))

    def convolve(source: str, name: str, stride: int) -> str:
        """A zero point of 0 makes the saturation to a byte the ReLU."""
        levels, scales, bias = layers[name]
        inputs = [source, one, middle if source == "planes" else zero, constant(levels), constant(scales)]
        inputs += [constant(np.int8(0)), one, middle if name == "head" else zero, constant(bias)]
        return node("QLinearConv", *inputs, output=name, strides=[stride] * 2, pads=[levels.shape[2] // 2] * 4)

    def doubled(name: str) -> str:
        """Each pixel twice, and each row twice. Tile copies them whole, where Resize would go byte by byte."""
        tiled = node("Tile", node("Transpose", name, perm=CHANNELS_LAST), constant([1, 1, 2, 2]))
        shape = constant([1, -1, 0, len(layers[name].levels)])  # 0 keeps the number of columns
        return node("Transpose", node("Reshape", tiled, shape), perm=CHANNELS_FIRST)

    node("Transpose", "input", output="planes", perm=CHANNELS_FIRST)
    for name, (first, *skip), _, _, stride in LAYERS:
        convolve(node("Concat", doubled(first), *skip, axis=1) if skip else first, name, stride)
    node("Transpose", convolve(name, "head", 1), output="outputs", perm=CHANNELS_LAST)
    takes = helper.make_tensor_value_info("input", TensorProto.UINT8, [1, *INPUT_SHAPE])
    gives = helper.make_tensor_value_info("outputs", TensorProto.UINT8, [1, *OUTPUT_SHAPE])
    graph = helper.make_graph(nodes, "context", [takes], [gives], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {PARTNER_KEY: table.fingerprint})
    return bytes(model.SerializeToString())
