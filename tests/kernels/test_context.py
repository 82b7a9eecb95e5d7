import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.frame import Frame
from edge.kernels.context import NetworkInput, make_rules
from edge.kernels.probability import ProbabilityMap
from edge.kernels.rules import apply_rules
from tests.support.arrays import grid_of, noise, rngs

TABLE = np.random.default_rng(0).integers(0, 256, (64, 64, 64), np.uint8)


def contrast(a, b, gain):
    return np.clip(128 + gain * (a - b) / (a + b + 12), 0, 255)


@given(rngs, st.integers(1, 5), st.integers(1, 70))
def test_the_input_is_two_hues_brightness_and_probability_for_each_of_four_cells(rng, rows, columns):
    rgb = noise(rng, 4 * rows, 4 * columns, 3)
    red, green, blue = rgb.transpose(2, 0, 1).astype(float)
    hues = contrast(red, green, 280), contrast(green, blue, 220)
    cells = np.dstack([*hues, contrast(green, green.mean() // 1, 127), TABLE[tuple((rgb >> 2).transpose(2, 0, 1))]])
    expected = cells.reshape(2 * rows, 2, 2 * columns, 2, 4).transpose(0, 2, 1, 3, 4).reshape(2 * rows, -1, 16)
    assert np.abs(NetworkInput(ProbabilityMap(grid_of(rgb), TABLE.tobytes())).fill() - expected).max() < 0.501


@given(rngs, st.integers(1, 5), st.integers(1, 5))
def test_a_rule_has_the_networks_slopes_and_its_score_at_the_patchs_mean(rng, rows, columns):
    rgb, outputs = noise(rng, 4 * rows, 4 * columns, 3), noise(rng, rows, columns, 8)
    means, values = rgb.reshape(rows, 4, columns, 4, 3).mean(axis=(1, 3)), (outputs - 128.0) / 8
    weights = values[..., :3] @ [[0.6, 1, 0.4], [4, -4, 0], [0, 4, -4]] / (means.mean(axis=2, keepdims=True) + 24)
    rules = make_rules(grid_of(rgb), outputs) / 65536
    assert rules[..., :3] == pytest.approx(weights, abs=1e-4)
    assert (rules[..., :3] * means).sum(axis=2) + rules[..., 3] == pytest.approx(values[..., 3], abs=1e-3)


@pytest.mark.parametrize("slope", [0, 255])
def test_the_steepest_rule_does_not_overflow(slope):
    rules = make_rules(grid_of(np.zeros((4, 4, 3), np.uint8)), np.uint8([[[slope, slope, 128, 128, 0, 0, 0, 0]]]))
    assert (apply_rules(Frame.from_rgb(np.full((2, 40, 3), (255, 0, 255), np.uint8)), rules) == bool(slope)).all()


def test_other_shapes_are_refused():
    with pytest.raises(InputError, match="patches"):
        NetworkInput(ProbabilityMap(grid_of(np.zeros((4, 6, 3), np.uint8)), TABLE.tobytes()))
    with pytest.raises(InputError):
        make_rules(grid_of(np.zeros((4, 8, 3), np.uint8)), np.zeros((1, 1, 8), np.uint8))
