"""Connected blobs of a grid's mask, with their moments."""

from struct import Struct
from typing import NamedTuple

import numpy as np

from edge.errors import InputError
from edge.frame import Pixels
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel

MAX_BLOBS = 64  # rows of the table that `largest` fills

_despeckle = kernel("blobs", "despeckle", 4)
_label = kernel("blobs", "label", 4)
_measure = kernel("blobs", "measure", 5)
_paint = kernel("blobs", "paint", 5)
_keep_touching = kernel("blobs", "keep_touching", 5)
_RECORD = Struct("11q")


class Moments(NamedTuple):
    """A blob in cells: the sums of 1, x, y, x², xy and y² over it, and its box with the ends excluded."""

    area: int
    x: int
    y: int
    xx: int
    xy: int
    yy: int
    left: int
    top: int
    right: int
    bottom: int
    first_run: int


class Blobs:
    """Finds the 8-connected blobs of one grid's mask, whose cells must be 0 or 1. Its memory is fixed.

    Call `label` whenever the mask has changed, then any of `largest`, `paint` and `keep_touching`.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid, self.runs = grid, 0
        self._spare = np.empty_like(grid.mask)
        self._runs = np.empty((grid.rows * ((grid.columns + 1) // 2), 5), np.int32)
        self._table = np.zeros((MAX_BLOBS, len(Moments._fields)), np.int64)
        self._spare_address = address(self._spare, np.uint8, grid.mask.shape)
        self.runs_address = address(self._runs, np.int32, self._runs.shape)
        self._table_address = address(self._table, np.int64, self._table.shape)
        self._records = self._table.data.cast("B")

    def despeckle(self) -> None:
        """Remove specks and fill pinholes in the mask: a 3×3 majority vote."""
        grid = self.grid
        _despeckle(grid.mask_address, grid.columns, grid.rows, self._spare_address)

    def label(self) -> None:
        grid = self.grid
        self.runs = _label(grid.mask_address, grid.columns, grid.rows, self.runs_address)

    def largest(self, max_count: int, min_area: int = 1) -> list[Moments]:
        """Up to `max_count` blobs of at least `min_area` cells, largest first."""
        if not 0 <= max_count <= MAX_BLOBS or min_area < 1:
            raise InputError(f"can list 0 to {MAX_BLOBS} blobs of at least 1 cell, not {max_count} of {min_area}")
        found = _measure(self.runs_address, self.runs, min_area, max_count, self._table_address)
        return list(map(Moments._make, _RECORD.iter_unpack(self._records[: found * _RECORD.size])))

    def paint(self, blob: Moments) -> Pixels:
        """A mask of this blob alone, good until the next call here."""
        self._spare.fill(0)
        _paint(self.runs_address, self.runs, max(blob.first_run, 0), self.grid.columns, self._spare_address)
        return self._spare

    def keep_touching(self, seeds: Pixels) -> None:
        """Clear from the grid's mask every blob with no cell that is set in `seeds`."""
        grid = self.grid
        seeds_address = address(seeds, np.uint8, grid.mask.shape)
        _keep_touching(self.runs_address, self.runs, seeds_address, grid.columns, grid.mask_address)
