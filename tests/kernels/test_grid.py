import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import Frame, SkintrackError
from edge.kernels.grid import Grid
from tests.support.arrays import noise, rngs

WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


def to_rgb(y, u, v, matrix, full_range):
    y, u, v = np.float32(y), np.float32(u) - 128, np.float32(v) - 128
    if not full_range:
        y, u, v = (y - 16) * 255 / 219, u * 255 / 224, v * 255 / 224
    kr, kb = WEIGHTS[matrix]
    red, blue = y + 2 * (1 - kr) * v, y + 2 * (1 - kb) * u
    return np.clip([red, (y - kr * red - kb * blue) / (1 - kr - kb), blue], 0, 255)


def cells(planes, grid):
    first = grid.step // 2
    return planes[:, first :: grid.step, first :: grid.step][:, : grid.rows, : grid.columns]


@given(rngs, st.integers(1, 7), st.integers(7, 700), st.sampled_from([0, 90, 180, 270]), st.booleans())
def test_rgb_is_read_at_any_strides(rng, step, width, turn, backwards):
    rgb = noise(rng, 9, width + 3, 4)[:, :width, :3][..., :: -1 if backwards else 1]
    grid = Grid.of(Frame.from_rgb(rgb).turned(turn), step)
    assert np.array_equal(grid.rgb, cells(np.rot90(rgb, -turn // 90).transpose(2, 0, 1), grid))


@given(rngs, st.integers(1, 7), st.integers(4, 350), st.integers(0, 20), st.sampled_from(list(WEIGHTS)), st.booleans())
def test_yuv420_is_read_past_its_padding(rng, step, half_width, padding, matrix, full_range):
    array = noise(rng, 12, 2 * (half_width + padding))
    frame = Frame.from_yuv420(array, 2 * half_width, 8, matrix=matrix, full_range=full_range)
    u, v = array[8:].reshape(2, 4, -1)[..., :half_width].repeat(2, axis=1).repeat(2, axis=2)
    grid = Grid.of(frame, step)
    assert np.abs(grid.rgb - cells(to_rgb(array[:8, : 2 * half_width], u, v, matrix, full_range), grid)).max() < 0.75


@pytest.mark.parametrize(("matrix", "full_range"), [("bt601", True), ("bt2020", False)])
def test_no_yuv_colour_overflows(matrix, full_range):
    u, v = np.indices((256, 256), np.uint8)
    for level in range(256):
        grid = Grid.of(Frame((np.full((512, 512), level, np.uint8), u, v), matrix, full_range), 2)
        assert np.abs(grid.rgb - to_rgb(level, u, v, matrix, full_range)).max() < 0.75


def test_a_frame_of_another_size_is_refused():
    with pytest.raises(SkintrackError, match="8×8"):
        Grid(8, 8).read(Frame.from_rgb(np.zeros((4, 8, 3), np.uint8)))
    with pytest.raises(SkintrackError, match="too small"):
        Grid(8, 2, 4)
