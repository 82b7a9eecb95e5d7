"""From a picture to the context network's size and back: shrinks it, and applies the patches' rules to every pixel."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Frame
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel

_shrink = kernel("rules", "shrink", 7)
_apply_rules = kernel("rules", "apply_rules", 7)


def shrink_into(source: Grid, target: Grid) -> Grid:
    """Fill and return `target`. Each of its cells is the mean of the cells under it, or the nearest one."""
    work = np.empty(3 * (source.columns + target.columns), np.int32)
    sizes = source.columns, source.rows, target.columns, target.rows
    _shrink(source.rgb_address, *sizes, address(work, np.int32, work.shape), target.rgb_address)
    return target


def shrink(grid: Grid, columns: int, rows: int) -> Grid:
    """As `shrink_into`, with a new grid of this size."""
    return shrink_into(grid, Grid(columns, rows))


def apply_rules(frame: Frame, rules: NDArray[np.int32], scores: NDArray[np.float32] | None = None) -> NDArray[np.bool_]:
    """Where w_R·R + w_G·G + w_B·B + bias is above 0, with `rules` (rows, columns, 4) in Q16 stretched over the frame.

    `scores`, of the frame's size, is given those sums themselves.
    """
    if frame.matrix != "rgb" or rules.ndim != 3 or not rules.size:
        raise InputError(f"expected an RGB frame and rules (rows, columns, 4), not {frame.matrix} and {rules.shape}")
    rows, columns, _ = rules.shape
    mask = np.empty((frame.height, frame.width), np.bool_)
    kept = 0 if scores is None else address(scores, np.float32, mask.shape)
    rules_address, mask_address = address(rules, np.int32, (rows, columns, 4)), address(mask, np.bool_, mask.shape)
    _apply_rules(frame.layout, rules_address, columns, rows, mask_address, kept, scores is not None)
    return mask
