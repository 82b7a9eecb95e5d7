"""The two head gestures. Both are made of dips: movements against the forward direction, which only ever brakes.

    double dip   rest, dip and hold, come back, dip and hold, come back, rest
    sweep        rest, dip, look to one side and then the other while dipped, come back, rest

Nods in conversation are too quick for a dip, and a glance downwards comes alone, turns aside or ends elsewhere.
"""

import math
from typing import Literal

from edge.steering.filter import TremorFilter

Gesture = Literal["double dip", "sweep"]
#: How far a gesture has come, for practice.
Phase = Literal["moving", "ready", "dipped", "between", "dipped again", "ending"]

# In reaches, from where the head rested:
STILL = 0.2  # a resting head stays within this
DIP = 0.5  # a dip begins here...
UNDIP = 0.3  # ...and ends here
STRAIGHT = 0.35  # the most that the head may stray to a side, or overshoot as it comes back
SWEEP = 0.4  # to each side

BOTTOM = 0.75  # the share of a dip's depth beyond which the head is at its bottom

# In seconds:
SMOOTHING_S = 0.12  # whatever the steering's own filter is
SETTLING_S = 0.5  # the time constant with which the resting place is averaged
REST_S = 0.5  # before a gesture
MAX_START_S = 0.7  # from resting until the first dip
MIN_HOLD_S = 0.5  # at the bottom of a dip. A nod stays there that long only if it takes 1.5 s.
MAX_DIP_S = 1.5
MAX_BETWEEN_S = 0.9
MIN_SWEEP_S = 0.9
MAX_SWEEP_S = 3.0
END_S = 0.4  # back at the resting place, so that a longer run of dips is no gesture


class GestureReader:
    """Reads offsets in reaches: to the user's right, plus 1j times forward."""

    def __init__(self) -> None:
        self._filter = TremorFilter(SMOOTHING_S)
        self._spot, self._still_since, self._rested_at = 0j, math.inf, -math.inf
        self._since = self._leftmost = self._rightmost = 0.0
        self._depths: list[tuple[float, float]] = []  # in this phase, each with its seconds
        self._gesture: Gesture = "double dip"
        #: Where the head rested before the gesture.
        self.rest = 0j
        self.phase: Phase = "moving"
        #: Whether a gesture may be under way. It must not steer.
        self.active = False

    def update(self, point: complex, now: float, elapsed: float, stopped: bool) -> Gesture | None:
        """The gesture that this offset completes. One can begin only from a rest during which the chair `stopped`."""
        point = self._filter.update(point, now)
        if self.active:
            self._depths.append((self.rest.imag - point.imag, elapsed))
            return self._follow(point - self.rest, now)
        moved = point - self._spot
        if not stopped or now < self._still_since or moved.real * moved.real + moved.imag * moved.imag > STILL * STILL:
            self._spot, self._still_since, self.phase = point, now, "moving"
        else:
            self._spot += moved * (elapsed / (elapsed + SETTLING_S))
            if now - self._still_since >= REST_S:
                self.rest, self._rested_at, self.phase = self._spot, now, "ready"
        if self.rest.imag - point.imag >= DIP and now - self._rested_at <= MAX_START_S:
            self._enter("dipped", now)
            self.active, self._leftmost, self._rightmost = True, 0.0, 0.0
        return None

    def reset(self) -> None:
        """Forget any gesture under way. The next needs a rest first."""
        self._filter.reset()
        self.active, self.phase, self._still_since, self._rested_at = False, "moving", math.inf, -math.inf

    def _follow(self, point: complex, now: float) -> Gesture | None:
        across, dip, lasted = point.real, -point.imag, now - self._since
        straight = abs(across) <= STRAIGHT and dip >= -STRAIGHT
        if self.phase == "dipped":
            self._leftmost, self._rightmost = min(self._leftmost, across), max(self._rightmost, across)
            if dip > UNDIP:
                if lasted <= MAX_SWEEP_S:
                    return None
            elif min(-self._leftmost, self._rightmost) >= SWEEP and lasted >= MIN_SWEEP_S:
                self._gesture = "sweep"
                return self._enter("ending", now)
            elif max(-self._leftmost, self._rightmost) <= STRAIGHT and lasted <= MAX_DIP_S and self._held():
                return self._enter("between", now)
        elif self.phase == "between":
            if straight and lasted <= MAX_BETWEEN_S:
                return self._enter("dipped again", now) if dip >= DIP else None
        elif self.phase == "dipped again":
            if straight and dip > UNDIP and lasted <= MAX_DIP_S:
                return None
            if straight and lasted <= MAX_DIP_S and self._held():
                self._gesture = "double dip"
                return self._enter("ending", now)
        # A sweep comes back from one side, so it may still be there as the dip ends.
        elif dip < DIP and (straight or (self._gesture == "sweep" and lasted < END_S)):
            if lasted < END_S:
                return None
            self.reset()
            return self._gesture
        self.reset()
        return None

    def _held(self) -> bool:
        bottom = BOTTOM * max(depth for depth, _ in self._depths)
        return sum(seconds for depth, seconds in self._depths if depth >= bottom) >= MIN_HOLD_S

    def _enter(self, phase: Phase, now: float) -> Gesture | None:
        self.phase, self._since, self._depths = phase, now, []
        return None
