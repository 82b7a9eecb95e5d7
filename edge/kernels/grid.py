"""The grid: every n-th pixel of a frame as planes of R, G and B. All work on colour is done on one."""

import numpy as np

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.kernels.library import address, kernel

_read_grid = kernel("reading", "read_grid", 5)


class Grid:
    """Room for every `step`-th pixel of frames of one size, with a mask of the same shape.

    Cell (column, row) is the pixel (column·step + step//2, row·step + step//2).
    """

    def __init__(self, width: int, height: int, step: int = 1) -> None:
        if not 1 <= step <= min(width, height):
            raise InputError(f"a {width}×{height} frame is too small to read at a step of {step}")
        self.width, self.height, self.step = width, height, step
        self.columns, self.rows = width // step, height // step
        self._rgb = np.zeros((3, self.rows, self.columns), np.uint8)
        self._mask = np.zeros((self.rows, self.columns), np.uint8)
        # Taking an address costs more than calling a kernel, so it is done once.
        self.rgb_address = address(self._rgb, np.uint8, self._rgb.shape)
        self.mask_address = address(self._mask, np.uint8, self._mask.shape)

    @classmethod
    def of(cls, frame: Frame, step: int = 1) -> "Grid":
        """A new grid holding this frame."""
        grid = cls(frame.width, frame.height, step)
        grid.read(frame)
        return grid

    @property
    def rgb(self) -> Pixels:
        """(3, rows, columns), full range."""
        return self._rgb

    @property
    def mask(self) -> Pixels:
        """(rows, columns): 1 for skin, else 0."""
        return self._mask

    def read(self, frame: Frame) -> None:
        if frame.width != self.width or frame.height != self.height:
            raise InputError(f"expected a {self.width}×{self.height} frame, not {frame.width}×{frame.height}")
        _read_grid(frame.layout, self.step, self.columns, self.rows, self.rgb_address)
