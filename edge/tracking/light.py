"""Whether a picture can show skin at all."""

import numpy as np

from edge.frame import Pixels
from edge.sample import Reason

DARK = 16  # level that a tenth of the cells must reach in some channel; a dark face in a dim room does
BLOWN = 250  # level in all three channels at which a cell is burnt out
GREY = 4  # the most by which R, G and B differ in a cell that has no colour


def exposure_fault(rgb: Pixels) -> Reason | None:
    """Whether these cells (3, rows, columns) are nearly black or burnt out."""
    cells = rgb[0].size
    if np.count_nonzero(rgb.max(axis=0) >= DARK) * 10 < cells:
        return "too dark"
    if np.count_nonzero(rgb.min(axis=0) >= BLOWN) * 10 > cells * 6:
        return "overexposed"
    return None


def light_fault(rgb: Pixels) -> Reason | None:
    """What keeps these cells from showing skin colour, if anything."""
    grey = np.count_nonzero(np.ptp(rgb, axis=0) > GREY) * 100 < rgb[0].size
    return exposure_fault(rgb) or ("no colour" if grey else None)
