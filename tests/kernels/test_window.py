import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.frame import Frame
from edge.kernels.grid import Grid
from edge.kernels.window import Window
from tests.support.arrays import noise, rngs

FRAME = Frame.from_rgb(np.zeros((60, 80, 3), np.uint8))
corners = st.integers(-150, 150)
windows = st.tuples(st.integers(1, 40), st.integers(1, 40), corners, corners, st.integers(1, 9))


def laid(columns, rows, left, top, step, frame=FRAME):
    """The window, and the x and y of its cells."""
    window = Window(columns, rows)
    window.move(frame, left, top, step)
    y, x = np.indices((rows, columns)) * step + step // 2
    return window, x + left, y + top


@given(rngs, windows, st.booleans())
def test_cells_on_the_frame_are_its_pixels_and_the_rest_are_cleared(rng, place, yuv):
    frame = Frame.from_yuv420(noise(rng, 90, 80), 80, 60) if yuv else Frame.from_rgb(noise(rng, 60, 80, 3))
    window, x, y = laid(*place, frame)
    window.read(frame)
    window.mask.fill(1)
    window.clear_off_frame()
    on = (x >= 0) & (x < 80) & (y >= 0) & (y < 60)
    assert np.array_equal(window.mask, on)
    assert np.array_equal(window.rgb[:, on], Grid.of(frame).rgb[:, y[on], x[on]])


def test_cells_off_the_frame_repeat_its_edge():
    rgb = noise(np.random.default_rng(0), 6, 8, 3)
    window, _, _ = laid(12, 10, -2, -2, 1)
    window.read(Frame.from_rgb(rgb))
    assert np.array_equal(window.rgb, np.pad(rgb.transpose(2, 0, 1), [(0, 0), (2, 2), (2, 2)], "edge"))


@given(rngs, windows, windows)
def test_a_stamp_takes_the_cell_that_lies_under_each_of_its_own(rng, place, other):
    (window, x, y), (source, _, _) = laid(*place), laid(*other)
    source.mask[:] = rng.random(source.mask.shape) < 0.5
    window.stamp(source, 1, 3, -2)
    column, row = (x - source.left - 3) // source.step, (y - source.top + 2) // source.step
    under = np.pad(source.mask, 1)[(row + 1).clip(0, source.rows + 1), (column + 1).clip(0, source.columns + 1)]
    assert np.array_equal(window.mask, under)


@given(rngs, windows)
def test_an_oval_is_painted_at_any_tilt(rng, place):
    window, x, y = laid(*place)
    centre, edge = complex(x.mean(), y.mean()) + complex(*rng.normal(0, 20, 2)), complex(*rng.uniform(-60, 60, 2))
    window.paint_oval(centre, edge, 1.3)
    own = (x + 1j * y - centre) / edge
    assert np.array_equal(window.mask, np.hypot(own.real, own.imag / 1.3) < 1)


@given(rngs, st.integers(2, 15), st.integers(1, 4))
def test_a_shape_has_the_moments_of_its_cells(rng, side, step):
    window, x, y = laid(side, side, 7, 0, step)
    assert window.describe() is None
    window.mask[:] = cells = (rng.random((side, side)) < 0.4) | np.eye(side, dtype=bool)
    x, y, shape = x[cells], y[cells], window.describe()
    assert (shape.x, shape.y) == pytest.approx((x.mean(), y.mean()), abs=0.051)
    assert (shape.area, shape.box) == (cells.sum() * step**2, (7, 0, side * step, side * step))
    axis = np.sum((x - x.mean() + 1j * (y - y.mean())) ** 2)
    assert abs(axis) < 1e-6 or abs(np.exp(2j * np.radians(shape.angle)) - axis / abs(axis)) < 0.003


def test_what_would_overrun_a_kernel_is_refused():
    window = Window(4, 4)
    for bad in (
        lambda: Window(257, 4),
        lambda: window.move(FRAME, 0, 0, 0),
        lambda: window.move(FRAME, 1 << 62, 0, 1),
        lambda: window.paint_oval(complex("nan"), 1, 1),
        lambda: window.paint_oval(0, 0, 1),
    ):
        with pytest.raises(InputError):
            bad()
