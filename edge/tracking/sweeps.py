"""When the whole frame is worth showing to the network, which costs as much as twenty frames of following a face."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edge.kernels.window import Window
from edge.tracking.clock import TICK_S, has_passed
from edge.tracking.glance import MIN_CELLS, Glance

MAX_SAVED = 2.0  # sweeps that a quiet spell saves up, so that a hand that comes into a still scene is found at once
STILL_S = 5.0  # between sweeps even if nothing seems to have changed
MIN_PROPOSED_SHARE = 0.3  # of Zhang's floor, which a cell must reach; much dim skin lies below the floor itself


class Periods(NamedTuple):
    """Seconds between glances, on average between the sweeps that they call for, and between sweeps during a pan."""

    glance: float
    sweep: float
    panning: float


SEEKING_BLOB = Periods(TICK_S, TICK_S, TICK_S)  # in blob mode, while the followed blob is not seen
NO_FACE = Periods(3 * TICK_S, 4 * TICK_S, 15 * TICK_S)  # while it is, or in face mode while no face is
FACE_HELD = Periods(7 * TICK_S, 15 * TICK_S, STILL_S)  # while the user's face is, when other blobs matter least


class SweepTimer:
    """Allows a sweep when something new has come that Zhang's map proposes. There is none before `start`."""

    def __init__(self, glance: Glance, start: float) -> None:
        self._glance, self._min_level = glance, math.ceil(MIN_PROPOSED_SHARE * glance.zhang.table.floor)
        self._swept = self._judged = -math.inf
        self._paid_until = start  # each sweep moves this on by a period
        self._wanted = False

    def allows_sweep(self, time: float, periods: Periods, known: Callable[[], list[Window]]) -> bool:
        """Ask in every frame. News on the `known` blobs does not count."""
        glance = self._glance
        if self._judged != glance.time:
            since, self._judged = self._judged, glance.time
            if not self._wanted:
                self._wanted = self._is_wanted(time, since, periods, known)
                if periods != SEEKING_BLOB:  # the glance's own frame is busy enough
                    return False
        if not (self._wanted and has_passed(time, self._paid_until)):
            return False
        self._swept, self._wanted = time, False
        self._paid_until = max(self._paid_until, time - (MAX_SAVED - 1) * periods.sweep) + periods.sweep
        return True

    def hurry(self, time: float) -> None:
        """What was followed has gone, so look for it at this time."""
        self._paid_until, self._wanted = time, True

    def _is_wanted(self, time: float, since: float, periods: Periods, known: Callable[[], list[Window]]) -> bool:
        glance = self._glance
        if has_passed(time, self._swept + (periods.panning if glance.panning else STILL_S)):
            return True
        if glance.quiet or np.count_nonzero(new := glance.new_since(since)) < MIN_CELLS:
            return False
        grid = glance.grid
        np.bitwise_and(new, glance.levels >= self._min_level, out=grid.mask)
        for stencil in known():
            grid.stamp(stencil, 0)
        return int(np.count_nonzero(grid.mask)) >= MIN_CELLS
