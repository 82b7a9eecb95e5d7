"""The integer export, and the two shipped face networks."""

import cmath

import numpy as np
import onnx
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from onnx.numpy_helper import to_array

from edge.kernels.crops import FaceBox
from edge.models import open_network, read_model, write_model
from edge.sources.scene import Hand, Person, Scene
from edge.tracking.lock import LOCKABLE
from edge.tracking.networks import FINDER, READER, FaceNetworks, apart
from models.train.face import examples
from models.train.face.examples import boxes_in_reach
from models.train.integer_onnx import Layer, export


def convolve(planes, weights, strides):
    windows = sliding_window_view(planes, weights.shape[2:], axis=(2, 3))[:, :, :: strides[0], :: strides[1]]
    return np.einsum("nchwij,ocij->nohw", windows, weights)


def integer_convolution(levels, scale, zero, weights, scales, _, out_scale, __, bias, strides=(1, 1), pads=(0,) * 4):
    assert np.abs(weights).max() <= 63
    levels = np.pad(levels - zero, ((0, 0), (0, 0), pads[::2], pads[1::2]))
    sums = convolve(levels, weights.astype(np.int64), strides) + bias[:, None, None]
    gain = (scale * scales / out_scale)[:, None, None]
    return np.clip(np.rint(sums.astype(np.float32) * gain), 0, 255).astype(np.int64)


def integer_product(levels, weights):
    assert np.abs(weights).max() <= 63
    return levels @ weights


def by_the_standard(model, crops):
    """The graph in plain integer numpy, which no processor's vector instructions can change."""
    constants, values = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}, crops.astype(np.int64)
    operators = {
        "Reshape": np.reshape,
        "Transpose": lambda values, perm: values.transpose(perm),
        "QLinearConv": integer_convolution,
        "MatMulInteger": integer_product,
        "DequantizeLinear": lambda sums, scales, axis: sums.astype(np.float32) * scales,
    }
    for node in model.graph.node:
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        values = operators[node.op_type](values, *(constants[name] for name in node.input[1:]), **attributes)
    return values


def test_the_export_computes_what_the_float_network_does(tmp_path):
    rng = np.random.default_rng(0)
    crops = rng.integers(0, 256, (50, 1, 16, 16), np.uint8)
    values, layers = (crops - 128.0) / 64, []
    for shape, stride in ((8, 1, 4, 4), 2), ((8, 8, 3, 3), 2), ((16, 8, 3, 3), 1):
        weights, bias = (rng.standard_normal(size, np.float32) for size in (shape, shape[0]))
        values = np.maximum(convolve(values, weights, (stride, stride)) + bias[:, None, None], 0)
        layers.append(Layer(weights, bias, stride, values.max()))
    head = rng.standard_normal((3, 16), np.float32)
    write_model("net.onnx", tmp_path, export(layers, head, 16, 128, 1 / 64))
    outputs = open_network("net.onnx", tmp_path, (1, 16, 16), (3,)).run(None, {"crops": crops})[0]
    expected = values[:, :, 0, 0] @ head.T
    assert outputs == pytest.approx(expected, abs=0.08 * expected.std())


@pytest.mark.parametrize("shape", [FINDER, READER], ids=lambda shape: shape.file)
def test_a_shipped_network_gives_the_standards_exact_bits_in_any_batch(shape):
    model = onnx.load_from_string(read_model(shape.file))
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, model.opset_import[0].version) == (8, 13)
    crops = np.random.default_rng(0).integers(0, 256, (12, 1, shape.side, shape.side), np.uint8)
    crops[0], crops[1] = 0, 255
    network, expected = open_network(shape.file, "", crops.shape[1:], (shape.outputs,)), by_the_standard(model, crops)
    assert np.array_equal(network.run(None, {"crops": crops})[0], expected)
    assert np.array_equal(network.run(None, {"crops": crops[5:6]})[0], expected[5:6])


@pytest.mark.parametrize("light", [1, 0.3])
@pytest.mark.parametrize("tone", [0, 0.5, 1])
def test_a_drawn_face_is_found_from_anywhere_in_reach(tone, light):
    frame, networks = Scene().frame(Person(300, 220, 140, tone, tilt=15), light=light), FaceNetworks("")
    face = FaceBox(300 + 220j, cmath.rect(140, np.radians(15)))
    for centre, across in boxes_in_reach(np.random.default_rng(0), examples.FINDER, 20).tolist():
        reading = networks.close_in(frame, FaceBox(face.centre - centre * face.across / across, face.across / across))
        assert reading.confidence > LOCKABLE
        assert apart(reading.box, face) < 0.1


def test_a_face_behind_a_hand_is_hidden():
    frame = Scene().frame(Person(300, 220, 140, 0.5), Hand(300, 220, 200, 0.5))
    reading = FaceNetworks("").read(frame, FaceBox(300 + 220j, 140 + 0j))
    assert reading.confidence < 0
    assert reading.hidden > 0.3
