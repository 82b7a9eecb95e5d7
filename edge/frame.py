"""A picture as the kernels read it: three 8-bit planes, wherever they already lie in memory."""

import struct
from functools import cache, cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError

Pixels = NDArray[np.uint8]
Matrix = Literal["rgb", "bt601", "bt709", "bt2020"]

MAX_VIDEO_SIZE = (4096, 2304)
_RED_AND_BLUE_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
_GEOMETRY = struct.Struct("12q")


class Frame:
    """A frame in RGB or YUV420. It copies nothing, so it is good only as long as the memory under it.

        frame = Frame.from_yuv420(picam2.capture_array(), 640, 480)

    Parameters:
        planes: R, G and B, or Y, U and V with U and V at half size, rounded up. Any strides will do.
        matrix: "rgb", or the YUV matrix.
        full_range: whether Y spans 0-255 rather than 16-235.
    """

    width: int
    height: int
    matrix: Matrix
    full_range: bool

    def __init__(self, planes: tuple[Pixels, Pixels, Pixels], matrix: Matrix, full_range: bool = True) -> None:
        a, b, c = planes
        for plane in planes:
            _require_pixels(plane, 2, "a plane")
        height, width = a.shape
        halved = matrix != "rgb"
        wanted = ((height + halved) >> halved, (width + halved) >> halved)
        if b.shape != wanted or c.shape != wanted:
            raise InputError(f"planes of {a.shape} need two more of {wanted}, not {b.shape} and {c.shape}")
        if not (halved or a.strides == b.strides == c.strides):
            raise InputError("the planes of R, G and B must have the same strides")
        self.planes = planes
        geometry = (a.ctypes.data, *a.strides, b.ctypes.data, *b.strides, c.ctypes.data, *c.strides)
        self._describe(a, width, height, matrix, full_range, geometry)

    @classmethod
    def from_rgb(cls, array: Pixels) -> Self:
        """Wrap an H×W×3 uint8 array in R, G, B order. For OpenCV's order pass `array[..., ::-1]`."""
        _require_pixels(array, 3, "an RGB frame")
        if array.shape[2] != 3:
            raise InputError(f"an RGB frame has the shape (height, width, 3), not {array.shape}")
        (height, width, _), (row, column, channel), red = array.shape, array.strides, array.ctypes.data
        geometry = red, row, column, red + channel, row, column, red + 2 * channel, row, column
        return cls.__new__(cls)._describe(array, width, height, "rgb", True, geometry)

    @classmethod
    def from_yuv420(
        cls, array: Pixels, width: int, height: int, *, matrix: Matrix = "bt601", full_range: bool = True
    ) -> Self:
        """Wrap a (height·3/2, stride) array as picamera2 gives it, padding included."""
        _require_pixels(array, 2, "a YUV420 frame")
        rows, stride = array.shape
        if (width | height | stride) & 1 or rows != height * 3 // 2 or not 0 < width <= stride:
            raise InputError(
                f"a {width}×{height} YUV420 frame has even sides and the shape ({height * 3 // 2}, stride), "
                f"with an even stride of at least {width}; this one has the shape {array.shape}"
            )
        if not array.flags.c_contiguous:
            raise InputError("a YUV420 frame must be contiguous: pass the whole array, padding included")
        if matrix == "rgb":
            raise InputError("a YUV420 frame needs a YUV matrix")
        y, quarter, half = array.ctypes.data, height * stride // 4, stride // 2
        geometry = y, stride, 1, y + 4 * quarter, half, 1, y + 5 * quarter, half, 1
        return cls.__new__(cls)._describe(array, int(width), int(height), matrix, full_range, geometry)

    @cached_property
    def planes(self) -> tuple[Pixels, Pixels, Pixels]:
        """Views of the three planes. Tracking never needs them, so a wrapped array is only sliced on demand."""
        array, width, height = self._array, self.width, self.height
        if self.matrix == "rgb":
            return array[..., 0], array[..., 1], array[..., 2]
        u, v = array[height:].reshape(2, height // 2, -1)[:, :, : width // 2]
        return array[:height, :width], u, v

    def turned(self, clockwise: int, mirror: bool = False) -> Self:
        """A view of this frame rotated by a multiple of 90 degrees, and then mirrored left to right."""
        a, b, c = (np.rot90(plane, -clockwise // 90)[:, :: -1 if mirror else 1] for plane in self.planes)
        return type(self)((a, b, c), self.matrix, self.full_range)

    def copy(self) -> Self:
        """This frame in memory of its own, to keep after the camera has taken its buffer back."""
        a, b, c = (plane.copy() for plane in self.planes)
        return type(self)((a, b, c), self.matrix, self.full_range)

    def _describe(
        self, array: Pixels, width: int, height: int, matrix: Matrix, full_range: bool, geometry: tuple[int, ...]
    ) -> Self:
        """`geometry` is each plane's address, row stride and column stride."""
        if abs(geometry[1]) * height + abs(geometry[2]) * width >= 1 << 31:  # the crop kernel's offsets are 32 bits
            raise InputError("a plane must span less than 2 GiB")
        self._array, self.width, self.height, self.matrix, self.full_range = array, width, height, matrix, full_range
        #: The frame for kernels; `edge.kernels.source.reading` names the fields.
        self.layout = _GEOMETRY.pack(width, height, matrix != "rgb", *geometry) + _conversion(matrix, full_range)
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """`layout` holds addresses, so a pickled or deep-copied frame must be described anew."""
        return type(self), (tuple(np.ascontiguousarray(plane) for plane in self.planes), self.matrix, self.full_range)


def require_video_size(width: int, height: int) -> None:
    """Refuse frames above 4K, upright or on their side."""
    if max(width, height) > MAX_VIDEO_SIZE[0] or min(width, height) > MAX_VIDEO_SIZE[1]:
        raise InputError(f"{width}×{height} is above the limit of 4K ({MAX_VIDEO_SIZE[0]}×{MAX_VIDEO_SIZE[1]})")


def _require_pixels(array: object, dimensions: int, what: str) -> None:
    if not isinstance(array, np.ndarray):
        raise InputError(f"{what} must be a numpy array, not {type(array).__name__}")
    if array.dtype != np.uint8 or array.ndim != dimensions or not array.size:
        raise InputError(f"{what} must be uint8 with {dimensions} non-empty axes, not {array.dtype} {array.shape}")


@cache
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
