import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.frame import Frame
from edge.kernels.rules import apply_rules, shrink
from tests.support.arrays import grid_of, noise, rngs

sides = st.integers(1, 24)


def spans(pixels, cells):
    return [slice(i * pixels // cells, max((i + 1) * pixels // cells, i * pixels // cells + 1)) for i in range(cells)]


def stretching(pixels, patches):
    positions = np.floor(256 * (np.arange(pixels) + 0.5) * patches / pixels) / 256 - 0.5
    return np.stack([np.interp(positions, range(patches), row) for row in np.eye(patches)], axis=1)


@given(rngs, st.integers(1, 70), st.integers(1, 70), sides, sides)
def test_a_shrunk_cell_is_the_mean_of_its_pixels(rng, height, width, rows, columns):
    rgb = noise(rng, height, width, 3)
    means = np.array([[rgb[y, x].mean(axis=(0, 1)) for x in spans(width, columns)] for y in spans(height, rows)])
    assert np.array_equal(shrink(grid_of(rgb), columns, rows).rgb, np.floor(means + 0.5).transpose(2, 0, 1))


@given(rngs, st.integers(1, 50), st.integers(1, 600), sides, sides, st.booleans())
def test_rules_are_interpolated_and_applied_to_each_pixel(rng, height, width, rows, columns, mirrored):
    rgb = noise(rng, height, width, 3)[:, :: -1 if mirrored else 1]
    rules = (rng.uniform(-16, 16, (4, rows, columns)) * [[[1]], [[1]], [[1]], [[200]]]).astype(np.float32)
    red, green, blue, bias = stretching(height, rows) @ rules @ stretching(width, columns).T
    scores = red * rgb[..., 0] + green * rgb[..., 1] + blue * rgb[..., 2] + bias
    clear = np.abs(scores) > 0.05
    assert np.array_equal(apply_rules(Frame.from_rgb(rgb), rules)[clear], scores[clear] > 0)


@pytest.mark.parametrize("rule", [(1e9, 1e9, 1e9, 1e12), (-1e9, -1e9, -1e9, -1e12), (900, 0, 0, -900 * 254)])
def test_a_huge_rule_does_not_overflow(rule):
    white = Frame.from_rgb(np.full((2, 40, 3), 255, np.uint8))
    assert (apply_rules(white, np.float32(rule).reshape(4, 1, 1)) == (rule[0] > 0)).all()


def test_other_frames_and_shapes_are_refused():
    rgb, yuv = Frame.from_rgb(np.zeros((2, 2, 3), np.uint8)), Frame.from_yuv420(np.zeros((3, 2), np.uint8), 2, 2)
    for frame, shape in ((yuv, (4, 1, 1)), (rgb, (3, 1, 1)), (rgb, (4, 0, 1)), (rgb, (4, 1))):
        with pytest.raises(InputError):
            apply_rules(frame, np.zeros(shape, np.float32))
