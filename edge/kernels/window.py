"""A grid that can be laid anywhere on a frame, at any step."""

import ctypes
from struct import Struct
from typing import NamedTuple

from edge.errors import InputError
from edge.frame import Frame
from edge.kernels.grid import Grid
from edge.kernels.library import kernel
from edge.kernels.sizes import MAX_WINDOW_SIDE

MAX_OFFSET = 1 << 20  # pixels; far beyond any frame, and far within the kernels' integers

_read_window = kernel("window", "read_window", 3)
_clear_off_frame = kernel("window", "clear_off_frame", 2)
_stamp = kernel("window", "stamp", 5)
_paint_oval = kernel("window", "paint_oval", 4)
_describe = kernel("window", "describe", 3)
_PLACE, _OVAL, _SHAPE = Struct("7q"), Struct("5d"), Struct("8q")

Box = tuple[int, int, int, int]  # left, top, width and height, in pixels


class Shape(NamedTuple):
    """Some cells of a window, in the frame's pixels. The fields are those of a `Blob`."""

    x: float
    y: float
    area: int
    box: Box
    angle: float


class Window(Grid):
    """Cell (column, row) is the pixel (left + column·step + step//2, top + row·step + step//2)."""

    def __init__(self, columns: int, rows: int) -> None:
        if max(columns, rows) > MAX_WINDOW_SIDE:
            raise InputError(f"a window is at most {MAX_WINDOW_SIDE} cells across, not {columns}×{rows}")
        super().__init__(columns, rows)
        self.left = self.top = 0
        self._place = (ctypes.c_int64 * 7)(0, 0, 1, columns, rows, columns, rows)
        self._shape = (ctypes.c_int64 * 8)()

    @classmethod
    def over(cls, frame: Frame, step: int) -> "Window":
        """One that covers frames of this size, less any last part of a cell."""
        window = cls(max(frame.width // step, 1), max(frame.height // step, 1))
        window.move(frame, 0, 0, step)
        return window

    def move(self, frame: Frame, left: int, top: int, step: int) -> None:
        if not (abs(left) < MAX_OFFSET and abs(top) < MAX_OFFSET and 1 <= step < MAX_OFFSET):
            raise InputError(f"a window cannot lie at ({left}, {top}) with a step of {step}")
        self.left, self.top, self.step, self.width, self.height = left, top, step, frame.width, frame.height
        _PLACE.pack_into(self._place, 0, left, top, step, self.columns, self.rows, self.width, self.height)

    def read(self, frame: Frame) -> None:
        """Cells off the frame repeat the nearest that is on it."""
        self._place[5], self._place[6] = frame.width, frame.height
        _read_window(frame.layout, self._place, self.rgb_address)

    def cells_in(self, box: Box) -> tuple[slice, slice]:
        """The rows and columns that a box touches."""
        left, top, step = box[0] - self.left, box[1] - self.top, self.step
        return (
            slice(max(top // step, 0), max((top + box[3] - 1) // step + 1, 0)),
            slice(max(left // step, 0), max((left + box[2] - 1) // step + 1, 0)),
        )

    def clear_off_frame(self) -> None:
        _clear_off_frame(self._place, self.mask_address)

    def stamp(self, other: "Window", value: int = 1, right: int = 0, down: int = 0) -> None:
        """Set the mask to `value` wherever another window's is set, if that were moved by so many pixels."""
        place = _PLACE.pack(other.left + right, other.top + down, other.step, other.columns, other.rows, 0, 0)
        _stamp(place, other.mask_address, self._place, value, self.mask_address)

    def paint_oval(self, centre: complex, to_right_edge: complex, height_over_width: float, value: int = 1) -> None:
        """Set the mask to `value` within an oval. Points are x + yj, in pixels."""
        if not (abs(centre) < MAX_OFFSET and 0.01 < abs(to_right_edge) < MAX_OFFSET and 0.01 < height_over_width < 100):
            raise InputError(f"not an oval: {centre}, {to_right_edge}, {height_over_width}")
        oval = _OVAL.pack(centre.real, centre.imag, to_right_edge.real, to_right_edge.imag, height_over_width)
        _paint_oval(self._place, oval, value, self.mask_address)

    def describe(self) -> Shape | None:
        """All the cells that are set in the mask, if any is."""
        return self._last_shape() if _describe(self._place, self.mask_address, self._shape) else None

    def _last_shape(self) -> Shape:
        x, y, area, left, top, width, height, angle = _SHAPE.unpack(self._shape)
        return Shape(x / 10, y / 10, area, (left, top, width, height), angle / 10)
