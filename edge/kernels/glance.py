"""What a coarse grid shows at a glance: where something is new, how much of it each box holds, and how it is lit."""

import ctypes
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Pixels
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel
from edge.kernels.sizes import MAX_GLANCE_SIDE, NEW

_notice = kernel("glance", "notice", 8)
_box_means = kernel("glance", "box_means", 6)
_survey = kernel("glance", "survey", 4)
_Counts = ctypes.c_int64 * 4


class ChangeDetector:
    """Compares each picture in a grid with the last, and keeps in another grid's mask how new each cell is."""

    def __init__(self, grid: Grid, news: Grid) -> None:
        _require_coarse(grid)
        self._grids, shape = (grid, news), grid.mask.shape  # kept alive, as the kernel has their addresses
        self._memory = np.zeros((5, *shape), np.uint8)
        before, cells = address(self._memory, np.uint8, (5, *shape)), grid.mask.size
        self._head = grid.rgb_address, grid.columns, grid.rows
        self._tail = before, before + cells, before + 3 * cells, address(news.mask, np.uint8, shape)

    def notice(self, fading: int) -> bool:
        """Lower the levels by `fading`, and raise those of what is new. Returns whether the room has moved."""
        return bool(_notice(*self._head, min(max(fading, 0), NEW), *self._tail))


class Boxes:
    """Boxes on a grid, each as its left, top, right and bottom in cells. They are cut off at the grid's edges."""

    def __init__(self, grid: Grid, boxes: NDArray[np.float64]) -> None:
        _require_coarse(grid)
        self._shape = grid.mask.shape
        self._boxes = np.ascontiguousarray(boxes.astype(np.int64).clip(0, (grid.columns, grid.rows) * 2))
        self._address = address(self._boxes, np.int64, (len(boxes), 4))

    def means(self, values: Pixels) -> NDArray[np.float64]:
        """Of a value for each cell."""
        (rows, columns), means = self._shape, np.empty(count := len(self._boxes))
        cells = address(values, np.uint8, self._shape)
        _box_means(cells, columns, rows, self._address, count, address(means, np.float64, (count,)))
        return means


class Survey(NamedTuple):
    """Counts of cells."""

    cells: int
    lit: int
    blown: int
    coloured: int
    edges: int


def survey(rgb: Pixels) -> Survey:
    """Of planes (3, rows, columns)."""
    _, rows, columns = rgb.shape
    rgb, counts = np.ascontiguousarray(rgb), _Counts()
    _survey(address(rgb, np.uint8, (3, rows, columns)), columns, rows, counts)
    return Survey(rows * columns, *counts[:])


def _require_coarse(grid: Grid) -> None:
    if max(grid.columns, grid.rows) > MAX_GLANCE_SIDE:
        raise InputError(f"a glance is at most {MAX_GLANCE_SIDE} cells across, not {grid.columns}×{grid.rows}")
