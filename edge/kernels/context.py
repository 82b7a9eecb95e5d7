"""Either side of the context network: its input from a grid, and a rule for each patch from its output."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Pixels
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel
from edge.kernels.probability import ProbabilityMap
from edge.kernels.sizes import PATCH, PATCH_OUTPUTS

INPUT_CHANNELS = 16  # four bytes for each of 2×2 cells

_network_input = kernel("context", "network_input", 5)
_make_rules = kernel("context", "make_rules", 5)


class NetworkInput:
    """The network's input for one grid.

    `planes` is (rows/2, columns/2, INPUT_CHANNELS): for each of 2×2 cells, two bytes of hue, one of brightness, and
    its probability.
    """

    def __init__(self, probabilities: ProbabilityMap) -> None:
        self._probabilities, grid = probabilities, probabilities.grid
        rows, columns = _patches(grid)
        self._planes = np.zeros((2 * rows, 2 * columns, INPUT_CHANNELS), np.uint8)
        target = address(self._planes, np.uint8, self._planes.shape)
        self._arguments = grid.rgb_address, probabilities.levels_address, grid.columns, grid.rows, target

    @property
    def planes(self) -> Pixels:
        return self._planes

    def fill(self) -> Pixels:
        """Look up the probabilities of what the grid now holds, and fill and return `planes`."""
        self._probabilities.look_up()
        _network_input(*self._arguments)
        return self._planes


def make_rules(grid: Grid, outputs: Pixels) -> NDArray[np.int32]:
    """For each patch, the weights of R, G and B and a bias, in Q16. Their sum is the logit of a colour being skin."""
    rules = np.empty((*_patches(grid), 4), np.int32)
    source = address(outputs, np.uint8, (*_patches(grid), PATCH_OUTPUTS))
    _make_rules(grid.rgb_address, grid.columns, grid.rows, source, address(rules, np.int32, rules.shape))
    return rules


def _patches(grid: Grid) -> tuple[int, int]:
    if grid.rows % PATCH or grid.columns % PATCH:
        raise InputError(f"a grid of {grid.columns}×{grid.rows} cells does not divide into patches of {PATCH}")
    return grid.rows // PATCH, grid.columns // PATCH
