"""Whether a picture can show a face, or skin, at all."""

from edge.kernels.glance import Survey
from edge.sample import Reason

MIN_LIT = 0.1  # of the cells
MAX_BLOWN = 0.6
MIN_COLOURED = 0.01
MIN_EDGES = 0.005


def exposure_fault(seen: Survey) -> Reason | None:
    if seen.lit < MIN_LIT * seen.cells:
        return "too dark"
    return "overexposed" if seen.blown > MAX_BLOWN * seen.cells else None


def colour_fault(seen: Survey) -> Reason | None:
    """What keeps any skin colour from being seen."""
    return exposure_fault(seen) or ("no colour" if seen.coloured < MIN_COLOURED * seen.cells else None)


def picture_fault(seen: Survey) -> Reason | None:
    """What keeps any face from being seen. Grey does not, and a lens that is covered shows no edges."""
    return exposure_fault(seen) or ("covered" if seen.edges < MIN_EDGES * seen.cells else None)
