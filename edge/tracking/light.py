"""Whether a picture can show skin at all."""

import numpy as np

from edge.frame import Pixels
from edge.sample import Reason

DARK = 16  # level that a tenth of the cells must reach in some channel; a dark face in a dim room does
BLOWN = 250  # level in all three channels at which a cell is burnt out
GREY = 4  # the most by which R, G and B differ in a cell that has no colour


def light_fault(rgb: Pixels) -> Reason | None:
    """What is wrong with these cells (3, rows, columns), if anything."""
    brightest, dimmest = rgb.max(axis=0), rgb.min(axis=0)
    cells = brightest.size
    if np.count_nonzero(brightest >= DARK) * 10 < cells:
        return "too dark"
    if np.count_nonzero(dimmest >= BLOWN) * 10 > cells * 6:
        return "overexposed"
    if np.count_nonzero(brightest - dimmest > GREY) * 100 < cells:
        return "no colour"
    return None
