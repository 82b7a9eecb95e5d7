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
    rules = (65536 * rng.uniform(-6, 6, (rows, columns, 4)) * [1, 1, 1, 200]).astype(np.int32)
    spread = stretching(height, rows) @ (rules.transpose(2, 0, 1) / 65536) @ stretching(width, columns).T
    red, green, blue, bias = spread
    scores = red * rgb[..., 0] + green * rgb[..., 1] + blue * rgb[..., 2] + bias
    clear, kept = np.abs(scores) > 0.05, np.empty((height, width), np.float32)
    assert np.array_equal(apply_rules(Frame.from_rgb(rgb), rules)[clear], scores[clear] > 0)
    assert np.array_equal(apply_rules(Frame.from_rgb(rgb), rules, kept), kept > 0)
    assert np.abs(kept - scores).max() < 0.05


def test_other_frames_and_shapes_are_refused():
    rgb, yuv = Frame.from_rgb(np.zeros((2, 2, 3), np.uint8)), Frame.from_yuv420(np.zeros((3, 2), np.uint8), 2, 2)
    for frame, shape in ((yuv, (1, 1, 4)), (rgb, (1, 1, 3)), (rgb, (1, 0, 4)), (rgb, (4, 1))):
        with pytest.raises(InputError):
            apply_rules(frame, np.zeros(shape, np.int32))
    with pytest.raises(InputError):
        apply_rules(rgb, np.zeros((1, 1, 4), np.int32), np.zeros((2, 1), np.float32))
