"""When the whole frame is worth showing to the network, which costs as much as ten frames of following a face."""

import math

import numpy as np

from edge.frame import Pixels
from edge.tracking.blob_evidence import SLACK_S
from edge.tracking.skin_finder import Lens

MAX_SAVED = 2.0  # sweeps that a quiet spell saves up, so that a hand that comes into a still scene is found at once
FORCED_S = 3.0  # between sweeps even if nothing seems to have changed
MIN_CHANGE = 14  # levels of green by which a cell must change to count
MIN_CELLS = 3  # of a glance; the smallest hand covers about four
MIN_PROPOSED_SHARE = 0.3  # of Zhang's floor, which a cell must reach; much dim skin lies below the floor itself


class SweepTimer:
    """Allows a sweep when something that Zhang's map proposes has changed, and on average once a period at most.

    Parameters:
        floor: the table's.
    """

    def __init__(self, floor: int, start: float) -> None:
        self._min_level = math.ceil(MIN_PROPOSED_SHARE * floor)
        self._next_glance, self._swept = start, -math.inf
        self._paid_until = -math.inf  # each sweep moves this on by a period
        self._background: Pixels | None = None  # the glance's green at the last sweep

    def glance_is_due(self, time: float) -> bool:
        return time >= self._next_glance - SLACK_S

    def allows_sweep(self, glance: Lens, time: float, glance_period: float, period: float) -> bool:
        """Judge the cells that are set in the glance's mask."""
        self._next_glance = time + glance_period
        green, background = glance.window.rgb[1], self._background
        proposed = glance.window.mask & (glance.probabilities.levels >= self._min_level)
        if background is not None and time - self._swept < FORCED_S - SLACK_S:
            np.copyto(background, green, where=proposed == 0)  # so that skin that goes and returns is new
            proposed &= np.abs(np.subtract(green, background, dtype=np.int16)) >= MIN_CHANGE
        if np.count_nonzero(proposed) < MIN_CELLS:
            return False
        self._swept, self._background = time, green.copy()
        self._paid_until = max(self._paid_until, time - (MAX_SAVED - 1) * period) + period
        self._next_glance = max(self._next_glance, self._paid_until)
        return True

    def hurry(self, time: float) -> None:
        """What was followed has gone, so look for it now."""
        self._next_glance, self._paid_until, self._background = time, -math.inf, None
