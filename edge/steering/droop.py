"""Tells a head that has dropped from one that drives, where down is forward.

The two begin alike. But a driver keeps correcting, and a head that hangs stays where it fell.
"""

import math

from edge.steering.calibration import length

MOVEMENT = 0.2  # of the stick's travel: more than is left of a tremor after the filter
SETTLE_S = 1.0  # for a movement to end, after which the next is measured from there
MAX_HANG_S = 8.0  # forward without such a movement; a driver in a corridor corrects sooner


class DroopCheck:
    def __init__(self) -> None:
        self._anchor, self._since = 0j, math.inf

    def update(self, turn: float, drive: float, now: float) -> bool:
        """Whether these deflections have been held for too long."""
        stick = complex(turn, drive)
        if drive <= 0:
            self._since = math.inf
        elif self._since <= now < self._since + SETTLE_S:
            self._anchor = stick
        elif now < self._since or self._moved_to(stick):
            self._anchor, self._since = stick, now
        return now - self._since >= MAX_HANG_S

    def _moved_to(self, stick: complex) -> bool:
        """The smallest correction counts too: a turn that begins or ends."""
        return bool(stick.real) != bool(self._anchor.real) or length(stick - self._anchor) > MOVEMENT
