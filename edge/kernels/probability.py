"""A grid's skin probability map, and the steps of Zhang's method that work on it."""

import math

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Pixels
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel
from edge.kernels.sizes import SPDH_BINS, VALLEY_FEATURES

TABLE_SHAPE = (64, 64, 64)

_look_up = kernel("probability", "look_up", 4)
_distribution = kernel("probability", "distribution", 4)
_candidates = kernel("probability", "candidates", 2)
_upper_limit = kernel("probability", "upper_limit", 1)


class ProbabilityMap:
    """The skin probability of each cell of one grid, as levels: 255ths. Call `look_up` after each `grid.read`.

    Parameters:
        table: the level of each colour, indexed by the top six bits of R, G and B.
    """

    def __init__(self, grid: Grid, table: bytes) -> None:
        if not isinstance(table, bytes) or len(table) != math.prod(TABLE_SHAPE):
            raise InputError(f"a probability table is {math.prod(TABLE_SHAPE)} bytes")
        self.grid, self._table, self._cells = grid, table, grid.rows * grid.columns
        self._levels = np.zeros((grid.rows, grid.columns), np.uint8)
        self._heights = np.zeros(SPDH_BINS)
        self._features = np.zeros((SPDH_BINS // 2, VALLEY_FEATURES), np.float32)
        self.levels_address, self._heights_address, self._features_address = (
            address(array, array.dtype, array.shape) for array in (self._levels, self._heights, self._features)
        )

    @property
    def levels(self) -> Pixels:
        """(rows, columns)."""
        return self._levels

    @property
    def heights(self) -> NDArray[np.float64]:
        """The SPDH that `distribute` last found: SPDH_BINS heights from level 0 to the peak."""
        return self._heights

    def look_up(self) -> Pixels:
        """Eq. 1: fill and return `levels`."""
        _look_up(self.grid.rgb_address, self._cells, self._table, self.levels_address)
        return self._levels

    def distribute(self) -> int:
        """Eqs. 3 and 4: fill `heights`, and return the peak, which is the highest level on the map."""
        return _distribution(self.grid.rgb_address, self.levels_address, self._cells, self._heights_address)

    def candidates(self) -> NDArray[np.float32]:
        """Section 2.3: t1 to t13 for each valley of `heights`, from the right. t1 is its share of the peak."""
        return self._features[: _candidates(self._heights_address, self._features_address)]

    def upper_limit(self) -> float:
        """Section 3.2: the upper-limit threshold of `heights`, as a share of the peak."""
        return _upper_limit(self._heights_address) / SPDH_BINS
