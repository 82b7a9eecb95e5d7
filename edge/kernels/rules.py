"""Either side of the context network: shrinks a picture for it, and applies its rules to every pixel."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Frame
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel

# With these, a score in Q16 fits 32 bits.
MAX_WEIGHT = 16  # per level of R, G or B
MAX_BIAS = 16000

_shrink = kernel("rules", "shrink", 7)
_apply_rules = kernel("rules", "apply_rules", 5)


def shrink(grid: Grid, columns: int, rows: int) -> Grid:
    """A new grid of this size. Each cell is the mean of the cells under it, or the nearest one."""
    small, sums = Grid(columns, rows), np.empty(grid.columns, np.int32)
    sums_address = address(sums, np.int32, sums.shape)
    _shrink(grid.rgb_address, grid.columns, grid.rows, columns, rows, sums_address, small.rgb_address)
    return small


def apply_rules(frame: Frame, rules: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Where w_R·R + w_G·G + w_B·B + bias is above 0, with `rules` (4, rows, columns) stretched over the frame."""
    if frame.matrix != "rgb" or rules.ndim != 3 or len(rules) != 4 or not rules.size:
        raise InputError(f"expected an RGB frame and rules (4, rows, columns), not {frame.matrix} and {rules.shape}")
    # Scaling a rule down moves nothing across 0.
    excess = np.maximum(np.abs(rules[:3]).max(axis=0) / MAX_WEIGHT, np.abs(rules[3]) / MAX_BIAS)
    rules_q16 = np.rint(rules * (65536 / np.maximum(excess, 1))).transpose(1, 2, 0).astype(np.int32, order="C")
    rows, columns, _ = rules_q16.shape
    mask = np.empty((frame.height, frame.width), np.bool_)
    rules_address = address(rules_q16, np.int32, (rows, columns, 4))
    _apply_rules(frame.layout, rules_address, columns, rows, address(mask, np.bool_, mask.shape))
    return mask
