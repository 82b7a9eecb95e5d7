"""Either side of the context network: its input from a grid, and a rule for each patch from its output."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Pixels
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel
from edge.kernels.probability import ProbabilityMap
from edge.kernels.sizes import PATCH, PATCH_OUTPUTS

_network_input = kernel("context", "network_input", 5)
_make_rules = kernel("context", "make_rules", 5)


def network_input(probabilities: ProbabilityMap) -> Pixels:
    """(rows/2, columns/2, 16): for each of 2×2 cells, two bytes of hue, one of brightness, and its probability."""
    grid = probabilities.grid
    rows, columns = _patches(grid)
    planes = np.empty((2 * rows, 2 * columns, 16), np.uint8)
    probabilities.look_up()
    target = address(planes, np.uint8, planes.shape)
    _network_input(grid.rgb_address, probabilities.levels_address, grid.columns, grid.rows, target)
    return planes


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
