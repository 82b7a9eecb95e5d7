"""A picture as the kernels read it: three 8-bit planes, wherever they already lie in memory."""

import struct
from collections.abc import Iterable
from functools import lru_cache
from numbers import Real
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.memory import data_address

Pixels = NDArray[np.uint8]
Planes = tuple[Pixels, Pixels, Pixels]
Matrix = Literal["rgb", "bt601", "bt709", "bt2020"]
Axes = tuple[int, ...]

MAX_VIDEO_SIZE = (4096, 2304)
_MAX_SPAN = 1 << 31  # bytes in a plane; the crop kernel's offsets are 32 bits
_RED_AND_BLUE_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
_UNHASHABLE = "a frame's sides are whole numbers, its matrix is a name, and its full_range is true or false"
_pack_layout = struct.Struct("24sq16sq16sq64s").pack  # each plane's address, between the parts of `_Format.shared`


class _Format(NamedTuple):
    """What the frames of one stream have in common. It is checked once and cached, which keeps wrapping cheap."""

    width: int
    height: int
    matrix: Matrix
    full_range: bool
    size: tuple[int, int]
    shared: tuple[bytes, bytes, bytes, bytes]  # the layout, less the three addresses


class Frame:
    """A frame in RGB or YUV420. It copies nothing, so it is good only as long as the memory under it.

        frame = Frame.from_yuv420(picam2.capture_array(), 640, 480)

    The kernels trust what a frame says of itself, so its attributes cannot be set.

    Parameters:
        planes: R, G and B, or Y, U and V with U and V at half size, rounded up. Any strides will do.
        matrix: "rgb", or the YUV matrix.
        full_range: whether Y spans 0-255 rather than 16-235.
    """

    __slots__ = ("_format", "_layout", "_pixels")
    _pixels: Planes | Pixels  # a wrapped array stays whole until its planes are asked for

    def __init__(self, planes: Iterable[Pixels], matrix: Matrix, full_range: bool = True) -> None:
        try:
            a, b, c = planes
        except (TypeError, ValueError) as error:
            raise InputError("a frame has three planes") from error
        if not type(a) is type(b) is type(c) is np.ndarray:
            a, b, c = (_plain(plane, "a plane") for plane in (a, b, c))
        shapes, strides = (a.shape, b.shape, c.shape), (a.strides, b.strides, c.strides)
        try:
            form = _planar_format((a.dtype, b.dtype, c.dtype), shapes, strides, matrix, full_range)
        except TypeError as error:
            raise InputError(_UNHASHABLE) from error
        head, second, third, tail = form.shared
        self._format, self._pixels = form, (a, b, c)
        self._layout = _pack_layout(head, data_address(a), second, data_address(b), third, data_address(c), tail)

    @classmethod
    def from_rgb(cls, array: Pixels) -> Self:
        """Wrap an H×W×3 uint8 array in R, G, B order. For OpenCV's order pass `array[..., ::-1]`."""
        if type(array) is not np.ndarray:
            array = _plain(array, "an RGB frame")
        form, to_green, to_blue = _rgb_format(array.dtype, array.shape, array.strides)
        head, second, third, tail = form.shared
        red, frame = data_address(array), object.__new__(cls)
        frame._format, frame._pixels = form, array
        frame._layout = _pack_layout(head, red, second, red + to_green, third, red + to_blue, tail)
        return frame

    @classmethod
    def from_yuv420(
        cls, array: Pixels, width: int, height: int, *, matrix: Matrix = "bt601", full_range: bool = True
    ) -> Self:
        """Wrap a (height·3/2, stride) array as picamera2 gives it, padding included."""
        if type(array) is not np.ndarray:
            array = _plain(array, "a YUV420 frame")
        try:
            form, to_u, to_v = _yuv_format(array.dtype, array.shape, array.strides, width, height, matrix, full_range)
        except TypeError as error:
            raise InputError(_UNHASHABLE) from error
        head, second, third, tail = form.shared
        y, frame = data_address(array), object.__new__(cls)
        frame._format, frame._pixels = form, array
        frame._layout = _pack_layout(head, y, second, y + to_u, third, y + to_v, tail)
        return frame

    # These are read many times a frame, and `attrgetter` spares each a call in Python.
    width = cast(int, property(attrgetter("_format.width")))
    height = cast(int, property(attrgetter("_format.height")))
    size = cast(tuple[int, int], property(attrgetter("_format.size"), doc="The width and the height."))
    matrix = cast(Matrix, property(attrgetter("_format.matrix")))
    full_range = cast(bool, property(attrgetter("_format.full_range")))
    layout = cast(bytes, property(attrgetter("_layout"), doc="For kernels; `kernels.source.reading` names its fields."))

    @property
    def planes(self) -> Planes:
        """Views of the three planes."""
        pixels, (width, height, matrix, *_) = self._pixels, self._format
        if isinstance(pixels, tuple):
            return pixels
        if matrix == "rgb":
            planes = pixels[..., 0], pixels[..., 1], pixels[..., 2]
        else:
            chroma = pixels[height:].reshape(2, height // 2, -1)
            planes = pixels[:height, :width], chroma[0, :, : width // 2], chroma[1, :, : width // 2]
        self._pixels = planes
        return planes

    def turned(self, clockwise: int, mirror: bool = False) -> Self:
        """A view of this frame rotated by a multiple of 90 degrees, and then mirrored left to right."""
        if clockwise % 90:
            raise InputError(f"a frame turns by a multiple of 90 degrees, not by {clockwise}")
        a, b, c = self.planes
        if clockwise % 180:
            a, b, c = a.T, b.T, c.T
        down = -1 if clockwise % 360 >= 180 else 1
        across = -1 if (clockwise % 360 in (90, 180)) != bool(mirror) else 1
        return type(self)((a[::down, ::across], b[::down, ::across], c[::down, ::across]), self.matrix, self.full_range)

    def copy(self) -> Self:
        """This frame in memory of its own, to keep after the camera has taken its buffer back."""
        return type(self)((plane.copy() for plane in self.planes), self.matrix, self.full_range)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """`layout` holds addresses, so a pickled or deep-copied frame must be described anew."""
        return type(self), (tuple(np.ascontiguousarray(plane) for plane in self.planes), self.matrix, self.full_range)


def require_video_size(width: int, height: int) -> None:
    """Refuse frames above 4K, upright or on their side."""
    if max(width, height) > MAX_VIDEO_SIZE[0] or min(width, height) > MAX_VIDEO_SIZE[1]:
        raise InputError(f"{width}×{height} is above the limit of 4K ({MAX_VIDEO_SIZE[0]}×{MAX_VIDEO_SIZE[1]})")


def _plain(array: Any, what: str) -> Pixels:
    """The base array under a subclass, which could misreport its shape. `isinstance` would believe a mock."""
    if not issubclass(type(array), np.ndarray):
        raise InputError(f"{what} must be a numpy array, not {type(array).__name__}")
    return np.asarray(array)


def _require_pixels(dtype: np.dtype[Any], shape: Axes, dimensions: int, what: str) -> None:
    if dtype != np.uint8 or len(shape) != dimensions or not all(shape):
        raise InputError(f"{what} must be uint8 with {dimensions} non-empty axes, not {dtype} {shape}")


@lru_cache
def _planar_format(
    dtypes: tuple[np.dtype[Any], ...],
    shapes: tuple[Axes, ...],
    strides: tuple[Axes, ...],
    matrix: Matrix,
    full_range: bool,
) -> _Format:
    for dtype, shape in zip(dtypes, shapes, strict=True):
        _require_pixels(dtype, shape, 2, "a plane")
    (height, width), halved = shapes[0], matrix != "rgb"
    wanted = ((height + halved) >> halved, (width + halved) >> halved)
    if shapes[1:] != (wanted, wanted):
        raise InputError(f"planes of {shapes[0]} need two more of {wanted}, not {shapes[1]} and {shapes[2]}")
    if not (halved or strides[0] == strides[1] == strides[2]):
        raise InputError("the planes of R, G and B must have the same strides")
    return _format(width, height, matrix, bool(full_range), strides)


@lru_cache
def _rgb_format(dtype: np.dtype[Any], shape: Axes, strides: Axes) -> tuple[_Format, int, int]:
    """With the bytes from red to green and to blue."""
    _require_pixels(dtype, shape, 3, "an RGB frame")
    if shape[2] != 3:
        raise InputError(f"an RGB frame has the shape (height, width, 3), not {shape}")
    return _format(shape[1], shape[0], "rgb", True, (strides[:2],) * 3), strides[2], 2 * strides[2]


@lru_cache
def _yuv_format(
    dtype: np.dtype[Any], shape: Axes, strides: Axes, width: int, height: int, matrix: Matrix, full_range: bool
) -> tuple[_Format, int, int]:
    """With the bytes from Y to U and to V."""
    _require_pixels(dtype, shape, 2, "a YUV420 frame")
    if not all(isinstance(side, Real) and 0 < side < _MAX_SPAN and side == int(side) for side in (width, height)):
        raise InputError(f"a YUV420 frame's sides are whole numbers above 0, not {width!r} and {height!r}")
    width, height, (rows, stride) = int(width), int(height), shape  # numpy's narrow integers would overflow
    if (width | height | stride) & 1 or rows != height * 3 // 2 or width > stride:
        raise InputError(
            f"a {width}×{height} YUV420 frame has even sides and the shape ({height * 3 // 2}, stride), "
            f"with an even stride of at least {width}; this one has the shape {shape}"
        )
    if strides != (stride, 1):
        raise InputError("a YUV420 frame must be contiguous: pass the whole array, padding included")
    if matrix == "rgb":
        raise InputError("a YUV420 frame needs a YUV matrix")
    quarter, chroma = height * stride // 4, (stride // 2, 1)
    return _format(width, height, matrix, bool(full_range), (strides, chroma, chroma)), 4 * quarter, 5 * quarter


def _format(width: int, height: int, matrix: Matrix, full_range: bool, strides: tuple[Axes, ...]) -> _Format:
    """`strides` are each plane's, from row to row and from column to column."""
    # A broadcast array has strides of 0, and can be of any size.
    if max(abs(strides[0][0]) * height + abs(strides[0][1]) * width, width * height) >= _MAX_SPAN:
        raise InputError("a plane must span less than 2 GiB")
    first, second, third = (struct.pack("2q", *plane) for plane in strides)
    shared = struct.pack("3q", width, height, matrix != "rgb"), first, second, third + _conversion(matrix, full_range)
    return _Format(width, height, matrix, full_range, (width, height), shared)


def _conversion(matrix: Matrix, full_range: bool) -> bytes:
    """Black level, then in Q13 the gain of Y and the shares V→R, U→G, V→G and U→B."""
    if matrix == "rgb":
        return struct.pack("6q", 0, 1 << 13, 0, 0, 0, 0)
    if matrix not in _RED_AND_BLUE_WEIGHTS:
        raise InputError(f"the matrix must be rgb, {', '.join(_RED_AND_BLUE_WEIGHTS)}, not {matrix!r}")
    red, blue = _RED_AND_BLUE_WEIGHTS[matrix]
    black, luma, chroma = (0, 1.0, 1.0) if full_range else (16, 255 / 219, 255 / 224)
    v_red, u_blue, green = 2 * (1 - red) * chroma, 2 * (1 - blue) * chroma, 1 - red - blue
    gains = (luma, v_red, -u_blue * blue / green, -v_red * red / green, u_blue)
    return struct.pack("6q", black, *(round(gain * (1 << 13)) for gain in gains))
