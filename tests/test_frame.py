import pickle
from unittest.mock import Mock

import numpy as np
import pytest

from edge import Frame, SkintrackError
from edge.kernels.grid import Grid


def test_yuv420_is_wrapped_without_a_copy_and_without_its_padding():
    array = np.arange(6 * 8, dtype=np.uint8).reshape(6, 8)
    y, u, v = Frame.from_yuv420(array, 6, 4).planes
    assert all(np.shares_memory(plane, array) for plane in (y, u, v))
    assert y.tolist() == array[:4, :6].tolist()
    assert u.tolist() == [[32, 33, 34], [36, 37, 38]]
    assert v.tolist() == [[40, 41, 42], [44, 45, 46]]


@pytest.mark.parametrize(
    ("array", "width", "height"),
    [
        (np.zeros((6, 8), np.uint16), 8, 4),
        (np.zeros((4, 8), np.uint8), 8, 4),
        (np.zeros((6, 8), np.uint8), 10, 4),
        (np.zeros((6, 8), np.uint8), 7, 4),
        (np.zeros((6, 8), np.uint8), 0, 4),
        (np.zeros((6, 16), np.uint8)[:, :8], 8, 4),
        (np.zeros((6, 8, 1), np.uint8), 8, 4),
        (bytes(48), 8, 4),
    ],
)
def test_a_wrong_yuv420_array_is_refused(array, width, height):
    with pytest.raises(SkintrackError, match="YUV420"):
        Frame.from_yuv420(array, width, height)


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((4, 4, 3)),
        np.zeros((4, 4), np.uint8),
        np.zeros((4, 4, 4), np.uint8),
        np.zeros((0, 4, 3), np.uint8),
        None,
    ],
)
def test_a_wrong_rgb_array_is_refused(array):
    with pytest.raises(SkintrackError, match="RGB"):
        Frame.from_rgb(array)


def test_planes_that_do_not_belong_together_are_refused():
    plane = np.zeros((4, 4), np.uint8)
    with pytest.raises(SkintrackError, match="two more"):
        Frame((plane, plane, plane), "bt601")
    with pytest.raises(SkintrackError, match="same strides"):
        Frame((plane, plane, plane.T), "rgb")


def test_turning_is_clockwise_and_mirrors_afterwards():
    rgb = np.repeat(np.uint8([[1, 2, 3], [4, 5, 6]])[..., None], 3, axis=2)
    frame = Frame.from_rgb(rgb)
    assert Grid.of(frame.turned(90)).rgb[0].tolist() == [[4, 1], [5, 2], [6, 3]]
    assert Grid.of(frame.turned(90, mirror=True)).rgb[0].tolist() == [[1, 4], [2, 5], [3, 6]]


def test_a_copy_outlives_the_buffer():
    array = np.full((6, 4), 100, np.uint8)
    copy = Frame.from_yuv420(array, 4, 4).copy()
    array[:] = 0
    assert all((plane == 100).all() for plane in copy.planes)


def test_a_pickled_frame_reads_its_own_memory():
    array = np.full((6, 4), 100, np.uint8)
    frame = Frame.from_yuv420(array, 4, 4)
    before, restored = Grid.of(frame).rgb, pickle.loads(pickle.dumps(frame))
    array[:] = 0
    assert np.array_equal(Grid.of(restored).rgb, before)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("clockwise", [-90, 0, 90, 180, 270, 450])
def test_turning_agrees_with_numpy(clockwise, mirror):
    rgb = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
    wanted = np.rot90(rgb, -clockwise // 90)[:, :: -1 if mirror else 1]
    assert np.array_equal(Grid.of(Frame.from_rgb(rgb).turned(clockwise, mirror)).rgb, wanted.transpose(2, 0, 1))


def test_planes_from_a_generator_are_checked_and_kept():
    with pytest.raises(SkintrackError, match="uint8"):
        Frame((np.zeros((4, 4)) for _ in range(3)), "rgb")
    with pytest.raises(SkintrackError, match="three planes"):
        Frame((np.zeros((4, 4), np.uint8) for _ in range(2)), "rgb")
    frame = Frame((np.full((600, 600), level, np.uint8) for level in (1, 2, 3)), "rgb")
    assert Grid.of(frame).rgb.mean(axis=(1, 2)).tolist() == [1, 2, 3]


@pytest.mark.parametrize("number", [np.uint8, np.int16, np.uint16, np.int32, np.uint64, np.float32, float])
def test_sides_may_be_whole_numbers_of_any_type(number):
    side = 2 * (60 + np.dtype(number).num)  # a size of its own, or the cache would answer
    frame = Frame.from_yuv420(np.zeros((side * 3 // 2, 640), np.uint8), number(side), number(side))
    assert (frame.width, frame.height, type(frame.width)) == (side, side, int)


@pytest.mark.parametrize("width", [8.5, "8", None, [8], np.array([8, 8]), float("nan"), float("inf"), 10**400])
def test_any_other_side_is_refused(width):
    with pytest.raises(SkintrackError, match="whole numbers"):
        Frame.from_yuv420(np.zeros((6, 8), np.uint8), width, 4)


def test_a_frame_cannot_be_told_that_it_is_larger():
    frame = Frame.from_rgb(np.zeros((4, 4, 3), np.uint8))
    for name in ("width", "height", "layout", "matrix", "planes"):
        with pytest.raises(AttributeError):
            setattr(frame, name, 10**6)


def test_only_real_arrays_are_believed():
    class Boastful(np.ndarray):
        shape = (4000, 4000, 3)

    assert Frame.from_rgb(np.zeros((4, 4, 3), np.uint8).view(Boastful)).width == 4
    with pytest.raises(SkintrackError, match="numpy array"):
        Frame.from_rgb(Mock(np.ndarray, dtype=np.dtype(np.uint8), shape=(4, 4, 3), strides=(12, 3, 1)))
